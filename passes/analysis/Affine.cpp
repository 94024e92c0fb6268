#include "passes/analysis/Affine.h"

namespace talus {
namespace {

/// The number, if it is so small that the product of two such cannot overflow.
std::optional<int64_t> ifSmall(std::optional<int64_t> number) {
  constexpr int64_t largest = 1 << 20;
  return number && *number >= -largest && *number <= largest ? number : std::nullopt;
}

std::optional<int64_t> product(std::optional<int64_t> slope, const Value* factor) {
  std::optional<int64_t> constant = ifSmall(integerConstant(factor));
  return slope && constant ? ifSmall(*slope * *constant) : std::nullopt;
}

} // namespace

Offset::Offset(Value* sum) : base(sum) {
  auto addition = sum->match<op::Add>();
  if (auto addend = addition ? integerConstant(addition->right) : std::nullopt) {
    base = addition->left;
    constant = *addend;
  }
}

AffineValues::Form AffineValues::formOf(const Value* value) {
  if (value == index) return {true, 1};
  if (!value->type.is(TypeKind::Int)) return {};
  if (isInvariant(value)) return {true, 0};
  if (auto known = forms.find(value); known != forms.end()) return known->second;
  Form form = value->def ? formOfResult(*value->def) : Form();
  return forms[value] = form;
}

AffineValues::Form AffineValues::formOfResult(const Inst& inst) {
  if (auto negation = inst.match<op::Negate>()) {
    Form form = formOf(negation->operand);
    return {form.isAffine, form.slope ? std::optional(-*form.slope) : std::nullopt};
  }
  if (inst.op != Op::Add && inst.op != Op::Subtract && inst.op != Op::Multiply) return {};
  auto [left, right] = inst.as<op::Binary>();
  Form a = formOf(left);
  Form b = formOf(right);
  if (!a.isAffine || !b.isAffine) return {};
  if (inst.op != Op::Multiply) {
    if (!a.slope || !b.slope) return {true};
    return {true, ifSmall(inst.op == Op::Add ? *a.slope + *b.slope : *a.slope - *b.slope)};
  }
  if (a.slope == 0 && b.slope == 0) return {true, 0};
  if (b.slope == 0) return {true, product(a.slope, right)};
  return a.slope == 0 ? Form{true, product(b.slope, left)} : Form();
}

Value* AffineValues::emitAt(Builder& builder, Value* value, Value* otherIndex) const {
  Emitted emitted{{index, otherIndex}};
  return emit(builder, value, emitted);
}

Value* AffineValues::emit(Builder& builder, Value* value, Emitted& emitted) const {
  if (auto known = emitted.find(value); known != emitted.end()) return known->second;
  if (isInvariant(value)) return value;
  Values operands;
  for (Value* operand : value->def->operands) operands.push_back(emit(builder, operand, emitted));
  return emitted[value] = builder.value(value->def->withOperands(std::move(operands)), value->type);
}

std::optional<Counter> counterAt(const Loop& loop, size_t position, const InvariantTest& isInvariant) {
  Value* counter = loop.carried[position];
  const Inst* change = loop.next[position]->def;
  if (!counter->type.is(TypeKind::Int) || !change || (change->op != Op::Add && change->op != Op::Subtract))
    return std::nullopt;
  auto [before, step] = change->as<op::Binary>();
  if (change->op == Op::Add && step == counter) std::swap(before, step);
  return before == counter && isInvariant(step) ? std::optional(Counter{change->op, step}) : std::nullopt;
}

} // namespace talus

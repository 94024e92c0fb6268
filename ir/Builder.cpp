#include "ir/Builder.h"

namespace talus {
namespace {

Values joined(Value* first, ValueSpan rest) {
  Values values{first};
  append(values, rest);
  return values;
}

const Attributes* constantAttributes(const Value* value) {
  return value->definedBy(Op::Constant) || value->definedBy(Op::Default) ? &value->def->attributes : nullptr;
}

} // namespace

Builder Builder::in(Block& other) const {
  Builder builder = *this;
  builder.block = &other;
  return builder;
}

Inst* Builder::create(Op op, Values operands, const std::vector<Type>& results, Attributes attributes) {
  attributes.flags |= flags;
  Inst* inst = function->createInst(op, std::move(operands), results, std::move(attributes));
  inst->location = location;
  block->insts.push_back(inst);
  return inst;
}

Value* Builder::value(Op op, Values operands, Type result, Attributes attributes) {
  return function->addResult(*create(op, std::move(operands), {}, std::move(attributes)), result);
}

Value* Builder::integer(int64_t number) { return value(Op::Constant, {}, Type::integer(), {.integer = number}); }
Value* Builder::boolean(bool truth) { return value(Op::Constant, {}, Type::boolean(), {.integer = truth}); }
Value* Builder::string(std::string_view text) {
  return value(Op::Constant, {}, Type::string(), {.text = intern(text)});
}
Value* Builder::defaultOf(Type type) { return value(Op::Default, {}, type); }

Value* Builder::real(Type type, double number) {
  return value(Op::Constant, {}, type, {.real = type.is(TypeKind::Float) ? static_cast<float>(number) : number});
}

Value* Builder::unary(Op op, Value* operand) { return value(op, {operand}, operand->type); }

Value* Builder::binary(Op op, Value* left, Value* right, uint16_t extraFlags) {
  return value(op, {left, right}, left->type, {.flags = extraFlags});
}

Value* Builder::compare(Op op, Value* left, Value* right) {
  bool hasLanes = left->type.is(TypeKind::Lanes);
  return value(op, {left, right}, hasLanes ? Type::lanes(Type::boolean(), left->type.number()) : Type::boolean());
}

Value* Builder::select(Value* condition, Value* ifTrue, Value* ifFalse) {
  return value(Op::Select, {condition, ifTrue, ifFalse}, ifTrue->type);
}

Value* Builder::convert(Value* operand, Type type) {
  return operand->type == type ? operand : value(Op::Convert, {operand}, type);
}

Value* Builder::math(MathFunction kind, Values operands) {
  Type type = operands[0]->type;
  return value(Op::Math, std::move(operands), type, {.integer = static_cast<int64_t>(kind)});
}

Value* Builder::extract(Value* base, Indices path, ValueSpan subscripts) {
  if (path.empty()) return base;
  Type type = typeAtPath(base->type, path);
  return value(Op::Extract, joined(base, subscripts), type, {.indices = std::move(path)});
}

Value* Builder::update(Value* base, Indices path, ValueSpan subscripts, Value* element, uint16_t extraFlags) {
  if (path.empty()) return element;
  Values operands = joined(base, subscripts);
  operands.push_back(element);
  return value(Op::Update, std::move(operands), base->type, {.indices = std::move(path), .flags = extraFlags});
}

Inst* Builder::take(Value* base, Indices path, ValueSpan subscripts) {
  Type type = typeAtPath(base->type, path);
  return create(Op::Take, joined(base, subscripts), {base->type, type}, {.indices = std::move(path)});
}

Value* Builder::elementAt(Value* array, Value* index) { return extract(array, {indexStep}, {&index, 1}); }

Value* Builder::withElement(Value* array, Value* index, Value* element, uint16_t extraFlags) {
  return update(array, {indexStep}, {&index, 1}, element, extraFlags);
}

Value* Builder::count(Value* array) { return value(Op::ArrayCount, {array}, Type::integer()); }

void Builder::check(Value* condition, std::string_view message, ValueSpan details) {
  create(Op::Check, joined(condition, details), {}, {.text = intern(message)});
}

Value* Builder::functionRef(Function& callee, std::vector<Type> genericArguments) {
  Type type = callee.type().substituted(genericArguments);
  return value(Op::FunctionRef, {}, type, {.types = std::move(genericArguments), .function = &callee});
}

Value* Builder::closure(Value* callee, ValueSpan captures) {
  std::vector<Parameter> parameters = callee->type.parameters();
  parameters.resize(parameters.size() - captures.size());
  return value(Op::Closure, joined(callee, captures),
               Type::function(FunctionKind::Closure, parameters, callee->type.results()));
}

Values Builder::apply(Value* callee, ValueSpan arguments) {
  return create(Op::Apply, joined(callee, arguments), callee->type.results())->results;
}

Values Builder::ifThenElse(Value* condition, Arm ifTrue, Arm ifFalse) {
  std::vector<Region> regions;
  for (Arm arm : {ifTrue, ifFalse}) {
    Builder inner = in(*function->createBlock());
    inner.yield(arm(inner));
    regions.push_back({inner.block});
  }
  Inst* inst = create(Op::If, {condition}, typesOf(regions[0][0]->terminator().operands));
  inst->regions = std::move(regions);
  return inst->results;
}

Values Builder::forLoop(Value* begin, Value* end, ValueSpan initial, ForBody body, uint16_t extraFlags) {
  Block& inside = *function->createBlock(typesOf(joined(begin, initial)));
  Builder inner = in(inside);
  inner.yield(body(inner, inside.arguments[0], toValues(ValueSpan(inside.arguments).subspan(1))));
  Inst* inst = create(Op::For, joined(begin, joined(end, initial)), typesOf(initial), {.flags = extraFlags});
  inst->regions = {{&inside}};
  return inst->results;
}

Values Builder::whileLoop(ValueSpan initial, WhileBody body) {
  Block& inside = *function->createBlock(typesOf(initial));
  Builder inner = in(inside);
  inner.yield(body(inner, inside.arguments));
  Inst* inst = create(Op::While, toValues(initial), typesOf(initial));
  inst->regions = {{&inside}};
  return inst->results;
}

std::optional<int64_t> integerConstant(const Value* value) {
  const Attributes* constant = value->type.is(TypeKind::Int) ? constantAttributes(value) : nullptr;
  return constant ? std::optional(constant->integer) : std::nullopt;
}

std::optional<bool> booleanConstant(const Value* value) {
  const Attributes* constant = value->type.is(TypeKind::Bool) ? constantAttributes(value) : nullptr;
  return constant ? std::optional(constant->integer != 0) : std::nullopt;
}

std::optional<double> realConstant(const Value* value) {
  const Attributes* constant = value->type.isFloat() ? constantAttributes(value) : nullptr;
  return constant ? std::optional(constant->real) : std::nullopt;
}

} // namespace talus

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/opt/Closures.h"
#include "passes/opt/Rewriting.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace talus {
namespace {

// Recursion may wrap a closure once more at each level. Past these depths it is passed as a run-time value, and
// `differentiate` reports it if it needs the code.
constexpr unsigned mostNestedRecursiveCopies = 6;
constexpr unsigned mostNestedCopies = 64;

FunctionHeader headerOfCopy(const Function& callee) {
  FunctionHeader header = callee;
  header.name += ".bound";
  header.linkage = Linkage::Private;
  header.travels = false;
  header.differentiable.clear();
  header.rules.clear();
  return header;
}

} // namespace

bool ClosureSpecializer::Binding::operator<(const Binding& other) const {
  return std::tie(parameter, form, code) < std::tie(other.parameter, other.form, other.code);
}

bool ClosureSpecializer::run(Function& function) {
  bool changed = false;
  Rewriter(function).run([&](Builder& builder, Inst& inst) {
    if (isCall(inst.op) || inst.op == Op::Closure) changed |= redirect(builder, inst);
    return true;
  });
  // Only now, since the function may be its own callee. A copy of a copy comes after it.
  for (auto& [copy, source] : std::exchange(unfilled, {})) fillCopy(*copy, *source->first, source->second);
  return changed;
}

std::vector<Function*> ClosureSpecializer::takeCopies() { return std::exchange(newCopies, {}); }

const Function& ClosureSpecializer::original(const Function& function) const {
  auto lineage = lineages.find(&function);
  return lineage == lineages.end() ? function : *lineage->second.original;
}

std::optional<ClosureSpecializer::Binding> ClosureSpecializer::bind(size_t parameter, const Value* argument,
                                                                    Values& captures) {
  if (const Inst* member = argument->definedBy(Op::DifferentiableFunctionExtract)) {
    if (member->derivativeKind() != DerivativeKind::Original) return std::nullopt;
    captures.push_back(member->operands[0]);
    return Binding{parameter, Form::BundleMember, nullptr};
  }
  bool isBundle = argument->definedBy(Op::DifferentiableFunction) && argument->def->operands.size() == 1;
  const Inst* closure = knownClosure(isBundle ? argument->def->operands[0] : argument);
  if (!closure) return std::nullopt;
  append(captures, closure->operandsFrom(1));
  return Binding{parameter, isBundle ? Form::Bundle : Form::Closure, &codeOf(*closure)};
}

bool ClosureSpecializer::redirect(Builder& builder, Inst& inst) {
  const Inst* reference = inst.operands[0]->definedBy(Op::FunctionRef);
  if (!reference || reference->attributes.function->blocks.size() != 1) return false;
  Function& callee = *reference->attributes.function;
  size_t given = inst.op == Op::Closure ? inst.operands.size() - 1 : callee.parameters.size();
  size_t firstGiven = callee.parameters.size() - given;
  Indices& differentiated = inst.attributes.indices;

  Bindings bindings;
  Values operands{nullptr};
  Values captures;
  for (size_t i = 0; i < given; ++i) {
    Value* argument = inst.operands[1 + i];
    bool canBind =
        argument->type.is(TypeKind::Function) && std::ranges::count(differentiated, static_cast<int>(i)) == 0;
    if (auto binding = canBind ? bind(firstGiven + i, argument, captures) : std::nullopt)
      bindings.push_back(*binding);
    else
      operands.push_back(argument);
  }
  if (bindings.empty()) return false;
  if (!copies.contains({&callee, bindings}) && isTooDeep(callee, *builder.function)) return false;

  operands[0] = builder.functionRef(*copyOf(callee, bindings, *builder.function));
  append(operands, captures);
  append(operands, inst.operandsFrom(1 + given));
  inst.operands = std::move(operands);
  for (int& index : differentiated) {
    auto isBefore = [&](const Binding& binding) { return std::cmp_less(binding.parameter, index); };
    index -= static_cast<int>(std::ranges::count_if(bindings, isBefore));
  }
  return true;
}

bool ClosureSpecializer::isTooDeep(const Function& callee, const Function& requester) {
  const Function& source = original(callee);
  unsigned depth = 0;
  for (auto link = lineages.find(&requester); link != lineages.end(); link = lineages.find(link->second.requester))
    depth += link->second.original == &source ? 1 : 0;
  return depth >= mostNestedCopies || (depth >= mostNestedRecursiveCopies && effects.isRecursive(source));
}

std::vector<Type> ClosureSpecializer::captureTypes(const Function& callee, const Binding& binding) {
  Type type = callee.parameters[binding.parameter].type;
  if (!binding.code) return {Type::function(FunctionKind::Differentiable, type.parameters(), type.results())};
  std::vector<Type> types;
  for (const Parameter& capture : std::span(binding.code->parameters).subspan(type.parameters().size()))
    types.push_back(capture.type);
  return types;
}

Function* ClosureSpecializer::copyOf(Function& callee, const Bindings& bindings, const Function& requester) {
  auto [entry, isNew] = copies.try_emplace({&callee, bindings});
  if (!isNew) return entry->second;
  FunctionHeader header = headerOfCopy(callee);
  Indices& origins = header.parameterOrigins;
  bool hasOrigins = origins.size() == header.parameters.size();
  for (const Binding& binding : bindings)
    for (Type type : captureTypes(callee, binding)) {
      header.parameters.push_back({type});
      if (hasOrigins) origins.push_back(callee.parameterOrigins[binding.parameter]);
    }
  for (auto binding = bindings.rbegin(); binding != bindings.rend(); ++binding) {
    auto position = static_cast<ptrdiff_t>(binding->parameter);
    header.parameters.erase(header.parameters.begin() + position);
    if (hasOrigins) origins.erase(origins.begin() + position);
  }
  Function* copy = entry->second = module.createFunction(std::move(header));
  copy->createEntry();
  lineages[copy] = {&original(callee), &requester};
  newCopies.push_back(copy);
  unfilled.emplace_back(copy, &entry->first);
  for (const Rule& rule : callee.rules)
    copy->rules.push_back({rule.kind, rule.parameters, copyOf(*rule.thunk, bindings, requester)});
  return copy;
}

Value* ClosureSpecializer::rebuild(Builder& builder, const Binding& binding, Type type, ValueSpan captures) {
  if (binding.form == Form::BundleMember)
    return builder.value(Op::DifferentiableFunctionExtract, toValues(captures), type);
  Value* closure = builder.closure(builder.functionRef(*binding.code), captures);
  return binding.form == Form::Bundle ? builder.value(Op::DifferentiableFunction, {closure}, type) : closure;
}

void ClosureSpecializer::fillCopy(Function& copy, const Function& callee, const Bindings& bindings) {
  Builder builder(copy, copy.entry(), callee.location);
  ValueSpan others = copy.entry().arguments;
  ValueSpan captures = others.subspan(callee.parameters.size() - bindings.size());
  Values arguments(callee.parameters.size());
  for (const Binding& binding : bindings) {
    size_t count = captureTypes(callee, binding).size();
    Type type = callee.parameters[binding.parameter].type;
    arguments[binding.parameter] = rebuild(builder, binding, type, captures.first(count));
    for (size_t i = 0; binding.code && !binding.code->isDeclaration() && i < count; ++i)
      captures[i]->name = binding.code->entry().arguments[type.parameters().size() + i]->name;
    captures = captures.subspan(count);
  }
  for (const Value* parameter : callee.entry().arguments) {
    if (arguments[parameter->index]) continue;
    arguments[parameter->index] = others.front();
    others.front()->name = parameter->name;
    others = others.subspan(1);
  }
  builder.returnValues(Cloner().cloneBody(builder, callee.entry(), arguments));
}

} // namespace talus

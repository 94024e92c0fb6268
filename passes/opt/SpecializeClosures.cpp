// Copies a function for the known closures that it is given. The copy makes them itself, so `simplify` sees their code.
//
//   apply @map, %a, (closure @body, %k)   =>   apply @map.bound, %a, %k
//
//   func @map.bound(%a, %k) { %f = closure @body, %k;  the body of @map }
#include "ir/Cloner.h"
#include "ir/edit/Rewriter.h"
#include "passes/opt/Closures.h"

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

void setWrt(Inst& call, op::Wrt wrt) {
  if (call.op == Op::Jvp) return call.set(&op::Jvp::wrt, wrt);
  if (call.op == Op::TaylorSeries) return call.set(&op::TaylorSeries::wrt, wrt);
  if (call.op == Op::Vjp) return call.set(&op::Vjp::wrt, wrt);
  if (call.op == Op::Trace) return call.set(&op::Trace::wrt, wrt);
  if (call.op == Op::TapedApply) return call.set(&op::TapedApply::wrt, wrt);
  if (call.op == Op::TapedVjp) return call.set(&op::TapedVjp::wrt, wrt);
  call.set(&op::CanDifferentiate::wrt, wrt);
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
  // The bodies are copied after the sweep, since the function may be its own callee. In this order, each source is
  // filled before a copy of it is.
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
  if (auto extract = argument->match<op::DifferentiableFunctionExtract>()) {
    if (extract->member != DerivativeKind::Original) return std::nullopt;
    captures.push_back(extract->bundle);
    return Binding{parameter, Form::BundleMember, nullptr};
  }
  auto bundle = argument->match<op::MakeDifferentiable>();
  auto closure = knownClosure(bundle ? bundle->original.value : argument);
  if (!closure) return std::nullopt;
  append(captures, closure->captures);
  return Binding{parameter, bundle ? Form::Bundle : Form::Closure, closure->code};
}

bool ClosureSpecializer::redirect(Builder& builder, Inst& inst) {
  auto closure = inst.match<op::Closure>();
  Function* callee = closure ? directFunction(closure->code) : Call(inst).direct();
  if (!callee || callee->blocks.size() != 1 || isAlongCaptures(*callee)) return false;
  // A closure gives only the last parameters.
  ValueSpan given = closure ? closure->captures : Call(inst).arguments;
  size_t firstGiven = callee->parameters.size() - given.size();
  Indices wrt = closure ? op::Wrt() : Call(inst).wrt;

  Bindings bindings;
  Values arguments;
  Values captures;
  for (size_t i = 0; i < given.size(); ++i) {
    bool canBind = given[i]->type.is(TypeKind::Function) && std::ranges::count(wrt, static_cast<int>(i)) == 0;
    if (auto binding = canBind ? bind(firstGiven + i, given[i], captures) : std::nullopt)
      bindings.push_back(*binding);
    else
      arguments.push_back(given[i]);
  }
  if (bindings.empty()) return false;
  if (!copies.contains({callee, bindings}) && isTooDeep(*callee, *builder.function)) return false;

  Value* copy = builder.functionRef(*copyOf(*callee, bindings, *builder.function));
  append(arguments, captures);
  inst.become(closure ? op::Closure{copy, arguments} : withCallee(inst, copy, arguments));
  // Each parameter moves down past the dropped ones.
  for (int& index : wrt) {
    auto isBefore = [&](const Binding& binding) { return std::cmp_less(binding.parameter, index); };
    index -= static_cast<int>(std::ranges::count_if(bindings, isBefore));
  }
  if (!wrt.empty()) setWrt(inst, wrt);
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
    return builder.value(op::DifferentiableFunctionExtract{captures.front(), DerivativeKind::Original}, type);
  Value* closure = builder.closure(builder.functionRef(*binding.code), captures);
  return binding.form == Form::Bundle ? builder.value(op::MakeDifferentiable{closure}, type) : closure;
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

// Turns a choice between two known closures into one known closure, whose code makes the choice.
//
//   select %c, (closure @f, %a), (closure @g, %b)   =>   closure @choice, %c, %a, %b
//
//   func @choice(%x, %c, %a, %b) { if %c { apply @f, %x, %a } else { apply @g, %x, %b } }
//
// Likewise for the results of an `if`.
#include "ir/edit/Results.h"
#include "ir/edit/Rewriter.h"
#include "passes/opt/Closures.h"

#include <algorithm>
#include <array>

namespace talus {
namespace {

/// A function of the closures' parameters, a condition, and the captures of both, which calls one of them.
Function& createChooser(Module& module, const Function& owner, Type type, KnownClosure ifTrue, KnownClosure ifFalse) {
  FunctionHeader header{.name = owner.name + ".choice",
                        .home = owner.home,
                        .parameters = type.parameters(),
                        .results = type.results(),
                        .isTransparent = true};
  header.parameters.push_back({Type::boolean()});
  for (const Value* capture : joined(ifTrue.captures, ifFalse.captures)) header.parameters.push_back({capture->type});
  for (size_t i = 0; i < header.parameters.size(); ++i) header.parameterOrigins.push_back(static_cast<int>(i));

  Function& chooser = *module.createFunction(std::move(header));
  Builder builder(chooser, chooser.createEntry());
  ValueSpan parameters = chooser.entry().arguments;
  size_t condition = type.parameters().size();
  ValueSpan captures = parameters.subspan(condition + 1);
  auto call = [&](Builder& arm, Function& code, ValueSpan itsCaptures) {
    return arm.call(code, joined(parameters.first(condition), itsCaptures));
  };
  builder.returnValues(builder.ifThenElse(
      parameters[condition],
      [&](Builder& arm) { return call(arm, *ifTrue.code, captures.first(ifTrue.captures.size())); },
      [&](Builder& arm) { return call(arm, *ifFalse.code, captures.last(ifFalse.captures.size())); }));
  return chooser;
}

/// Makes a value that one arm of `choice` may define usable after it.
Value* usableAfter(Function& function, Inst& choice, size_t arm, Value* value) {
  bool isInArm = choice.op == Op::If && std::ranges::count(choice.body(arm).insts, value->def) != 0;
  return isInArm ? carryOut(function, choice, arm, value) : value;
}

/// A `select`, or one result of an `if` as if it were one.
op::Select asSelect(const Inst& inst, const Value& result) {
  if (auto select = inst.match<op::Select>()) return *select;
  Choice choice(inst);
  return {choice.condition, choice.yielded(0, &result), choice.yielded(1, &result)};
}

/// The closure that stands for a result of `choice`, built after it; or null.
Value* mergedClosure(Module& module, Builder& builder, Inst& choice, const Value& result) {
  auto [condition, ifTrue, ifFalse] = asSelect(choice, result);
  std::array closures{knownClosure(ifTrue), knownClosure(ifFalse)};
  const auto& [first, second] = closures;
  // A default closure is never called, so the other one can stand for it.
  if ((!first && !ifTrue->definedBy(Op::Default)) || (!second && !ifFalse->definedBy(Op::Default))) return nullptr;
  if (!first && !second) return builder.defaultOf(result.type);
  Values captures;
  if (first && second) captures.push_back(condition);
  for (size_t arm : {0, 1})
    for (Value* capture : closures[arm] ? closures[arm]->captures : ValueSpan())
      captures.push_back(usableAfter(*builder.function, choice, arm, capture));
  Function& code = first && second ? createChooser(module, *builder.function, result.type, *first, *second)
                                   : *(first ? first : second)->code;
  return builder.closure(builder.functionRef(code), captures);
}

} // namespace

bool mergeClosureChoices(Module& module, Function& function) {
  bool changed = false;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    if (inst.op != Op::If && inst.op != Op::Select) return true;
    Builder after = rewriter.after(builder);
    for (const Value* result : Values(inst.results)) {
      Value* merged = result->type.isPlainClosure() ? mergedClosure(module, after, inst, *result) : nullptr;
      if (!merged) continue;
      rewriter.replace(result, merged);
      changed = true;
    }
    return true;
  });
  return changed;
}

} // namespace talus

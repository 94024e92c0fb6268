#include "passes/opt/Closures.h"
#include "passes/opt/Rewriting.h"

#include <algorithm>
#include <array>

namespace talus {
namespace {

using Alternatives = std::array<const Inst*, 2>;

/// A function of the closures' parameters, a condition, and the captures of both, which calls one of them.
Function& createChooser(Module& module, const Function& owner, Type type, Alternatives closures) {
  FunctionHeader header{.name = owner.name + ".choice",
                        .home = owner.home,
                        .parameters = type.parameters(),
                        .results = type.results(),
                        .isTransparent = true};
  header.parameters.push_back({Type::boolean()});
  for (const Inst* closure : closures)
    for (const Value* capture : closure->operandsFrom(1)) header.parameters.push_back({capture->type});
  for (size_t i = 0; i < header.parameters.size(); ++i) header.parameterOrigins.push_back(static_cast<int>(i));

  Function& chooser = *module.createFunction(std::move(header));
  Builder builder(chooser, chooser.createEntry());
  ValueSpan parameters = chooser.entry().arguments;
  size_t condition = type.parameters().size();
  auto call = [&](Builder& arm, const Inst& closure, size_t firstCapture) {
    Values arguments = toValues(parameters.first(condition));
    append(arguments, parameters.subspan(firstCapture, closure.operands.size() - 1));
    return arm.call(codeOf(closure), arguments);
  };
  builder.returnValues(builder.ifThenElse(
      parameters[condition], [&](Builder& arm) { return call(arm, *closures[0], condition + 1); },
      [&](Builder& arm) { return call(arm, *closures[1], condition + closures[0]->operands.size()); }));
  return chooser;
}

/// Makes a value that one arm of `choice` may define usable after it.
Value* carriedOut(Function& function, Inst& choice, size_t arm, Value* value) {
  if (choice.op != Op::If || !value->def || std::ranges::count(choice.body(arm).insts, value->def) == 0) return value;
  choice.body(arm).terminator().operands.push_back(value);
  Block& other = choice.body(1 - arm);
  Inst* filler = function.createInst(Op::Default, {}, {value->type});
  other.insts.insert(other.insts.end() - 1, filler);
  other.terminator().operands.push_back(filler->result());
  return function.addResult(choice, value->type);
}

/// The closure that stands for a result of `choice`, built after it; or null.
Value* mergedClosure(Module& module, Builder& builder, Inst& choice, const Value& result) {
  Alternatives closures{};
  for (size_t arm : {0, 1}) {
    Value* chosen =
        choice.op == Op::If ? choice.body(arm).terminator().operands[result.index] : choice.operands[1 + arm];
    closures[arm] = knownClosure(chosen);
    // A default closure is never called.
    if (!closures[arm] && !chosen->definedBy(Op::Default)) return nullptr;
  }
  if (!closures[0] && !closures[1]) return builder.defaultOf(result.type);
  bool areBoth = closures[0] && closures[1];
  Values captures;
  if (areBoth) captures.push_back(choice.operands[0]);
  for (size_t arm : {0, 1})
    for (Value* capture : closures[arm] ? closures[arm]->operandsFrom(1) : ValueSpan())
      captures.push_back(carriedOut(*builder.function, choice, arm, capture));
  Function& code = areBoth ? createChooser(module, *builder.function, result.type, closures)
                           : codeOf(*closures[closures[0] ? 0 : 1]);
  return builder.closure(builder.functionRef(code), captures);
}

} // namespace

bool mergeClosureChoices(Module& module, Function& function) {
  bool changed = false;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    if (inst.op != Op::If && inst.op != Op::Select) return true;
    builder.block->insts.push_back(&inst);
    for (const Value* result : Values(inst.results)) {
      Value* merged = isPlainClosure(result->type) ? mergedClosure(module, builder, inst, *result) : nullptr;
      if (!merged) continue;
      rewriter.replace(result, merged);
      changed = true;
    }
    return false;
  });
  return changed;
}

} // namespace talus

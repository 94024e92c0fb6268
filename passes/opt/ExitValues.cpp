// What a `while` hands to its next pass matters only if there is one, unless it is a result too. So it need not wait
// for the test of a `break`:
//
//   while (%x) {                                        while (%x) {
//     yield (not %hit), (select %hit, %x, %ahead)   =>    yield (not %hit), %ahead
//   }                                                   }
#include "passes/opt/ExitValues.h"

#include "ir/Views.h"
#include "ir/edit/Rewriter.h"

#include <unordered_map>
#include <utility>

namespace talus {
namespace {

class Continuation {
public:
  Continuation(Value* again, const ValueTable<unsigned>& uses) : uses(uses) { assume(again, true); }

  /// What the value is whenever the loop goes on. `isOwn` says that nothing else would see a change to it.
  Value* simplified(Value* value, bool isOwn) {
    isOwn &= uses.lookup(value) == 1;
    if (auto choice = value->match<op::Select>(); choice && known.contains(choice->condition))
      return simplified(known[choice->condition] ? choice->ifTrue : choice->ifFalse, isOwn);
    if (!isOwn || !value->definedBy(Op::If) || !known.contains(Choice(*value->def).condition)) return value;
    Choice choice(*value->def);
    replace(choice.arms[known[choice.condition] ? 0 : 1]->outputs()[value->index]);
    return value;
  }

  void replace(Value*& operand) {
    Value* simpler = simplified(operand, true);
    changed |= std::exchange(operand, simpler) != simpler;
  }

  bool changed = false;

private:
  void assume(Value* condition, bool truth) {
    if (!known.emplace(condition, truth).second || !condition->def) return;
    const Inst& inst = *condition->def;
    if (inst.op == Op::Not || inst.op == (truth ? Op::And : Op::Or))
      for (Value* operand : inst.operands) assume(operand, truth != (inst.op == Op::Not));
    for (size_t arm = 0; inst.op == Op::If && arm < 2; ++arm) {
      Choice choice(inst);
      if (booleanConstant(choice.yielded(1 - arm, condition)) != !truth) continue;
      assume(choice.condition, arm == 0);
      assume(choice.yielded(arm, condition), truth);
    }
  }

  const ValueTable<unsigned>& uses;
  std::unordered_map<const Value*, bool> known;
};

} // namespace

bool ignoreExitValues(const Inst& loop, const ValueTable<unsigned>& uses) {
  Continuation continuation(Loop(loop).again, uses);
  for (const Value* result : loop.results)
    if (uses.lookup(result) == 0 && result->type.isTrivial())
      continuation.replace(loop.body().outputs()[1 + result->index]);
  return continuation.changed;
}

} // namespace talus

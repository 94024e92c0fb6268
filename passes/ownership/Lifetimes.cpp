// Finds lifetimes in one backward walk, so that the first use of a value that it meets is that value's last.
// An owned value is alive while it, or anything borrowed from it, has a use to come.
#include "passes/ownership/Lifetimes.h"

#include "ir/edit/Uses.h"

namespace talus::ownership {
namespace {

class LifetimeFinder {
public:
  explicit LifetimeFinder(const Borrows& borrows) : borrows(borrows) {}

  void visit(const Block& block) {
    for (auto inst = block.insts.rbegin(); inst != block.insts.rend(); ++inst) visit(**inst);
    Values unused;
    for (Value* argument : block.arguments) {
      if (borrows.isOwned(argument) && !isAlive(argument)) unused.push_back(argument);
      forget(argument);
    }
    endAtStart(block, unused);
  }

  Lifetimes lifetimes;

private:
  bool isAlive(const Value* owned) const { return isUsedLater.lookup(owned) || liveBorrows.lookup(owned) > 0; }

  /// Adds to `ending` the owned values for which this use is the last.
  void use(Value* value, Values& ending) {
    if (value->type.isTrivial() || isUsedLater[value]) return;
    if (borrows.isBorrowed(value)) {
      for (Value* root : borrows.rootsOf(value)) {
        if (!isAlive(root)) ending.push_back(root);
        ++liveBorrows[root];
      }
    } else if (!isAlive(value)) {
      ending.push_back(value);
    }
    isUsedLater[value] = true;
    firstSeen.push_back(value);
  }

  Values useAll(const Values& values) {
    Values ending;
    for (Value* value : values) use(value, ending);
    return ending;
  }

  /// Takes back `use`, once the walk has passed the definition or left the arm.
  void forget(Value* value) {
    if (!isUsedLater.lookup(value)) return;
    isUsedLater[value] = false;
    if (borrows.isBorrowed(value))
      for (Value* root : borrows.rootsOf(value)) --liveBorrows[root];
  }

  void forgetAll(const Values& values) {
    for (Value* value : values) forget(value);
  }

  void markDestroyed(const Values& values) {
    for (Value* value : values) lifetimes.isDestroyed[value] = true;
  }

  void endAtStart(const Block& block, const Values& values) {
    markDestroyed(values);
    if (!values.empty()) append(lifetimes.endAtStart[&block], values);
  }

  void visit(const Inst& inst) {
    Lifetimes::Actions actions;
    // A result that nothing uses ends at once.
    for (Value* result : inst.results) use(result, actions.endAfter);
    if (inst.op == Op::If)
      visitArms(inst);
    else if (!inst.regions.empty())
      visitLoopBody(inst.body(), actions.endAfter);
    if (auto release = inst.match<op::TapeRelease>()) findOutlivingLoads(release->mark);

    for (size_t i = 0; i < inst.operands.size(); ++i)
      if (!consumesOperand(inst, i)) use(inst.operands[i], actions.endAfter);
    forgetAll(inst.results);
    for (size_t i = inst.operands.size(); i-- > 0;)
      if (consumesOperand(inst, i) && !tryMove(inst.operands[i])) actions.copiedOperands.push_back(i);
    for (size_t i : actions.copiedOperands)
      if (!isEmptyOrLiteral(inst.operands[i])) use(inst.operands[i], actions.endBefore);

    markDestroyed(actions.endBefore);
    markDestroyed(actions.endAfter);
    if (!actions.copiedOperands.empty() || !actions.endAfter.empty()) lifetimes.actions[&inst] = std::move(actions);
  }

  /// Hands a value to the instruction that consumes it, unless it is borrowed or still alive.
  bool tryMove(Value* value) {
    if (value->type.isTrivial()) return true;
    if (borrows.isBorrowed(value) || isUsedLater[value]) return false;
    if (isAlive(value)) {
      if (isEmptyOrLiteral(value)) return false;
      for (Value* borrowed : borrows.borrowsOf(value))
        if (isUsedLater[borrowed]) lifetimes.obstacles.push_back(borrowed);
      return false;
    }
    useAll({value});
    lifetimes.isMoved[value] = true;
    return true;
  }

  /// Finds what is used after the release of a mark. What was loaded before the mark is older, and is not freed.
  void findOutlivingLoads(const Value* mark) {
    for (Value* borrowed : borrows.borrowsOfArena())
      if (isUsedLater[borrowed] && borrows.isDefinedBefore(mark, borrowed)) lifetimes.obstacles.push_back(borrowed);
  }

  /// Gives the outer values that only this arm still needs, and leaves the state as it was.
  Values visitArm(const Block& arm) {
    size_t start = firstSeen.size();
    visit(arm);
    Values needed;
    for (size_t i = start; i < firstSeen.size(); ++i)
      if (isUsedLater[firstSeen[i]]) needed.push_back(firstSeen[i]);
    firstSeen.resize(start);
    forgetAll(needed);
    return needed;
  }

  /// What only one arm needs ends at the start of the other. Afterwards, what either needs is marked as used.
  void visitArms(const Inst& choice) {
    Values needed[] = {visitArm(choice.body(0)), visitArm(choice.body(1))};
    size_t start = firstSeen.size();
    for (size_t arm = 0; arm < 2; ++arm) {
      // Return to the state after the `if`, and mark this arm's needs. What the other arm then adds must end here.
      forgetAll(needed[0]);
      forgetAll(needed[1]);
      firstSeen.resize(start);
      useAll(needed[arm]);
      endAtStart(choice.body(arm), useAll(needed[1 - arm]));
    }
  }

  /// What the body uses from outside must last for every round.
  void visitLoopBody(const Block& body, Values& endAfter) {
    for (Value* outer : freeValues(body)) use(outer, endAfter);
    visit(body);
  }

  const Borrows& borrows;
  ValueTable<bool> isUsedLater;
  /// For each root, how many values that borrow from it are used later.
  ValueTable<unsigned> liveBorrows;
  /// The values for which `isUsedLater` was set, in order.
  Values firstSeen;
};

} // namespace

Lifetimes findLifetimes(const Function& function, const Borrows& borrows) {
  LifetimeFinder finder(borrows);
  finder.visit(function.entry());
  return std::move(finder.lifetimes);
}

} // namespace talus::ownership

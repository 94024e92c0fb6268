// Turns a `StoragePlan` into code. Here the plan stores %a, and recomputes %e:
//
//   for 0, %n (%i, %a) { … }               %tape = tape_allocate %n
//                                          for 0, %n (%i, %a) { …  tape_store %tape, %i, %a }
//   for [reversed] 0, %n (%i) {      =>    for [reversed] 0, %n (%i) {
//                                            %a' = tape_load %tape, %i
//                                            %e' = extract %x[%i]
//     … %a' … %e' …                          … %a' … %e' …
//   }                                      }
//
// Inner scopes go first, since what they store leaves the scope around them more to store: the address of a loop's
// records, or the further results of an `if`.
#include "ir/Cloner.h"
#include "ir/Views.h"
#include "ir/edit/Results.h"
#include "ir/edit/Uses.h"
#include "passes/autodiff/reverse/StoragePlan.h"
#include "passes/opt/Loops.h"

#include <algorithm>
#include <map>
#include <utility>

namespace talus::autodiff {
namespace {

/// Whether a loop's body has no loop or call. It can then be vectorized, which works best if each stored value has an
/// allocation of its own, so that its copies lie side by side.
bool isFlat(const Block& body) {
  bool isFlat = true;
  walk(body, [&](const Inst& inst) { isFlat &= !isLoop(inst) && !isCall(inst.op); });
  return isFlat;
}

/// Makes a stand-in the result of an instruction, in place of one that nothing uses yet.
void define(Value* standIn, const Value* result) {
  Values results = result->def->results;
  results[result->index] = standIn;
  setResults(*result->def, std::move(results));
}

class PlanApplier {
public:
  PlanApplier(Function& function, int64_t& layoutCount) : function(function), layoutCount(layoutCount) {}

  /// Gives whether the scope leaves something on the tape.
  bool apply(Scope& scope, Scope* parent) {
    bool usesTape = scope.callsVjp;
    for (Scope* child : scope.children) usesTape |= apply(*child, &scope);

    std::vector<Need> stored;
    std::ranges::copy_if(scope.needs, std::back_inserter(stored),
                         [](const Need& need) { return need.way == Way::Stored; });
    std::ranges::sort(stored, {}, [](const Need& need) { return std::pair(need.position, need.restored->id); });
    Insertions insertions;
    if (scope.travel == Travel::Arm) {
      for (const Need& need : stored) passOutOfArm(scope, *parent, need);
    } else if (scope.travel == Travel::Counted) {
      size_t width = isFlat(*scope.forward) ? 1 : stored.size();
      for (size_t first = 0; first < stored.size(); first += width)
        storeEachPass(scope, *parent, std::span(stored).subspan(first, width), insertions);
    } else if (scope.travel != Travel::Direct) {
      storeOnce(scope, stored, insertions);
    }
    for (const Need& need : scope.needs)
      if (need.way == Way::Recomputed || need.way == Way::Counted) recompute(scope, need, insertions);
    merge(*scope.reverse, insertions);

    usesTape |= scope.travel != Travel::Arm && !stored.empty();
    rebuildForward(scope, scope.freesTape && usesTape);
    return usesTape && !scope.freesTape;
  }

private:
  /// Code for a reverse block, by the number of its instructions that come first.
  using Insertions = std::map<size_t, Block*>;

  Builder into(Block*& block, Location location) {
    if (!block) block = function.createBlock();
    return {function, *block, location};
  }

  Builder atEnd(Scope& scope) {
    const Inst& terminator = scope.forward->terminator();
    return into(scope.before[&terminator], terminator.location);
  }

  Builder inReverse(const Scope& scope, size_t position, Insertions& insertions) {
    Builder builder = into(insertions[position], scope.owner ? scope.owner->location : function.location);
    builder.flags = InReverseMode;
    return builder;
  }

  /// The forward value as the reverse code of `parent` sees it, from where that of `child` starts.
  Value* passUp(Scope& parent, const Scope& child, Value* value) {
    if (parent.travel == Travel::Direct) return value;
    Value* standIn = function.addArgument(standIns, value->type);
    parent.needs.push_back({Way::Stored, value, standIn, child.position});
    return standIn;
  }

  void passOutOfArm(const Scope& arm, Scope& parent, const Need& need) {
    Value* result = carryOut(function, *arm.owner, arm.forward == &arm.owner->body(0) ? 0 : 1, need.forward);
    if (parent.travel == Travel::Direct) return define(need.restored, result);
    parent.needs.push_back({Way::Stored, result, need.restored, arm.position});
  }

  static Values each(std::span<const Need> needs, Value* Need::* member) {
    Values values;
    for (const Need& need : needs) values.push_back(need.*member);
    return values;
  }

  void storeEachPass(Scope& scope, Scope& parent, std::span<const Need> record, Insertions& insertions) {
    Loop loop(*scope.owner);
    Values fields = each(record, &Need::forward);
    op::Layout layout = ++layoutCount;
    Builder before = into(parent.before[scope.owner], scope.owner->location);
    Value* passes = tripCount(before, loop);
    std::vector<Type> types = typesOf(fields);
    Value* tape = before.value(op::TapeAllocate{.count = passes, .layout = layout, .fields = types}, Type::tape());
    Builder end = atEnd(scope);
    end.create(op::TapeStore{tape, end.subtract(loop.index, loop.begin), fields, layout});

    Builder reverse = inReverse(scope, record.front().position, insertions);
    op::TapeLoad load{passUp(parent, scope, tape), reverse.subtract(scope.index, scope.begin), layout};
    setResults(*reverse.create(load), each(record, &Need::restored));
  }

  /// The one record of a function's body, or of a pass of a `while`.
  void storeOnce(Scope& scope, std::span<const Need> record, Insertions& insertions) {
    Builder end = atEnd(scope);
    Value* tape = nullptr;
    if (record.empty()) {
      tape = end.defaultOf(Type::tape());
    } else {
      Values fields = each(record, &Need::forward);
      op::Layout layout = ++layoutCount;
      std::vector<Type> types = typesOf(fields);
      tape = end.value(op::TapeAllocate{.count = end.integer(1), .layout = layout, .fields = types}, Type::tape());
      end.create(op::TapeStore{tape, end.integer(0), fields, layout});
      Builder reverse = inReverse(scope, 0, insertions);
      setResults(*reverse.create(op::TapeLoad{scope.record, reverse.integer(0), layout}),
                 each(record, &Need::restored));
    }
    if (scope.travel == Travel::Linked) return setNext(*scope.owner, scope.link, tape);
    scope.forward->outputs().push_back(tape);
  }

  void recompute(const Scope& scope, const Need& need, Insertions& insertions) {
    Builder builder = inReverse(scope, need.position, insertions);
    if (need.way == Way::Counted) {
      // In pass i, a counter holds start ± (i - begin)·step.
      Value* change = builder.multiply(builder.subtract(scope.index, scope.begin), need.inputs.back());
      return define(need.restored, builder.binary(need.counting, need.inputs.front(), change));
    }
    builder.flags = 0;
    cloner.map(freeValues(*need.forward->def), need.inputs);
    cloner.clone(builder, *need.forward->def);
    define(need.restored, cloner.mapped(need.forward));
  }

  static void merge(Block& block, const Insertions& insertions) {
    std::vector<Inst*> original = std::exchange(block.insts, {});
    auto next = original.begin();
    for (auto [position, code] : insertions) {
      auto until = original.begin() + static_cast<ptrdiff_t>(position);
      block.insts.insert(block.insts.end(), std::exchange(next, until), until);
      block.insts.insert(block.insts.end(), code->insts.begin(), code->insts.end());
    }
    block.insts.insert(block.insts.end(), next, original.end());
  }

  /// Writes the forward block anew, with all that was added to it or moved. Take a direct scope, with a loop that
  /// stores, then a sum that was delayed to run forward and backward at once, and arithmetic on that sum:
  ///
  ///                                 %mark = tape_mark                  if the block frees its tape
  ///                                 %tape = tape_allocate %n           added `before` the first loop
  ///   %a = for … { … }              %a = for … { … tape_store … }      stays in its place
  ///   %s = for … { … %a … }    =>   %s, %da = for … { … %a … }         was delayed into the reverse code
  ///                                 %dx = for [reversed] … { … }       more reverse code
  ///   %y = multiply %s, %two        %y = multiply %s, %two             waits, as it uses a delayed result
  ///                                 tape_release %mark
  ///   return %y, %dx                return %y, %dx
  ///
  /// Only scalar arithmetic that the reverse code does not read can wait; `Primals::canDelay` sees to that. In any
  /// other scope nothing is delayed and the reverse code is elsewhere, so this only puts in the additions.
  void rebuildForward(Scope& scope, bool releasesTape) {
    std::vector<Inst*> original = std::exchange(scope.forward->insts, {});
    Inst* terminator = original.back();
    original.pop_back();
    Builder builder(function, *scope.forward, scope.owner ? scope.owner->location : function.location);
    auto insertAdditions = [&](const std::unordered_map<const Inst*, Block*>& additions, const Inst* inst) {
      if (auto found = additions.find(inst); found != additions.end()) builder.insert(found->second->insts);
    };
    auto isDelayed = [&](const Value* value) { return scope.delayed.contains(value->def); };

    Value* mark = releasesTape ? builder.value(op::TapeMark{}, Type::tape()) : nullptr;
    std::vector<Inst*> waiting;
    insertAdditions(scope.after, nullptr);
    for (Inst* inst : original) {
      insertAdditions(scope.before, inst);
      if (scope.delayed.contains(inst)) continue;
      if (std::ranges::any_of(inst->operands, isDelayed)) {
        scope.delayed.insert(inst);
        waiting.push_back(inst);
      } else {
        builder.insert(*inst);
      }
      insertAdditions(scope.after, inst);
    }
    insertAdditions(scope.before, terminator);
    if (scope.travel == Travel::Direct) builder.insert(scope.reverse->insts);
    builder.insert(waiting);
    if (releasesTape) builder.create(op::TapeRelease{mark});
    builder.insert(*terminator);
  }

  Function& function;
  int64_t& layoutCount;
  Cloner cloner;
  /// Holds the stand-ins that are made here, until they are defined.
  Block standIns;
};

} // namespace

void applyPlan(StoragePlan& plan, Function& function, int64_t& layoutCount) {
  PlanApplier(function, layoutCount).apply(plan.scopes.front(), nullptr);
}

} // namespace talus::autodiff

// The reverse of reading a[i - 1], a[i] and a[k] adds to each of them, so that neighbouring passes wait for each other
// and the loop cannot be vectorized. Additions that may be reordered are moved after it: those to a fixed element as
// one sum, and those of each further run of elements as a loop of their own.
#include "ir/Views.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace talus {
namespace {

/// `array[subscript] ± addend`, written back.
struct Addition {
  Inst* read;
  Inst* sum;
  Inst* write;
  Value* subscript;
  Value* addend;
};

class ScatterSplitter {
public:
  ScatterSplitter(Function& function, Inst& inst, LoopInterior& interior)
      : function(function), inst(inst), body(inst.body()), interior(interior), begin(Loop(inst).begin),
        end(Loop(inst).end) {
    interior.enter(inst);
    walk(body, [&](const Inst& inner) {
      for (Value* operand : inner.operands) ++useCounts[operand];
    });
  }

  /// Appends code to go before and after the loop.
  bool split(size_t slot, Builder& before, Builder& after) {
    std::vector<Addition> additions = additionsTo(slot);
    std::vector<Addition> moved;
    bool keepsOneRun = false;
    for (const Addition& addition : additions)
      if (interior.isInvariant(addition.subscript) || (isRun(addition.subscript) && std::exchange(keepsOneRun, true)))
        moved.push_back(addition);
    if (moved.empty() || additions.size() < 2) return false;

    Value* runs = before.compare(Op::Less, begin, end);
    std::unordered_map<Value*, Value*> savedRuns;
    Values saved;
    for (const Addition& addition : moved) {
      if (interior.isInvariant(addition.subscript)) {
        saved.push_back(carrySum(before, addition.addend));
      } else {
        Value*& known = savedRuns[addition.addend];
        saved.push_back(known = known ? known : carryAll(before, runs, addition.addend));
      }
      remove(addition);
    }
    // The loop gets a new result, and its old one now comes from the additions.
    Value* result = inst.results[slot];
    Value* partial = function.addResult(inst, result->type);
    inst.results.pop_back();
    partial->index = result->index;
    inst.results[slot] = partial;
    auto addAll = [&](Builder& inner) {
      Value* array = partial;
      for (size_t i = 0; i < moved.size(); ++i) array = addSaved(inner, array, moved[i], saved[i]);
      return Values{array};
    };
    Inst* guard = after.ifThenElse(runs, addAll, [&](Builder&) { return Values{partial}; })[0]->def;
    guard->results = {result};
    result->def = guard;
    result->index = 0;
    return true;
  }

private:
  /// Empty unless the loop does nothing else with the array.
  std::vector<Addition> additionsTo(size_t slot) {
    Loop loop(inst);
    std::vector<Addition> additions;
    Value* version = loop.next[slot];
    if (!version->type.isArray() || !version->type.element().isFloat() || useCounts[version] != 1) return {};
    while (version != loop.carried[slot]) {
      Inst* write = version->definedBy(Op::Update);
      Inst* sum = write ? Access(*write).element->def : nullptr;
      if (!sum || (sum->op != Op::Add && sum->op != Op::Subtract) || !sum->has(Reassociate)) return {};
      version = write->operands[0];
      auto isRead = [&](Value* value) {
        return value->definedBy(Op::Extract) && value->def->operands == Values{version, write->operands[1]};
      };
      size_t old = sum->op == Op::Add && isRead(sum->operands[1]) ? 1 : 0;
      if (!isRead(sum->operands[old]) || interior.isInvariant(version) || useCounts[version] != 2 ||
          useCounts[sum->result()] != 1 || useCounts[sum->operands[old]] != 1)
        return {};
      additions.push_back({sum->operands[old]->def, sum, write, write->operands[1], sum->operands[1 - old]});
    }
    return additions;
  }

  /// Whether the subscript is the index plus something fixed.
  bool isRun(Value* subscript) const {
    if (subscript == body.arguments[0]) return true;
    const Inst* sum = subscript->def;
    if (!sum || (sum->op != Op::Add && sum->op != Op::Subtract)) return false;
    if (interior.isInvariant(sum->operands[1])) return isRun(sum->operands[0]);
    return sum->op == Op::Add && interior.isInvariant(sum->operands[0]) && isRun(sum->operands[1]);
  }

  Value* subscriptAt(Builder& builder, Value* subscript, Value* index) const {
    if (subscript == body.arguments[0]) return index;
    if (interior.isInvariant(subscript)) return subscript;
    Value* left = subscriptAt(builder, subscript->def->operands[0], index);
    return builder.binary(subscript->def->op, left, subscriptAt(builder, subscript->def->operands[1], index));
  }

  /// Makes the loop carry one more value, and gives its result.
  Value* carry(Value* initial, FunctionRef<Value*(Builder&, Value*)> next) {
    Inst* yield = body.insts.back();
    body.insts.pop_back();
    Builder builder(function, body, inst.location);
    yield->operands.push_back(next(builder, function.addArgument(body, initial->type)));
    body.insts.push_back(yield);
    inst.operands.push_back(initial);
    return function.addResult(inst, initial->type);
  }

  Value* carrySum(Builder& before, Value* addend) {
    return carry(before.real(addend->type, 0),
                 [&](Builder& inner, Value* sum) { return inner.binary(Op::Add, sum, addend, Reassociate); });
  }

  Value* carryAll(Builder& before, Value* runs, Value* addend) {
    Value* count = before.select(runs, before.subtract(end, begin), before.integer(0));
    return carry(before.value(Op::ArrayAllocate, {count}, Type::array(addend->type)),
                 [&](Builder& inner, Value* array) {
                   return inner.withElement(array, inner.subtract(body.arguments[0], begin), addend, Initializes);
                 });
  }

  void remove(const Addition& addition) {
    std::erase_if(body.insts, [&](Inst* inner) {
      return inner == addition.read || inner == addition.sum || inner == addition.write;
    });
    for (Inst* inner : body.insts)
      std::ranges::replace(inner->operands, addition.write->result(), addition.write->operands[0]);
  }

  Value* addSaved(Builder& builder, Value* array, const Addition& addition, Value* saved) const {
    auto add = [&](Builder& inner, Value* target, Value* subscript, Value* addend) {
      return inner.withElement(target, subscript,
                               inner.binary(addition.sum->op, inner.elementAt(target, subscript), addend, Reassociate));
    };
    if (!saved->type.isArray()) return add(builder, array, addition.subscript, saved);
    return builder.forLoop(begin, end, {&array, 1}, [&](Builder& inner, Value* index, const Values& carried) {
      Value* addend = inner.elementAt(saved, inner.subtract(index, begin));
      return Values{add(inner, carried[0], subscriptAt(inner, addition.subscript, index), addend)};
    })[0];
  }

  Function& function;
  Inst& inst;
  Block& body;
  LoopInterior& interior;
  Value* begin;
  Value* end;
  std::unordered_map<const Value*, unsigned> useCounts;
};

bool isShortInnermostLoop(const Inst& inst) {
  constexpr size_t largestBody = 400;
  if (!isInnermostFor(inst) || inst.body().insts.size() > largestBody) return false;
  bool calls = false;
  walk(inst.body(), [&](const Inst& inner) { calls |= isCall(inner.op); });
  return !calls;
}

bool splitIn(Function& function, Block& block, LoopInterior& interior) {
  bool changed = false;
  for (Inst* inst : std::exchange(block.insts, {})) {
    Builder before(function, block, inst->location);
    Block* later = nullptr;
    if (isShortInnermostLoop(*inst)) {
      Builder after = before.in(*(later = function.createBlock()));
      for (size_t slot = 0, count = inst->results.size(); slot < count; ++slot)
        if (inst->results[slot]->type.isArray())
          changed |= ScatterSplitter(function, *inst, interior).split(slot, before, after);
    } else {
      for (const Region& region : inst->regions) changed |= splitIn(function, *region.front(), interior);
    }
    block.insts.push_back(inst);
    if (later) block.insts.insert(block.insts.end(), later->insts.begin(), later->insts.end());
  }
  return changed;
}

} // namespace

bool splitScatters(Function& function, EffectAnalysis& /*effects*/) {
  LoopInterior interior;
  return splitIn(function, function.entry(), interior);
}

} // namespace talus

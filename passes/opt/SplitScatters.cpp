// The reverse of reading a[i - 1], a[i] and a[k] adds to each of them. Neighbouring iterations then wait for each
// other, and the loop cannot be vectorized. This pass leaves one run of elements in the loop, and moves the other
// additions after it:
//
//   for %i in 1 ..< %n {            for %i in 1 ..< %n { %sum += %x;  %saved[%i - 1] = %y;  %a[%i] += %z }
//     %a[%k] += %x                  if 1 < %n {
//     %a[%i - 1] += %y        =>      for %i in 1 ..< %n { %a[%i - 1] += %saved[%i - 1] }
//     %a[%i] += %z                    %a[%k] += %sum
//   }                               }
//
// Only in a short innermost loop with no calls, which does nothing with the array but `reassociate` additions.
#include "ir/edit/Results.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/Affine.h"
#include "passes/analysis/Paths.h"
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

/// Splits the additions to one array that a loop carries.
class ScatterSplitter {
public:
  ScatterSplitter(Function& function, Inst& inst, LoopInterior& interior)
      : function(function), inst(inst), body(inst.body()), interior(interior), begin(Loop(inst).begin),
        end(Loop(inst).end), index(Loop(inst).index), uses(body),
        affines(index, [&interior](const Value* value) { return interior.isInvariant(value); }) {
    interior.enter(inst);
  }

  bool split(size_t position, Builder& before, Builder& after) {
    std::vector<Addition> additions = additionsTo(position);
    std::vector<Addition> moved;
    bool keepsOneRun = false;
    for (const Addition& addition : additions) {
      bool isRun = affines.slopeOf(addition.subscript) == 1;
      if (interior.isInvariant(addition.subscript) || (isRun && std::exchange(keepsOneRun, true)))
        moved.push_back(addition);
    }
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
    // The loop gets a new result, and the additions define the old one, so that its uses stay as they are.
    Value* result = inst.results[position];
    Value* partial = renewResult(function, inst, position, result->type);
    auto addAll = [&](Builder& inner) {
      Value* array = partial;
      for (size_t i = 0; i < moved.size(); ++i) array = addSaved(inner, array, moved[i], saved[i]);
      return Values{array};
    };
    // If the loop does not run, nothing has checked the fixed subscripts.
    Value* whole = after.ifThenElse(runs, addAll, [&](Builder&) { return Values{partial}; }).front();
    setResults(*whole->def, {result});
    return true;
  }

private:
  /// The last comes first. Empty unless the loop does nothing else with the array.
  std::vector<Addition> additionsTo(size_t position) const {
    Loop loop(inst);
    std::vector<Addition> additions;
    Value* version = loop.next[position];
    if (!version->type.isArray() || !version->type.element().isFloat() || uses.count(version) != 1) return {};
    while (version != loop.carried[position]) {
      std::optional<Addition> addition = additionGiving(version);
      if (!addition) return {};
      additions.push_back(*addition);
      version = Access(*addition->write).base;
    }
    return additions;
  }

  /// The addition whose result is this version of the array, if nothing else sees its steps or the version before.
  std::optional<Addition> additionGiving(const Value* version) const {
    Inst* write = version->definedBy(Op::Update);
    Inst* sum = write ? Access(*write).element->def : nullptr;
    if (!sum || (sum->op != Op::Add && sum->op != Op::Subtract) || !sum->has(Reassociate)) return std::nullopt;
    Value* array = Access(*write).base;
    Value* subscript = elementSubscript(*write);
    auto isRead = [&](const Value* value) {
      const Inst* read = value->definedBy(Op::Extract);
      return read && Access(*read).base == array && elementSubscript(*read) == subscript;
    };
    auto [old, addend] = sum->as<op::Binary>();
    if (sum->op == Op::Add && isRead(addend)) std::swap(old, addend);
    if (!isRead(old) || interior.isInvariant(array)) return std::nullopt;
    if (uses.count(array) != 2 || uses.count(old) != 1 || uses.count(sum->result()) != 1) return std::nullopt;
    return Addition{old->def, sum, write, subscript, addend};
  }

  /// Makes the loop sum the addend, and gives the sum.
  Value* carrySum(Builder& before, Value* addend) {
    Carried sum = addCarried(function, inst, before.real(addend->type, 0));
    setNext(inst, sum.position, before.beforeTerminatorOf(body).binary(Op::Add, sum.argument, addend, Reassociate));
    return sum.result;
  }

  /// Makes the loop keep the addend of each iteration, and gives the array of them.
  Value* carryAll(Builder& before, Value* runs, Value* addend) {
    Value* count = before.select(runs, before.subtract(end, begin), before.integer(0));
    Carried all = addCarried(function, inst, before.allocate(Type::array(addend->type), count));
    Builder inner = before.beforeTerminatorOf(body);
    setNext(inst, all.position, inner.withElement(all.argument, inner.subtract(index, begin), addend, Initializes));
    return all.result;
  }

  void remove(const Addition& addition) {
    std::erase_if(body.insts, [&](Inst* inner) {
      return inner == addition.read || inner == addition.sum || inner == addition.write;
    });
    replaceUses(body, addition.write->result(), Access(*addition.write).base);
  }

  /// Does a moved addition, with what `carrySum` or `carryAll` saved for it.
  Value* addSaved(Builder& builder, Value* array, const Addition& addition, Value* saved) const {
    auto add = [&](Builder& inner, Value* target, Value* subscript, Value* addend) {
      return inner.withElement(target, subscript,
                               inner.binary(addition.sum->op, inner.elementAt(target, subscript), addend, Reassociate));
    };
    if (!saved->type.isArray()) return add(builder, array, addition.subscript, saved);
    return builder.forLoop(begin, end, {&array, 1}, [&](Builder& inner, Value* newIndex, const Values& carried) {
      Value* addend = inner.elementAt(saved, inner.subtract(newIndex, begin));
      return Values{add(inner, carried[0], affines.emitAt(inner, addition.subscript, newIndex), addend)};
    })[0];
  }

  Function& function;
  Inst& inst;
  Block& body;
  LoopInterior& interior;
  Value* begin;
  Value* end;
  Value* index;
  Uses uses;
  AffineValues affines;
};

bool isShortInnermostLoop(const Inst& inst) {
  constexpr size_t largestBody = 400;
  if (!isInnermostFor(inst) || inst.body().insts.size() > largestBody) return false;
  bool calls = false;
  walk(inst.body(), [&](const Inst& inner) { calls |= isCall(inner.op); });
  return !calls;
}

} // namespace

bool splitScatters(Function& function, EffectAnalysis& /*effects*/) {
  bool changed = false;
  LoopInterior interior;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& before, Inst& inst) {
    if (!isShortInnermostLoop(inst)) return true;
    Builder after = rewriter.after(before);
    for (size_t position = 0, count = inst.results.size(); position < count; ++position)
      if (inst.results[position]->type.isArray())
        changed |= ScatterSplitter(function, inst, interior).split(position, before, after);
    return true;
  });
  return changed;
}

} // namespace talus

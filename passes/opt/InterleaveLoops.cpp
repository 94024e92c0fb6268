// An inner loop that sums in order waits for each addition. Several iterations of the loop around it can run side by
// side instead, each in its own order, so every result keeps its bits. This is unroll-and-jam.
//
//   for %i in 0 ..< %m {                          for %i in 0, 4, 8, … {
//     for %j in 0 ..< %n {                          for %j in 0 ..< %n {
//       %s += %a[%i][%j]                     =>       %s0 += %a[%i][%j];  …;  %s3 += %a[%i + 3][%j]
//     }                                             }
//     %y[%i] = %s                                   %y[%i] = %s0;  …;  %y[%i + 3] = %s3
//   }                                             }
//                                                 the original loop, for the last %m % 4 iterations
//
// The inner loop must have invariant bounds and use nothing that the outer one carries. Neither may have output.
#include "ir/Cloner.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

#include <array>
#include <utility>

namespace talus {
namespace {

constexpr int64_t ways = 4;
// In instructions.
constexpr size_t largestInnerBody = 24;
constexpr size_t largestOuterBody = 120;

/// Whether a loop carries only scalars, one of them in a fixed order, and does little else.
bool isBoundByLatency(const Inst& inst) {
  Loop loop(inst);
  auto isOrdered = [](const Value* next) { return next->type.isFloat() && next->def && !next->def->has(Reassociate); };
  auto isQuick = [](const Inst* inner) {
    bool isAccess = inner->op == Op::Extract || inner->op == Op::CheckIndex || inner->op == Op::ArrayCount;
    return isAccess || inner->op == Op::TapeStore || inner->op == Op::Yield ||
           (canSpeculate(*inner) && !isSlowMath(*inner));
  };
  return loop.body.insts.size() <= largestInnerBody && std::ranges::any_of(loop.next, isOrdered) &&
         std::ranges::all_of(loop.body.insts, isQuick);
}

class Interleaver {
public:
  Interleaver(Function& function, EffectAnalysis& effects) : effects(effects), rewriter(function) {}

  bool run() {
    bool changed = false;
    rewriter.run([&](Builder& builder, Inst& inst) {
      if (inst.op != Op::For || inst.has(Reversed) || !plan(inst)) return true;
      interleave(builder, inst);
      changed = true;
      return true;
    });
    return changed;
  }

private:
  /// Splits the body into what must run before the inner loop, that loop, and the rest.
  bool plan(const Inst& inst) {
    Loop outer(inst);
    auto found = std::ranges::find_if(outer.body.insts, [](const Inst* part) { return isLoop(*part); });
    if (found == outer.body.insts.end() || (*found)->op != Op::For || !isBoundByLatency(**found)) return false;
    if (sizeOf(outer.body) > largestOuterBody || !findTapeScope(outer.body)) return false;
    inner = *found;
    interior.enter(inst);
    for (const Value* carried : outer.carried) isLate[carried] = true;
    early.clear();
    late.clear();
    for (const Inst* part : std::span(outer.body.insts.begin(), found))
      if (!place(*part)) return false;
    late.insert(late.end(), found + 1, outer.body.insts.end() - 1);
    bool isIndependent = !needsLateValue(*inner);
    walk(inner->body(), [&](const Inst& part) {
      // Each iteration must have records of its own.
      isIndependent &=
          !needsLateValue(part) && !(part.op == Op::TapeStore && interior.isInvariant(TapeAccess(part).tape));
    });
    auto bounds = inner->as<op::For>();
    return isIndependent && interior.isInvariant(bounds.begin) && interior.isInvariant(bounds.end);
  }

  /// Sets `release`. False if the body has output, or if it frees tape records in any other way than by starting with
  /// a `tape_mark` and ending with its `tape_release`.
  bool findTapeScope(const Block& body) {
    release = nullptr;
    bool isPlain = true;
    walk(body, [&](const Inst& part) {
      isPlain &= isTapeWrite(part) || !effects.ofItself(part).writes;
      if (part.op == Op::TapeRelease) isPlain &= std::exchange(release, &part) == nullptr;
    });
    if (!release || !isPlain) return isPlain;
    return mark() == body.insts.front() && release == allButTerminator(body).back();
  }

  const Inst* mark() const { return release ? release->as<op::TapeRelease>().mark->def : nullptr; }

  /// Copies `parts` for one iteration of a group. Only the first keeps its mark and only the last its release, since
  /// the records of all are alive at once.
  void copyParts(Builder& builder, const std::vector<const Inst*>& parts, size_t way) {
    for (const Inst* part : parts) {
      if (part == release && way + 1 != ways) continue;
      if (part == mark() && way != 0)
        cloners[way].map(part->result(), cloners[0].mapped(part->result()));
      else
        cloners[way].clone(builder, *part);
    }
  }

  bool needsLateValue(const Inst& inst) const {
    return std::ranges::any_of(
        inst.operands, [&](const Value* operand) { return !interior.isInvariant(operand) && isLate.lookup(operand); });
  }

  /// Lists an instruction from before the inner loop as early or late. False if it stands in the way.
  bool place(const Inst& part) {
    if (!part.regions.empty() || isCall(part.op) || part.op == Op::TapeLoad || isTapeWrite(part)) return false;
    bool mustWait = needsLateValue(part);
    for (const Value* result : part.results) isLate[result] = mustWait;
    (mustWait ? late : early).push_back(&part);
    // A check that waits could not guard what comes after it.
    return !mustWait || !effects.mayStop(part);
  }

  /// Adds a loop over whole groups of iterations, and leaves the others to the original.
  void interleave(Builder& builder, Inst& inst) {
    Loop outer(inst);
    Value* width = builder.integer(ways);
    Value* groups = builder.binary(Op::Divide, tripCount(builder, outer), width);
    Values carried =
        builder.forLoop(builder.integer(0), groups, outer.initial, [&](Builder& body, Value* group, Values state) {
          Value* first = body.add(outer.begin, body.multiply(group, width));
          for (int64_t way = 0; way < ways; ++way) {
            cloners[way].map(outer.index, body.add(first, body.integer(way)));
            copyParts(body, early, way);
          }
          jam(body);
          for (size_t way = 0; way < ways; ++way) {
            cloners[way].map(outer.carried, state);
            copyParts(body, late, way);
            state = cloners[way].mapped(outer.next);
          }
          return state;
        });
    inst.become(op::For{builder.add(outer.begin, builder.multiply(groups, width)), outer.end, carried});
  }

  /// Adds one inner loop that does the work of the whole group's.
  void jam(Builder& builder) {
    Loop loop(*inner);
    size_t count = loop.carried.size();
    Values initial;
    for (const Cloner& cloner : cloners) append(initial, cloner.mapped(loop.initial));
    auto fill = [&](Builder& body, Value* index, Values carried) {
      Values next;
      for (Cloner& cloner : cloners) {
        Values arguments{index};
        append(arguments, ValueSpan(carried).subspan(next.size(), count));
        append(next, cloner.cloneBody(body, loop.body, arguments));
      }
      return next;
    };
    Values results = builder.forLoop(loop.begin, loop.end, initial, fill, inner->flags & Reversed);
    for (size_t way = 0; way < ways; ++way)
      cloners[way].map(inner->results, ValueSpan(results).subspan(way * count, count));
  }

  EffectAnalysis& effects;
  Rewriter rewriter;
  LoopInterior interior;
  const Inst* inner = nullptr;
  const Inst* release = nullptr;
  /// Depends on what the outer loop carries.
  ValueTable<bool> isLate;
  /// The rest of the outer body: what runs for the whole group before the inner loop, and what runs after it.
  std::vector<const Inst*> early;
  std::vector<const Inst*> late;
  std::array<Cloner, ways> cloners;
};

} // namespace

bool interleaveLoops(Function& function, EffectAnalysis& effects) { return Interleaver(function, effects).run(); }

} // namespace talus

// The pass `vectorize-loops`. It runs the iterations of a `for` side by side, each in a SIMD lane, whatever branches,
// inner loops and calls they have:
//
//   for %i in 0 ..< %n (%a) {              for each group of 8 iterations, from %first (%a) {
//     %k = extract %cells[%i]                %ks = lane_extract %cells[%first + lane_indices]
//     %y = math [exp] %x[%k]        =>       %ys = math [exp] (lane_extract %x[%ks])
//     %a[%k] += %y                           lane_add %a[%ks], %ys
//   }                                      }
//                                          the loop as it was, if there are fewer than 8
//
// Each loop is tried on a `Draft`: `findDependences` sorts what it carries, `schedulePhases` sets apart what must stay
// in order, `Variance` finds what differs among the lanes, and `writeGroups` writes the new loop. `Costs` then chooses
// between that and the best that can be done with the loops inside it.
#include "passes/Passes.h"
#include "passes/analysis/CallGraph.h"
#include "passes/analysis/Costs.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"
#include "passes/vectorize/Draft.h"
#include "passes/vectorize/Preparation.h"
#include "passes/vectorize/Report.h"

#include <bit>
#include <cmath>

namespace talus {
namespace vectorize {
namespace {

/// In instructions.
constexpr size_t largestBody = 3000;
/// Lanes must promise to take at most this share of the time, since the estimates are rough and they cost build time.
constexpr double mostShare = 0.85;
constexpr double shortShare = 0.3;
/// With this share of serial work, a loop is not worth trying.
constexpr double mostSerialShare = 0.75;
constexpr unsigned fewestLanes = 4;

bool holdsOnlySingles(const Inst& loop) {
  bool hasSingle = false;
  bool hasDouble = false;
  walk(loop, [&](const Inst& inst) {
    for (const Value* result : inst.results) {
      hasSingle |= result->type.is(TypeKind::Float);
      hasDouble |= result->type.is(TypeKind::Double);
    }
  });
  return hasSingle && !hasDouble;
}

class LoopVectorizer {
public:
  LoopVectorizer(Module& module, const PassOptions& options)
      : module(module), options(options), costs(options.vectorBits) {}

  // Nothing changes until all is chosen, since a draft needs its callees as scalar code.
  bool run() {
    std::vector<Function*> functions;
    for (const Component& component : componentsBottomUp(structuredFunctions(module)))
      std::ranges::copy_if(component.members, std::back_inserter(functions),
                           [](const Function* member) { return isStructured(*member); });
    for (const Function* function : functions) choose(*function, function->entry(), false);
    bool changed = false;
    for (Function* function : functions) changed |= apply(*function);
    if (options.explanation) *options.explanation += report.text();
    return changed;
  }

private:
  struct Attempt {
    unsigned width = 0;
    double cost = 0;
    Block* code = nullptr;
    Groups groups;
  };

  void choose(const Function& function, const Block& block, bool isInLoop) {
    for (const Inst* inst : block.insts) {
      for (const Region& region : inst->regions) choose(function, *region.front(), isInLoop || isLoop(*inst));
      if (!isLoop(*inst)) continue;
      Verdict verdict{.isLeftToLlvm = suitsLlvm(*inst), .cost = costs.ofLoop(*inst)};
      try {
        if (!verdict.isLeftToLlvm) verdict = tryLanes(function, *inst, verdict.cost, isInLoop);
      } catch (const Refusal& refusal) {
        verdict.reason = refusal.reason;
      }
      // A loop inside another often has too few iterations for lanes.
      double scalarCost = verdict.isLeftToLlvm ? costs.withoutLanes(*inst) : costs.ofLoop(*inst);
      double scalarShare = isInLoop && !constantTrips(*inst) ? shortShare : 0;
      costs.setCost(*inst, scalarShare * scalarCost + (1 - scalarShare) * verdict.cost);
      if (options.explanation) report.add(*inst, verdict);
    }
  }

  Verdict tryLanes(const Function& function, const Inst& original, double scalarCost, bool isInLoop) {
    if (original.op != Op::For) throw Refusal{"the number of its passes is not known when it starts"};
    if (constantTrips(original).value_or(fewestLanes) < fewestLanes || original.has(Final)) throw Refusal{};
    if (sizeOf(original.body()) > largestBody) throw Refusal{"its body is too long"};
    Draft& draft = *drafts.emplace_back(std::make_unique<Draft>(function, original, effects));
    const Inst& loop = *draft.loop;
    Uses uses(loop.body());
    std::vector<Dependence> dependences = findDependences(loop, uses);
    Schedule schedule = schedulePhases(loop, dependences, uses);
    if (serialShareOf(schedule) >= mostSerialShare) throw Refusal{schedule.obstacle};

    FaultSearch search = makeFaultSearch(module, function, loop, effects);
    Phases phases = cutIntoPhases(draft.function, loop, schedule);
    for (unsigned phase = 0; search && phase < phaseCount; phase += 2) mergeChecks(draft.function, *phases[phase]);
    Variance variance(loop, dependences, phases);
    Attempt best = bestAttempt(draft.function, {loop, dependences, uses, schedule, phases, variance}, search,
                               isInLoop && isInnermostFor(loop) && widestLanesIn(loop) == 0);
    if (best.cost > mostShare * scalarCost) {
      // An ordered sum alone is seldom what holds a loop back.
      bool isHeldBack = serialShareOf(schedule) > 1 - mostSerialShare;
      throw Refusal{isHeldBack ? schedule.obstacle : "they would gain too little"};
    }
    draft.replaceLoop(*best.code, best.groups);
    chosen[&original] = &draft;
    return {.width = best.width, .cost = best.cost};
  }

  /// Of the work of one pass.
  double serialShareOf(const Schedule& schedule) {
    double work[2] = {};
    for (auto [inst, phase] : schedule.ofInst)
      work[isSerial(phase) && !(phase == 1 && schedule.seldomChanges) ? 1 : 0] += costs.ofInst(*inst);
    return work[0] > 0 ? work[1] / (work[0] + work[1]) : 1;
  }

  /// Starts from one register, and takes more while that pays: code that waits for its own results has time for more
  /// lanes.
  Attempt bestAttempt(Function& function, const CutLoop& source, const FaultSearch& search, bool isOftenShort) {
    std::optional<int64_t> trips = constantTrips(source.loop);
    unsigned inRegister = std::max(fewestLanes, options.vectorBits / (holdsOnlySingles(source.loop) ? 32 : 64));
    // A loop with fewer iterations than lanes runs as scalar code.
    int64_t widest = 2 * int64_t{inRegister};
    int64_t most = trips ? std::min(*trips, widest) : isOftenShort ? inRegister : widest;
    for (const Dependence& dependence : source.dependences) most = std::min(most, dependence.separation.mostLanes);
    Attempt best;
    for (auto width = std::min(inRegister, std::bit_floor(static_cast<unsigned>(most))); width <= most; width *= 2) {
      Attempt attempt{.width = width, .code = function.createBlock()};
      Builder builder(function, *attempt.code, source.loop.location);
      attempt.groups = writeGroups(builder, source, width, search);
      for (const Inst* serial : attempt.groups.serialLoops) costs.setTrips(*serial, width);
      for (const Inst* outer : attempt.groups.maskLoops) costs.setTrips(*outer, 1);
      double count =
          trips ? std::ceil(static_cast<double>(*trips) / width) : usualTrips / width + 0.5 * inRegister / width;
      costs.setTrips(*attempt.groups.loop, count);
      attempt.cost = costs.ofLoop(*attempt.groups.loop);
      constexpr double mostWiderShare = 0.92;
      if (best.code && attempt.cost > mostWiderShare * best.cost) break;
      best = attempt;
      if (!costs.waitsMuch(*attempt.groups.loop)) break;
    }
    return best;
  }

  bool apply(Function& function) {
    bool changed = false;
    Rewriter(function).run([&](Builder& builder, Inst& inst) {
      if (auto found = chosen.find(&inst); found != chosen.end()) {
        found->second->insertBefore(builder, inst);
        changed = true;
      }
      return true;
    });
    if (changed) simplifyFunction(function, effects);
    return changed;
  }

  Module& module;
  const PassOptions& options;
  EffectAnalysis effects;
  Costs costs;
  Report report;
  /// Those that were not chosen stay too, since the analyses know functions and loops by their addresses.
  std::vector<std::unique_ptr<Draft>> drafts;
  std::unordered_map<const Inst*, const Draft*> chosen;
};

} // namespace
} // namespace vectorize

bool vectorizeLoops(Module& module, PassContext& context) {
  // A masked lane may make a NaN that the program would not.
  return !context.options.trapsNans && vectorize::LoopVectorizer(module, context.options).run();
}

} // namespace talus

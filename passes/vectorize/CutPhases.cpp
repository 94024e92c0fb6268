// Moves each part of a loop's body into its phase.
//
//                                                 %t = if %c { yield (math [exp] %x) } else { yield default }
//   %s1 = if %c { yield (add %s, (math [exp] %x)) }    =>
//         else  { yield %s }                      %s1 = if %c { yield (add %s, %t) } else { yield %s }
#include "ir/edit/Results.h"
#include "passes/vectorize/Phases.h"

#include <unordered_set>

namespace talus::vectorize {
namespace {

class Cutter {
public:
  Cutter(Function& function, const Schedule& schedule) : function(function), schedule(schedule) {}

  Phases cut(const Block& block) {
    Phases phases;
    for (Block*& phase : phases) phase = function.createBlock();
    for (Inst* inst : allButTerminator(block)) {
      if (auto found = schedule.ofInst.find(inst); found != schedule.ofInst.end())
        phases[found->second]->insts.push_back(inst);
      else
        cutBranch(*inst, phases);
    }
    return phases;
  }

private:
  void cutBranch(const Inst& inst, Phases& phases) {
    Choice choice(inst);
    Phases arms[] = {cut(*choice.arms[0]), cut(*choice.arms[1])};
    std::array<Values, phaseCount> results;
    for (Value* result : inst.results) results[schedule.ofValue.at(result)].push_back(result);
    for (size_t arm : {0, 1})
      for (unsigned phase = 0; phase < phaseCount; ++phase) {
        Values yielded;
        for (const Value* result : results[phase]) yielded.push_back(choice.yielded(arm, result));
        Builder(function, *arms[arm][phase], inst.location).yield(yielded);
      }
    for (unsigned phase = 0; phase < phaseCount; ++phase) {
      if (results[phase].empty() && arms[0][phase]->insts.size() == 1 && arms[1][phase]->insts.size() == 1) continue;
      Inst& part = *Builder(function, *phases[phase], inst.location).create(inst);
      part.regions = {{arms[0][phase]}, {arms[1][phase]}};
      setResults(part, results[phase]);
      for (size_t arm : {0, 1}) handOn(part, arm, std::span(arms[arm]).subspan(phase + 1));
    }
  }

  /// Makes the branch give the values of one arm that the same arm needs in later phases.
  void handOn(Inst& part, size_t arm, std::span<Block* const> later) {
    std::unordered_set<const Value*> needed;
    for (const Block* block : later)
      for (const Value* value : freeValues(*block)) needed.insert(value);
    for (const Inst* inst : std::vector(part.body(arm).insts))
      for (Value* value : inst->results) {
        if (!needed.contains(value)) continue;
        Value* outside = carryOut(function, part, arm, value);
        for (const Block* block : later) replaceUses(*block, value, outside);
      }
  }

  Function& function;
  const Schedule& schedule;
};

} // namespace

Phases cutIntoPhases(Function& function, const Inst& loop, const Schedule& schedule) {
  return Cutter(function, schedule).cut(loop.body());
}

} // namespace talus::vectorize

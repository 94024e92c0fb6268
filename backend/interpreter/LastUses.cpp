// Finds where each array or aggregate dies, so that an update finds its base unshared and changes it in place.
//
// It walks each zone backwards. A zone is a block together with the one-block arms of its `if`s, so each of its steps
// runs at most once for each definition of its values, and the last use in it is truly the last.
//
// A value may also be used outside its own zone. If that is in a loop, which may run again, it dies only after the
// whole loop. If that is in another block of the same region, it never dies.
#include "backend/interpreter/Code.h"

#include <algorithm>
#include <unordered_map>

namespace talus::interpret {
namespace {

bool hasPlainArms(const Step& step) {
  return step.op == Op::If && step.regions[0].size() == 1 && step.regions[1].size() == 1;
}

class LastUses {
public:
  explicit LastUses(Code& code) : code(code), zoneOf(code.values.size()), isLive(code.values.size()) {}

  void run() {
    for (const StepBlock& block : code.body) assignZones(block, &block);
    markZones(code.body);
  }

private:
  using Zone = const StepBlock*;

  void assignZones(const StepBlock& block, Zone zone) {
    for (Register argument : block.arguments) zoneOf[argument] = zone;
    for (const Step& step : block.steps) {
      for (Register result : step.results) zoneOf[result] = zone;
      for (const StepRegion& region : step.regions)
        for (const StepBlock& inner : region) assignZones(inner, hasPlainArms(step) ? zone : &inner);
    }
  }

  bool isTracked(Register value) const {
    Type type = code.values[value]->type;
    return type.isAggregate() || !type.isTrivial();
  }

  /// Gives whether this is the last use, and if so adds the value to `madeLive`.
  bool use(Register value, Zone zone, Registers& madeLive) {
    if (!isTracked(value)) return false;
    if (zoneOf[value] != zone) {
      usedElsewhere[zoneOf[value]].push_back(value);
      return false;
    }
    if (isLive[value]) return false;
    isLive[value] = true;
    madeLive.push_back(value);
    return true;
  }

  void define(const Registers& values, Registers& dead) {
    for (Register value : values) {
      if (isTracked(value) && !isLive[value]) dead.push_back(value);
      isLive[value] = false;
    }
  }

  void markZones(StepRegion& region) {
    for (auto block = region.rbegin(); block != region.rend(); ++block) {
      for (Register value : std::exchange(usedElsewhere[&*block], {})) isLive[value] = true;
      mark(*block, &*block);
    }
  }

  /// Gives, sorted, the values from outside the block that die in it. They are left as not live, so that the other arm
  /// of an `if` can find its own last uses of them.
  Registers mark(StepBlock& block, Zone zone) {
    Registers madeLive;
    for (auto step = block.steps.rbegin(); step != block.steps.rend(); ++step) mark(*step, zone, madeLive);
    define(block.arguments, block.dead);
    std::erase_if(madeLive, [&](Register value) { return !isLive[value]; });
    for (Register value : madeLive) isLive[value] = false;
    std::ranges::sort(madeLive);
    return madeLive;
  }

  /// A value that dies in only one arm is cleared on entry to the other.
  void markArms(Step& step, Zone zone, Registers& madeLive) {
    Registers dying[] = {mark(step.regions[0][0], zone), mark(step.regions[1][0], zone)};
    for (size_t arm : {0, 1}) {
      std::ranges::set_difference(dying[1 - arm], dying[arm], std::back_inserter(step.regions[arm][0].dead));
      for (Register value : dying[arm]) use(value, zone, madeLive);
    }
  }

  void mark(Step& step, Zone zone, Registers& madeLive) {
    define(step.results, step.dead);
    if (hasPlainArms(step)) {
      markArms(step, zone, madeLive);
    } else if (!step.regions.empty()) {
      for (StepRegion& region : step.regions) markZones(region);
      for (Register value : std::exchange(usedElsewhere[zone], {}))
        if (use(value, zone, madeLive)) step.dead.push_back(value);
    }
    for (const Jump& jump : step.jumps)
      for (Register value : jump.arguments) use(value, zone, madeLive);
    for (auto operand = step.operands.rbegin(); operand != step.operands.rend(); ++operand) {
      operand->isLast = use(operand->value, zone, madeLive);
      if (operand->isLast) step.dead.push_back(operand->value);
    }
  }

  Code& code;
  std::vector<Zone> zoneOf;
  std::vector<bool> isLive;
  std::unordered_map<Zone, Registers> usedElsewhere;
};

} // namespace

void markLastUses(Code& code) { LastUses(code).run(); }

} // namespace talus::interpret

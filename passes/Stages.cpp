#include "passes/Stages.h"

namespace talus {
namespace {

TALUS_DIAGNOSTIC(PassComesTooEarly, "the pass '{}' cannot take '{}' as it is; run '{}' first");

/// The first pass that the function has yet to go through, or nothing.
std::string_view missingPass(const Function& function) {
  bool isGeneric = function.genericCount != 0;
  bool isUnstructured = function.blocks.size() > 1;
  walk(function, [&](const Inst& inst) {
    isGeneric |= inst.op == Op::RequirementRef || inst.op == Op::Derived;
    isUnstructured |= inst.op == Op::Variable || inst.op == Op::Unreachable;
    for (const Region& region : inst.regions) isUnstructured |= region.size() > 1;
  });
  return isGeneric ? "specialize" : isUnstructured ? "structure" : "";
}

} // namespace

bool requireStructured(const Module& module, std::string_view pass, Diagnostics& diagnostics) {
  for (const Function* function : module.functions()) {
    std::string_view missing = missingPass(*function);
    if (missing.empty()) continue;
    diagnostics.error(function->location, PassComesTooEarly, pass, function->name, missing);
    return false;
  }
  return true;
}

} // namespace talus

#include "passes/Stages.h"

namespace talus {
namespace {

TALUS_DIAGNOSTIC(PassComesTooEarly, "the pass '{}' cannot take '{}' as it is; run '{}' first");

/// The first pass that the function has yet to go through, or null.
const Pass* missingPass(const Function& function) {
  bool isGeneric = function.genericCount != 0;
  bool isUnstructured = function.blocks.size() > 1;
  walk(function, [&](const Inst& inst) {
    isGeneric |= inst.op == Op::RequirementRef || inst.op == Op::Derived;
    isUnstructured |= inst.op == Op::Variable || inst.op == Op::Unreachable;
    for (const Region& region : inst.regions) isUnstructured |= region.size() > 1;
  });
  return isGeneric ? &pass::specialize : isUnstructured ? &pass::structure : nullptr;
}

} // namespace

bool requireLentCaptures(const Module& module, const Pass& pass, Diagnostics& diagnostics) {
  for (const Function* function : module.functions()) {
    for (const Parameter& parameter : function->parameters) {
      if (!parameter.type.is(TypeKind::Cell)) continue;
      diagnostics.error(function->location, PassComesTooEarly, pass.name, function->name, pass::lendCaptures.name);
      return false;
    }
  }
  return true;
}

bool requireStructured(const Module& module, const Pass& pass, Diagnostics& diagnostics) {
  for (const Function* function : module.functions()) {
    const Pass* missing = missingPass(*function);
    if (!missing) continue;
    diagnostics.error(function->location, PassComesTooEarly, pass.name, function->name, missing->name);
    return false;
  }
  return true;
}

} // namespace talus

// The attributes `@differentiable` and `@derivative`.
#pragma once

#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// Fills in `differentiability` and `rules` of a resolved function.
void checkDerivativeAttributes(FuncDecl& function, Declarations& declarations);

/// Reports the rules in sight, the imported ones too, that contradict each other or an export.
void checkRuleConflicts(Declarations& declarations);

/// The parameters of `to` that stand where `wrt` do in `from`.
std::vector<VarDecl*> correspondingParameters(const std::vector<VarDecl*>& wrt, const FuncDecl& from,
                                              const FuncDecl& to);

} // namespace talus::sema

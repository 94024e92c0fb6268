#pragma once

#include "ir/Module.h"

namespace talus {

/// The definitions that a module's types rest on and that are not its own, sorted by name.
std::vector<const NominalDecl*> externalNominals(const Module& module);
/// The same for its own types, these globals, the headers of these functions, and those of their bodies that travel.
std::vector<const NominalDecl*> externalNominalsOfExports(const Module& module,
                                                          const std::vector<const Function*>& functions,
                                                          const std::vector<Global>& globals);
/// The definition that a nominal type rests on: for `NAME.TangentVector` that of NAME. Null if there is none.
const NominalDecl* underlyingNominal(Type type);
/// Whether `base.tangent()` is the unresolved `Tangent<base>`.
bool hasAbstractTangent(Type base);

} // namespace talus

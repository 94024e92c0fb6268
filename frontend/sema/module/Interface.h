#pragma once

#include "frontend/ast/Decl.h"

namespace talus::sema {

/// A resolved member of a protocol, on one line, as it would be written there.
std::string printRequirement(const ast::Decl& member);

} // namespace talus::sema

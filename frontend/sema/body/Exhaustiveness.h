#pragma once

#include "frontend/ast/Stmt.h"

#include <optional>

namespace talus::sema {

/// A value that none of the checked `patterns` matches, written as a pattern; `_` if no more can be said of it.
std::optional<std::string> findUncovered(const std::vector<const ast::Pattern*>& patterns);

} // namespace talus::sema

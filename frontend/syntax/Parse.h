// The parser, as the rest of the compiler sees it.
#pragma once

#include "frontend/ast/Context.h"
#include "support/Diagnostics.h"

namespace talus::syntax {

/// How many operators, members and `else if`s may be strung together. With `nestingLimit`, it bounds the depth of the
/// tree, and so the stack that its readers need.
inline constexpr unsigned chainLimit = 100'000;

/// Appends the statements of a file to `module`. Those with errors are left out, so such a tree is not worth checking.
/// The tree does not refer to `text`.
void parse(std::string_view path, std::string_view text, ast::Module& module, ast::Context& context,
           Diagnostics& diagnostics);

} // namespace talus::syntax

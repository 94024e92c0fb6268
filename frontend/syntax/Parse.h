// The parser, as the rest of the compiler sees it.
#pragma once

#include "frontend/ast/Context.h"
#include "frontend/syntax/Lexer.h"
#include "support/Diagnostics.h"

#include <optional>

namespace talus::syntax {

/// How many operators, members and `else if`s may be strung together. With `nestingLimit`, it bounds the depth of the
/// tree, and so the stack that its readers need.
inline constexpr unsigned chainLimit = 100'000;

/// Appends the statements of a file to `module`. The tree does not refer to `text`.
///
/// Statements with errors are left out. Gives whether the tree is still worth checking, as it is if they all stood in
/// the bodies of functions: no declaration is then missing, and no error would follow from another.
bool parse(std::string_view path, std::string_view text, ast::Module& module, ast::Context& context,
           Diagnostics& diagnostics);

/// A parse for an editor, which reports nothing and keeps all that it can of half-typed text. In `f(x. `, it supplies
/// the `)` and ignores the dot; for a missing operand it makes an ErrorExpr.
struct Lenience {
  /// A byte offset. If it is set, only the bodies of the functions around it are parsed.
  std::optional<size_t> focus;
  // What the parser found:
  /// They refer to the text. A brace that was supplied has an empty range.
  std::vector<Token> tokens;
  /// Every declaration and parameter, local ones too.
  std::vector<ast::Decl*> declarations;
  /// The innermost call whose parentheses hold the focus, and how many of its commas stand before that.
  const ast::ApplyExpr* call = nullptr;
  unsigned argument = 0;
};
void parse(std::string_view path, std::string_view text, ast::Module& module, ast::Context& context,
           Lenience& lenience);

} // namespace talus::syntax

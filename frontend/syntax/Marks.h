// What the parser knows of a token, and the lexer does not. The formatter lays text out by it.
#pragma once

#include "frontend/syntax/Lexer.h"

namespace talus::syntax {

enum class Role : uint8_t {
  /// Starts a statement, a member or an accessor.
  Item,
  /// The `case` or `default` of a `switch`.
  Case,
  /// The `{` of a closure.
  Closure,
  /// An operator or a `(` that starts an expression or a type.
  Operand,
  /// An operator between two expressions, or the `:` of `?:`.
  Infix,
  /// The rest of a token whose start the parser took by itself, such as the second `>` of `>>`.
  Remainder,
};

struct Mark {
  unsigned line, column;
  Role role;
  /// Of an Infix. A higher one binds more tightly.
  int precedence;
};

/// Parses the tokens of a file, and gives the marks in the order of their places.
std::vector<Mark> findMarks(std::string_view path, std::vector<Token> tokens, Diagnostics& diagnostics);

} // namespace talus::syntax

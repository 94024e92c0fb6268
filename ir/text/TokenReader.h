#pragma once

#include "ir/Module.h"
#include "ir/text/Lexer.h"

namespace talus::text {

/// Walks over tokens, and reads the small phrases that declarations and instructions share.
class TokenReader {
public:
  TokenReader(std::string_view text, std::string_view file, Diagnostics& diagnostics)
      : tokens(tokenize(text, file, diagnostics)), file(file), diagnostics(diagnostics) {}

  const std::vector<Token>& all() const { return tokens; }
  const Token& peek(size_t ahead = 0) const;
  const Token& take();
  Location locationOf(const Token& token) const { return Location::at(file, token.line, token.column); }

  bool at(TokenKind kind) const { return peek().kind == kind; }
  bool at(std::string_view spelling) const { return peek().spelling == spelling; }
  bool accept(std::string_view spelling);
  /// The position of the next token among `words`, if it is one of them.
  std::optional<size_t> acceptOneOf(std::span<const std::string_view> words);
  void expect(std::string_view spelling);
  const Token& expect(TokenKind kind, std::string_view what);
  void skipNewlines();
  void expectLineEnd();

  template <class... Arguments>
  [[noreturn]] void fail(const Token& token, const DiagnosticKind& kind, const Arguments&... arguments) {
    diagnostics.error(locationOf(token), kind, arguments...);
    throw SyntaxError();
  }
  template <class... Arguments>
  void warn(const Token& token, const DiagnosticKind& kind, const Arguments&... arguments) {
    diagnostics.warning(locationOf(token), kind, arguments...);
  }
  [[noreturn]] void failExpecting(std::string_view what);

  int64_t integer(const Token& token);
  double real(const Token& token);
  /// A number that fits an `int` and is not negative.
  unsigned count();
  /// Numbers with commas between them, or none at all.
  Indices indices();
  std::string string() { return expect(TokenKind::String, "a string").content(); }
  std::string wordOrString();
  DerivativeKind derivativeKind();
  Function* function(const Module& module);
  /// `loc …`, if that comes next.
  Location location(std::string_view usualFile);

  Type type();
  /// One type, or several with commas between them.
  std::vector<Type> types();
  /// `(A, B)`, or a single type that is not a tuple.
  std::vector<Type> resultTypes();

  /// Counts one level of nesting while it lives, so that no text overflows the stack.
  class Nesting {
  public:
    explicit Nesting(TokenReader& reader);
    Nesting(const Nesting&) = delete;
    ~Nesting() { --reader.depth; }

  private:
    TokenReader& reader;
  };

private:
  Type namedType();
  Type tupleType();
  Type functionType(FunctionKind kind);
  Type wrappedType(std::string_view wrapper);

  std::vector<Token> tokens;
  size_t position = 0;
  unsigned depth = 0;
  std::string_view file;
  Diagnostics& diagnostics;
};

} // namespace talus::text

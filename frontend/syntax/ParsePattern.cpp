// Patterns.
#include "frontend/syntax/Parser.h"

namespace talus::syntax {
using namespace ast;
namespace {

/// The tokens that can follow a whole pattern.
constexpr std::string_view patternEnds = ", : ) = ? where in";

} // namespace

Parser::Binder Parser::parseBinder() {
  return accept("let") ? Binder::Let : accept("var") ? Binder::Var : Binder::None;
}

std::vector<Pattern*> Parser::parsePatternList(talus::FunctionRef<Pattern*()> parseElement) {
  Nesting nesting(*this);
  std::vector<Pattern*> elements;
  parseList(")", [&] {
    Name label = parseLabel();
    elements.emplace_back(parseElement())->label = label;
  });
  return elements;
}

Pattern* Parser::parseTuplePattern(talus::FunctionRef<Pattern*()> parseElement) {
  auto* tuple = make<TuplePattern>();
  tuple->elements = parsePatternList(parseElement);
  return tuple->elements.size() == 1 ? tuple->elements[0] : tuple;
}

/// A pattern that always matches.
Pattern* Parser::parseBindingPattern(Binder binder) {
  if (at("(")) return parseTuplePattern([&] { return parseBindingPattern(binder); });
  Location location = here();
  if (accept("_")) return context.make<WildcardPattern>(location);
  auto* binding = make<BindingPattern>();
  binding->variable = make<VarDecl>();
  binding->variable->name = expectName("a name");
  binding->variable->isMutable = binder == Binder::Var;
  return binding;
}

Pattern* Parser::parseMatchPattern(Binder binder) {
  if (binder == Binder::None) binder = parseBinder();
  Pattern* pattern = parsePrimaryPattern(binder);
  for (unsigned suffixes = 0; suffixes < nestingLimit && peek().boundLeft && acceptPrefix("?"); ++suffixes) {
    auto* some = context.make<EnumPattern>(pattern->location);
    some->name = library::optionalSome.name;
    some->payload = {pattern};
    pattern = some;
  }
  return pattern;
}

Pattern* Parser::parsePrimaryPattern(Binder binder) {
  if (at("_") || (binder != Binder::None && peek().isName() && !isAny(peek(1), ". ( <")))
    return parseBindingPattern(binder);
  if (at("(") && peek().closer && isAny(tokenAt(peek().closer + 1), patternEnds))
    return parseTuplePattern([&] { return parseMatchPattern(binder); });
  if (atEnumPattern()) return parseEnumPattern(binder);
  auto* pattern = make<ExprPattern>();
  pattern->value = parseExprWithoutAssignment();
  return pattern;
}

/// `.name` or `Type.name`, and then a payload or the pattern's end. `limits.low` and `Int.max` are expressions.
bool Parser::atEnumPattern() const {
  size_t ahead = 0;
  if (peek().isName()) {
    char initial = peek().text[0];
    if ((initial >= 'a' && initial <= 'z') || isAmong(peek().text, "Int Double Float")) return false;
    ++ahead;
  }
  if (!peek(ahead).is(".")) return false;
  while (peek(ahead).is(".")) ahead += 2;
  return peek(ahead).is("(") || isAny(peek(ahead), patternEnds);
}

Pattern* Parser::parseEnumPattern(Binder binder) {
  TypeRepr* qualifier = at(".") ? nullptr : parseNamedType(nullptr);
  for (unsigned parts = 0; accept(".") && peek(1).is(".") && parts < nestingLimit; ++parts)
    qualifier = parseNamedType(qualifier);
  auto* pattern = make<EnumPattern>();
  pattern->qualifier = qualifier;
  if (!peek().isName() && peek().kind != TokenKind::Keyword) expected("the name of a case");
  pattern->name = take();
  if (at("(")) pattern->payload = parsePatternList([&] { return parseMatchPattern(binder); });
  return pattern;
}

} // namespace talus::syntax

// Expressions, other than closures.
#include "frontend/syntax/Parser.h"

namespace talus::syntax {
using namespace ast;
namespace {

TALUS_DIAGNOSTIC(UnknownInfixOperator, "there is no operator '{}', and Talus does not support new operators{}");
TALUS_DIAGNOSTIC(LopsidedOperator, "'{}' needs spaces on both sides, or on neither");
TALUS_DIAGNOSTIC(DetachedPrefixOperator, "no space may stand between the prefix '{}' and its operand");
TALUS_DIAGNOSTIC(ChainedOperators, "'{}' cannot follow '{}' without parentheses{}");
TALUS_DIAGNOSTIC(InterpolationTakesOneValue, "an interpolation holds one value, as in \"\\(x.formatted(digits: 3))\"");

enum Precedence : uint8_t {
  NotAnOperator,
  Assignment,
  Conditional,
  Disjunction,
  Conjunction,
  Comparison,
  Coalescing,
  Casting,
  RangeFormation,
  Addition,
  Multiplication,
  Shift,
};

constexpr std::pair<std::string_view, Precedence> infixOperators[] = {
    {"* / % & &*", Multiplication},
    {"+ - | ^ &+ &-", Addition},
    {"= += -= *= /= %= &= |= ^= <<= >>= &+= &-= &*=", Assignment},
    {"< <= > >= == != ~=", Comparison},
    {"..< ...", RangeFormation},
    {"&&", Conjunction},
    {"||", Disjunction},
    {"?", Conditional},
    {"??", Coalescing},
    {"<< >> &<< &>>", Shift},
};
constexpr std::string_view prefixOperators = "- + ! ~ ..< ...";

Precedence precedenceOf(std::string_view spelling) {
  for (auto [spellings, precedence] : infixOperators)
    if (isAmong(spelling, spellings)) return precedence;
  return NotAnOperator;
}

bool groupsFromTheRight(int precedence) { return precedence == Assignment || precedence == Coalescing; }
bool mayChain(int precedence) {
  return precedence != Comparison && precedence != RangeFormation && precedence != Shift;
}

std::string_view adviceFor(std::string_view unknownOperator) {
  if (unknownOperator == "++") return "; write '+= 1'";
  if (unknownOperator == "--") return "; write '-= 1'";
  if (unknownOperator == "**") return "; write 'pow(x, y)'";
  if (unknownOperator == "..") return "; a range is 'a..<b' or 'a...b'";
  if (unknownOperator.ends_with('-')) return "; put a space before the '-'";
  return "";
}

} // namespace

bool Parser::isKnownOperator(std::string_view spelling) {
  return spelling != "=" && spelling != "?" &&
         (precedenceOf(spelling) != NotAnOperator || isAmong(spelling, prefixOperators));
}

Expr* Parser::parseExpr() { return parseOperators(Assignment); }

Expr* Parser::parseExprBeforeBlock() {
  Setting beforeBlock(blockFollows, true);
  return parseExpr();
}

Expr* Parser::parseExprWithoutAssignment() { return parseOperators(Conditional); }

Expr* Parser::parseOperators(int weakest) {
  Nesting nesting(*this);
  Expr* left = parsePrefix();
  const Token* previous = nullptr;
  while (peek().isOperator() || atOnSameLine("as")) {
    const Token& token = peek();
    if (token.startsLine && token.isOperator() && !token.isInfix()) break;
    // The `?` of the pattern `true?`.
    if (token.is("?") && token.boundLeft && isAny(peek(1), ": , ) = where in")) break;
    Precedence precedence = token.is("as") ? Casting : precedenceOf(token.text);
    if (precedence == NotAnOperator) fail(here(), UnknownInfixOperator, token.text, adviceFor(token.text));
    if (precedence < weakest) break;
    if (previous && !mayChain(precedence) && precedenceOf(previous->text) == precedence)
      fail(here(), ChainedOperators, token.text, previous->text,
           precedence == Comparison ? "; join two comparisons with '&&'" : "");
    previous = &token;
    left = parseInfix(left, precedence);
    nesting.addLink();
  }
  return left;
}

Expr* Parser::parseInfix(Expr* left, int precedence) {
  if (precedence == Casting) return parseCast(left);
  if (precedence == Conditional) return parseTernary(left);
  Location location = here();
  if (at("...") && peek().boundLeft && !peek().boundRight) {
    auto* range = make<UnaryExpr>();
    range->name = take();
    range->operand = left;
    range->isPostfix = true;
    return range;
  }
  mark(Role::Infix, precedence);
  bool endsExpression = isAny(peek(1), ") ] } , ;");
  if (!peek().isInfix() && precedence != Assignment && !endsExpression && !lenience)
    fail(location, LopsidedOperator, peek().text);
  Name name = take();
  Expr* right = parseOperators(groupsFromTheRight(precedence) ? precedence : precedence + 1);
  if (name == "=") {
    auto* assignment = context.make<AssignExpr>(location);
    assignment->target = left;
    assignment->value = right;
    return assignment;
  }
  auto* binary = context.make<BinaryExpr>(location);
  binary->name = name;
  binary->left = left;
  binary->right = right;
  return binary;
}

Expr* Parser::parseTernary(Expr* condition) {
  mark(Role::Infix, Conditional);
  auto* ternary = make<TernaryExpr>();
  take();
  ternary->condition = condition;
  ternary->whenTrue = parseExpr();
  mark(Role::Infix, Conditional);
  expect(":", "after '? …'");
  ternary->whenFalse = parseOperators(Conditional);
  return ternary;
}

Expr* Parser::parseCast(Expr* operand) {
  auto* cast = make<CastExpr>();
  take();
  if (at("?") || at("!")) unsupported("casts with 'as?' and 'as!'", "convert with an initializer, as in 'Double(n)'");
  cast->operand = operand;
  cast->target = parseType();
  return cast;
}

Expr* Parser::parsePrefix() {
  if (!peek().isOperator()) return parsePostfix();
  mark(Role::Operand);
  if (isAny(peek(1), ", ) ]") && isKnownOperator(peek().text)) return parseName();
  if (at("&")) {
    auto* inout = make<InOutExpr>();
    take();
    inout->place = parsePostfix();
    return inout;
  }
  if (at("++") || at("--")) fail(here(), UnknownInfixOperator, peek().text, adviceFor(peek().text));
  if (!isAny(peek(), prefixOperators)) return missingExpr();
  if (!peek().boundRight) fail(here(), DetachedPrefixOperator, peek().text);
  auto* unary = make<UnaryExpr>();
  unary->name = take();
  Nesting nesting(*this);
  unary->operand = unary->name.starts_with('.') ? parseOperators(Addition) : parsePrefix();
  return unary;
}

Expr* Parser::parsePostfix() {
  Expr* expr = parsePrimary();
  return expr->is<StatementExpr>() ? expr : parseSuffixes(expr);
}

Expr* Parser::parseSuffixes(Expr* base) {
  Expr* expr = base;
  unsigned primaryHeight = height;
  Nesting nesting(*this);
  height = primaryHeight;
  while (Expr* extended = parseSuffix(expr)) {
    expr = extended;
    nesting.addLink();
  }
  return expr;
}

/// Gives null if no suffix follows.
Expr* Parser::parseSuffix(Expr* base) {
  if (at(".")) return parseMember(base);
  bool isCallable = base->is<NameExpr>() || base->is<MemberExpr>() || base->is<TypeNameExpr>();
  if (atOnSameLine("(") || (isCallable && atTrailingClosure())) return parseApply(base);
  if (atOnSameLine("[")) {
    auto* subscript = make<SubscriptExpr>();
    subscript->base = base;
    subscript->arguments = parseArguments("]");
    return subscript;
  }
  if (at("!") && peek().boundLeft) {
    auto* force = make<ForceExpr>();
    take();
    force->operand = base;
    return force;
  }
  if (at("?") && peek().boundLeft && peek().boundRight && isAny(peek(1), ". ( [")) {
    auto* chain = make<ChainExpr>();
    chain->optional = base;
    chain->payload = make<VariableExpr>();
    take();
    chain->rest = parseSuffixes(chain->payload);
    return chain;
  }
  return nullptr;
}

Expr* Parser::parseApply(Expr* callee) {
  auto* apply = context.make<ApplyExpr>(callee->location);
  apply->callee = callee;
  if (size_t opening = position; at("(")) {
    apply->arguments = parseArguments(")");
    if (lenience && lenience->focus && !lenience->call) noteCallAroundFocus(*apply, opening);
  }
  if (!atTrailingClosure()) return apply;
  apply->arguments.push_back({.value = parseClosure(), .isTrailing = true});
  while (peek().isName() && peek(1).is(":") && peek(2).is("{")) {
    Location location = here();
    Name label = parseLabel();
    apply->arguments.push_back(
        {.label = label, .value = parseClosure(), .isTrailing = true, .labelLocation = location});
  }
  return apply;
}

/// The arguments, from the parenthesis at `opening`, have just been parsed.
void Parser::noteCallAroundFocus(const ApplyExpr& apply, size_t opening) {
  size_t focus = *lenience->focus;
  bool isClosed = tokens[opening].closer == position - 1;
  if (focus < tokens[opening].end || focus > tokens[position - isClosed].start) return;
  lenience->call = &apply;
  for (size_t index = opening + 1; index < position && tokens[index].start < focus; ++index) {
    lenience->argument += tokens[index].is(",");
    index = std::max<size_t>(index, tokens[index].closer);
  }
}

Expr* Parser::parsePrimary() {
  switch (peek().kind) {
  case TokenKind::Identifier:
    if (peek().text == "await" && peek(1).isName() && !peek(1).startsLine)
      unsupported("concurrency ('async', 'await')");
    if (peek().text.starts_with('$')) declareImplicitParameter();
    return parseName();
  case TokenKind::Integer:
  case TokenKind::Floating: {
    auto* number = make<NumberExpr>();
    number->isFloating = peek().kind == TokenKind::Floating;
    number->text = take();
    return number;
  }
  case TokenKind::OpenQuote: return parseString();
  case TokenKind::Keyword: return parseKeywordExpr();
  case TokenKind::Punctuation:
    if (at("(")) return parseParenthesized();
    if (at("[")) return parseArray();
    if (at("{")) return parseClosure();
    if (at(".")) return parseMember(nullptr);
    break;
  case TokenKind::Operator:
  case TokenKind::Text:
  case TokenKind::CloseQuote:
  case TokenKind::Error:
  case TokenKind::End: break;
  }
  return missingExpr();
}

Expr* Parser::parseKeywordExpr() {
  Location location = here();
  if (accept("nil")) return context.make<NilExpr>(location);
  if (accept("_")) return context.make<DiscardExpr>(location);
  if (at("true") || at("false")) {
    auto* truth = make<BoolExpr>();
    truth->value = take() == "true";
    return truth;
  }
  if (inAttribute && (at("init") || at("subscript"))) return parseName();
  if (!at("if") && !at("switch")) return missingExpr();
  auto* expr = make<StatementExpr>();
  expr->statement = at("if") ? parseIf() : parseSwitch();
  return expr;
}

Expr* Parser::parseName() {
  auto* name = make<NameExpr>();
  name->name = take();
  if (atGenericArguments()) name->genericArguments = parseGenericArguments();
  name->labels = parseCompoundLabels();
  return name;
}

Expr* Parser::parseMember(Expr* base) {
  take();
  auto* member = make<MemberExpr>();
  member->base = base;
  TokenKind kind = peek().kind;
  bool isName = kind == TokenKind::Identifier || kind == TokenKind::Keyword || kind == TokenKind::Integer;
  if ((!isName && !(inAttribute && kind == TokenKind::Operator)) || !peek().boundLeft) {
    missing(base && base->is<NumberExpr>() ? "a digit after the decimal point" : "the name of a member after '.'");
    return member;
  }
  if (peek().isWord("self")) unsupported("types as values ('.self')", "use a generic parameter");
  member->name = take();
  if (atGenericArguments()) member->genericArguments = parseGenericArguments();
  member->labels = parseCompoundLabels();
  return member;
}

/// The `(_:at:)` of `f(_:at:)`.
std::vector<Name> Parser::parseCompoundLabels() {
  std::vector<Name> labels;
  if (!atOnSameLine("(")) return labels;
  size_t ahead = 1;
  while ((peek(ahead).isName() || peek(ahead).kind == TokenKind::Keyword) && peek(ahead + 1).is(":")) ahead += 2;
  if (ahead == 1 || !peek(ahead).is(")")) return labels;
  take();
  while (!accept(")")) labels.push_back(parseLabel());
  return labels;
}

/// Gives the `label` of `label:`, and empty text for `_:` or if there is none.
Name Parser::parseLabel() {
  if ((!peek().isName() && peek().kind != TokenKind::Keyword) || !peek(1).is(":")) return {};
  Name label = take();
  take();
  return label == "_" ? Name() : label;
}

std::vector<Argument> Parser::parseArguments(std::string_view closer) {
  std::vector<Argument> arguments;
  parseList(closer, [&] {
    Location location = lenience && peek(1).is(":") ? here() : Location();
    Name label = parseLabel();
    arguments.push_back({.label = label, .value = parseExpr(), .labelLocation = location});
    if (inAttribute && at("where")) unsupported("'where' in an attribute", "constrain the declaration itself");
  });
  return arguments;
}

Expr* Parser::parseParenthesized() {
  auto* tuple = make<TupleExpr>();
  tuple->elements = parseArguments(")");
  return tuple->elements.size() == 1 ? tuple->elements[0].value : tuple;
}

Expr* Parser::parseArray() {
  // No array literal can be called, so `[…](` starts with a type.
  const Token& after = tokenAt(peek().closer + 1);
  if (peek().closer && after.is("(") && after.boundLeft) {
    auto* type = make<TypeNameExpr>();
    type->written = parseType();
    return type;
  }
  auto* array = make<ArrayExpr>();
  parseList("]", [&] {
    if (!at(":")) array->elements.push_back(parseExpr());
    if (at(":")) unsupported("dictionaries ('Dictionary')", "use an array of tuples");
  });
  return array;
}

Expr* Parser::parseString() {
  auto* joined = make<InterpolationExpr>();
  auto* text = make<StringExpr>();
  take();
  bool isInterpolated = false;
  while (peek().kind != TokenKind::CloseQuote) {
    if (peek().kind == TokenKind::Text) {
      text = context.make<StringExpr>(joined->location);
      text->value = take();
      joined->parts.push_back(text);
      continue;
    }
    Location location = here();
    if (!at("(")) expected("the end of the string");
    std::vector<Argument> values = parseArguments(")");
    if (values.size() != 1 || !values[0].label.empty()) fail(location, InterpolationTakesOneValue);
    joined->parts.push_back(values[0].value);
    isInterpolated = true;
  }
  take();
  return isInterpolated ? static_cast<Expr*>(joined) : text;
}

} // namespace talus::syntax

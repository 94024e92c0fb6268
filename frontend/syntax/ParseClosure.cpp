// Closures.
#include "frontend/syntax/Parser.h"

#include <charconv>

namespace talus::syntax {
using namespace ast;
namespace {

TALUS_DIAGNOSTIC(DollarOutsideClosure, "'{}' stands only in a closure that does not name its parameters");
TALUS_DIAGNOSTIC(MalformedDollarName, "'{}' is not a name; '$' starts only the closure parameters '$0' to '${}'");

constexpr unsigned lastImplicitParameter = 255;

} // namespace

/// In a statement's header, a `{` may open a closure or the statement's block. It is a closure only if the header goes
/// on after the matching `}`, on the same line, as in `for x in a.map { … } {`.
bool Parser::atTrailingClosure() const {
  if (!at("{")) return false;
  if (peek(1).isWord("didSet") || peek(1).isWord("willSet")) return false;
  if (!blockFollows) return true;
  if (!peek().closer || peek().startsLine) return false;
  const Token& after = tokenAt(peek().closer + 1);
  if (elseFollows && after.is("else")) return true;
  return !after.startsLine && (after.isOperator() || isAny(after, "{ where . , ["));
}

bool Parser::atClosureSignature() const {
  size_t index = position;
  if (at("[") && peek().closer) index = peek().closer + 1;
  if (tokenAt(index).is("(") && tokenAt(index).closer) {
    index = tokenAt(index).closer + 1;
  } else {
    while ((tokenAt(index).isName() || tokenAt(index).is("_")) && tokenAt(index + 1).is(",")) index += 2;
    if (tokenAt(index).isName() || tokenAt(index).is("_")) ++index;
  }
  return isAny(tokenAt(index), "in -> throws");
}

Expr* Parser::parseClosure() {
  mark(Role::Closure);
  auto* expr = make<ClosureExpr>();
  FuncDecl* function = expr->function = make<FuncDecl>();
  function->role = FuncRole::Closure;
  BlockStmt* body = function->body = make<BlockStmt>();
  Setting innermost(closure, expr);
  body->end = parseBraces("to start the closure", [&] {
    if (at("@") && !peek(1).isWord("checkpoint") && !peek().startsLine)
      unsupported("attributes in a closure", "give the variable or parameter that holds it a '@differentiable' type");
    expr->hasImplicitParameters = !atClosureSignature();
    if (!expr->hasImplicitParameters) parseClosureSignature(*function);
    parseStatements("}", body->statements);
  });
  return expr;
}

void Parser::parseClosureSignature(FuncDecl& function) {
  if (at("[")) unsupported("capture lists", "a closure takes the values that it reads as they are when it is made");
  auto parseParameter = [&](bool mayHaveType) {
    if (at("(")) unsupported("patterns as closure parameters", "take the tuple, and split it with 'let'");
    if (at("_") && peek(1).isName()) take();
    VarDecl* parameter = function.parameters.emplace_back(make<VarDecl>());
    parameter->name = at("_") ? take() : expectName("the name of a parameter");
    if (mayHaveType && accept(":")) parseParameterType(*parameter);
  };
  if (at("(")) {
    parseList(")", [&] { parseParameter(true); });
  } else {
    do parseParameter(false);
    while (accept(","));
  }
  function.resultAnnotation = parseResultType();
  expect("in", "after the closure's parameters");
}

/// Gives the innermost closure its parameters up to the `$n` at hand.
void Parser::declareImplicitParameter() {
  std::string_view name = peek().text;
  unsigned index = 0;
  auto [end, error] = std::from_chars(name.data() + 1, name.data() + name.size(), index);
  if (error != std::errc() || end != name.data() + name.size() || index > lastImplicitParameter)
    fail(here(), MalformedDollarName, name, lastImplicitParameter);
  if (!closure || !closure->hasImplicitParameters) fail(here(), DollarOutsideClosure, name);
  std::vector<VarDecl*>& parameters = closure->function->parameters;
  while (parameters.size() <= index) {
    auto* parameter = context.make<VarDecl>(closure->location);
    parameter->name = intern(format("${}", parameters.size()));
    parameters.push_back(parameter);
  }
}

} // namespace talus::syntax

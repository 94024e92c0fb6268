// Statements.
#include "frontend/ast/Queries.h"
#include "frontend/syntax/Parser.h"

namespace talus::syntax {
using namespace ast;
namespace {

TALUS_DIAGNOSTIC(MalformedCheckpoint, "write '@checkpoint(slots: n)', before a 'for', 'while' or 'repeat' loop");
TALUS_DIAGNOSTIC(EmptySwitchCase,
                 "a case needs a statement; write 'break' to do nothing, or list patterns with commas");
TALUS_DIAGNOSTIC(CaseOutsideSwitch, "'{}' stands only in a 'switch'{}");
TALUS_DIAGNOSTIC(ElseWithoutIf, "this 'else' follows no 'if'");

} // namespace

void Parser::parseStatements(std::string_view closers, std::vector<Stmt*>& statements) {
  parseLines(closers, [&] {
    bool isCheckpoint = at("@") && peek(1).isWord("checkpoint");
    if (!isCheckpoint && (at("@") || atDeclaration()))
      parseDeclarationStatement(statements);
    else
      statements.push_back(parseStatement());
  });
}

BlockStmt* Parser::parseBlock(std::string_view purpose) {
  auto* block = make<BlockStmt>();
  block->end = parseBraces(purpose, [&] { parseStatements("}", block->statements); });
  return block;
}

Stmt* Parser::parseStatement() {
  if (!peek().isName() || !peek(1).is(":") || !isAny(peek(2), "for while repeat if switch do @"))
    return parseUnlabelledStatement();
  Name label = parseLabel();
  Stmt* statement = parseUnlabelledStatement();
  statement->label = label;
  return statement;
}

Stmt* Parser::parseUnlabelledStatement() {
  if (at("@")) return parseCheckpointedLoop();
  if (at("if")) return parseIf();
  if (at("guard")) return parseGuard();
  if (at("switch")) return parseSwitch();
  if (at("while")) return parseWhile();
  if (at("repeat")) return parseRepeat();
  if (at("for")) return parseFor();
  if (at("break")) return parseJump(make<BreakStmt>());
  if (at("continue")) return parseJump(make<ContinueStmt>());
  if (at("return")) return parseReturn();
  if (accept("do")) {
    BlockStmt* block = parseBlock("after 'do'");
    if (atOnSameLine("while")) unsupported("'do … while'", "write 'repeat … while'");
    return block;
  }
  if (at("case") || at("default")) fail(here(), CaseOutsideSwitch, peek().text, at("case") ? " or an 'enum'" : "");
  if (at("else")) fail(here(), ElseWithoutIf);
  if (peek().kind == TokenKind::Error) throw SyntaxError();
  auto* statement = make<ExprStmt>();
  statement->value = parseExpr();
  return statement;
}

Stmt* Parser::parseCheckpointedLoop() {
  Nesting nesting(*this);
  Attribute attribute = parseAttribute();
  if (attribute.name != "checkpoint" || attribute.arguments.size() != 1 || attribute.arguments[0].label != "slots" ||
      !(isAny(peek(), "for while repeat") || peek(1).is(":")))
    fail(attribute.location, MalformedCheckpoint);
  Stmt* loop = parseStatement();
  if (!isLoop(*loop)) fail(attribute.location, MalformedCheckpoint);
  static_cast<LoopStmt*>(loop)->checkpointSlots = attribute.arguments[0].value;
  return loop;
}

Condition Parser::parseCondition() {
  Condition condition;
  if (accept("case")) {
    condition.pattern = parseMatchPattern(Binder::None);
    expect("=", "after the pattern");
  } else if (Binder binder = parseBinder(); binder != Binder::None) {
    condition.unwraps = true;
    condition.pattern = parseBindingPattern(binder);
    condition.annotation = parseAnnotation();
    if (auto* binding = condition.pattern->as<BindingPattern>(); binding && !at("=")) {
      auto* sameName = context.make<NameExpr>(binding->location);
      sameName->name = binding->variable->name;
      condition.value = sameName;
      return condition;
    }
    expect("=", "after the pattern");
  } else if (at("{") && !tokenAt(peek().closer + 1).is("(")) {
    condition.value = missingExpr("a condition");
    return condition;
  }
  condition.value = parseExprBeforeBlock();
  return condition;
}

std::vector<Condition> Parser::parseConditions(bool isGuard) {
  Setting beforeElse(elseFollows, isGuard);
  std::vector<Condition> conditions;
  do conditions.push_back(parseCondition());
  while (accept(","));
  return conditions;
}

Stmt* Parser::parseIf() {
  Nesting nesting(*this);
  auto* first = make<IfStmt>();
  for (IfStmt* last = first;;) {
    take();
    last->conditions = parseConditions();
    last->body = parseBlock("after the condition");
    if (!accept("else")) return first;
    if (!at("if")) {
      last->otherwise = parseBlock("or 'if' after 'else'");
      return first;
    }
    nesting.addLink();
    auto* next = make<IfStmt>();
    last->otherwise = next;
    last = next;
  }
}

Stmt* Parser::parseGuard() {
  auto* guard = make<GuardStmt>();
  take();
  guard->conditions = parseConditions(/*isGuard=*/true);
  expect("else", "after the condition of 'guard'");
  guard->otherwise = parseBlock("after 'else'");
  return guard;
}

Stmt* Parser::parseSwitch() {
  auto* statement = make<SwitchStmt>();
  take();
  statement->subject = parseExprBeforeBlock();
  parseBraces("after the subject of 'switch'", [&] {
    while (!at("}") && !atEnd()) statement->cases.push_back(parseSwitchCase());
  });
  return statement;
}

SwitchCase Parser::parseSwitchCase() {
  mark(Role::Case);
  SwitchCase result;
  Location location = here();
  if (accept("default")) {
    result.labels.push_back({.pattern = context.make<WildcardPattern>(location)});
  } else {
    expect("case", "or 'default'");
    do {
      Pattern* pattern = parseMatchPattern(Binder::None);
      result.labels.push_back({.pattern = pattern, .guard = accept("where") ? parseExpr() : nullptr});
    } while (accept(","));
  }
  expect(":", "after the case");
  constexpr std::string_view closers = "case default }";
  if (isAny(peek(), closers) && !lenience) fail(location, EmptySwitchCase);
  result.body = make<BlockStmt>();
  parseStatements(closers, result.body->statements);
  result.body->end = here();
  return result;
}

Stmt* Parser::parseWhile() {
  auto* loop = make<WhileStmt>();
  take();
  loop->conditions = parseConditions();
  loop->body = parseBlock("after the condition");
  return loop;
}

Stmt* Parser::parseRepeat() {
  auto* loop = make<RepeatStmt>();
  take();
  loop->body = parseBlock("after 'repeat'");
  expect("while", "after the body of 'repeat'");
  loop->condition = parseExpr();
  return loop;
}

Stmt* Parser::parseFor() {
  auto* loop = make<ForStmt>();
  take();
  if (peek(at("(") ? 2 : 1).is("=") || peek(at("(") ? 3 : 2).is("="))
    unsupported("C-style 'for' loops", "write 'for i in 0..<n'");
  if (accept("case"))
    loop->pattern = parseMatchPattern(Binder::None);
  else
    loop->pattern = parseBindingPattern(parseBinder());
  loop->annotation = parseAnnotation();
  expect("in", "after the loop's variable");
  loop->sequence = parseExprBeforeBlock();
  if (accept("where")) loop->guard = parseExprBeforeBlock();
  loop->body = parseBlock("to start the loop's body");
  return loop;
}

Stmt* Parser::parseJump(JumpStmt* jump) {
  take();
  if (peek().isName() && !peek().startsLine) jump->targetLabel = take();
  return jump;
}

bool Parser::atStatementKeyword() const {
  return isAny(peek(), "if guard switch while repeat for break continue return do @") || atDeclaration();
}

Stmt* Parser::parseReturn() {
  auto* statement = make<ReturnStmt>();
  take();
  bool isBare = atEnd() || isAny(peek(), "} ; case default") || (peek().startsLine && atStatementKeyword());
  if (!isBare) statement->value = parseExpr();
  return statement;
}

} // namespace talus::syntax

// The parser's tokens, errors, recovery and limits.
#include "frontend/syntax/Parser.h"

#include <algorithm>

namespace talus::syntax {
namespace {

TALUS_DIAGNOSTIC(ExpectedSyntax, "expected {}, but found {}");
TALUS_DIAGNOSTIC(KeywordAsName, "'{}' is a keyword; to use it as a name, write `{}`");
TALUS_DIAGNOSTIC(OutsideSubset, "Talus does not support {}{}");
TALUS_DIAGNOSTIC(UnclosedBracket, "this '{}' is never closed with '{}'");
TALUS_DIAGNOSTIC(UnopenedBracket, "this '{}' closes nothing");
TALUS_DIAGNOSTIC(NestsTooDeeply, "the code nests more than {} levels deep here; give its inner parts names");
TALUS_DIAGNOSTIC(ChainTooLong, "more than {} operations are strung together here; split them into several statements");

struct Omission {
  std::string_view keywords, feature, advice;
};

constexpr std::string_view errorAdvice = "return an optional or an enum, or stop with 'fatalError'";
constexpr Omission omissions[] = {
    {"class super deinit", "classes", "use a struct"},
    {"throws rethrows throw try catch", "error handling ('throws', 'throw', 'try' and 'catch')", errorAdvice},
    {"operator precedencegroup", "declaring a new operator", "overload a built-in one, or write a function"},
    {"defer", "'defer'", ""},
    {"fallthrough", "'fallthrough'", "list several patterns in one 'case'"},
    {"is", "type tests with 'is'", ""},
    {"#", "macros, raw strings and other '#' directives", "a comment starts with '//'"},
    {"\\", "key paths", "write a closure, as in '{ $0.name }'"},
};

std::string describe(const Token& token) {
  if (token.kind == TokenKind::End) return "the end of the file";
  if (token.kind == TokenKind::OpenQuote) return "a string";
  return format("'{}'", token.text);
}

} // namespace

bool parse(std::string_view path, std::string_view text, ast::Module& module, ast::Context& context,
           Diagnostics& diagnostics) {
  unsigned earlierErrors = diagnostics.errorCount();
  bool isWorthChecking = Parser(path, text, context, diagnostics).parseFile(module);
  module.isDamaged |= diagnostics.errorCount() != earlierErrors;
  return isWorthChecking;
}

void parse(std::string_view path, std::string_view text, ast::Module& module, ast::Context& context,
           Lenience& lenience) {
  Diagnostics ignored;
  Parser(path, text, context, ignored, &lenience).parseFile(module);
  module.isDamaged |= ignored.hasErrors();
}

std::vector<Mark> findMarks(std::string_view path, std::vector<Token> tokens, Diagnostics& diagnostics) {
  std::vector<Mark> marks;
  ast::Context context;
  ast::Module module;
  Parser parser(path, std::move(tokens), context, diagnostics);
  parser.marks = &marks;
  parser.parseFile(module);
  return marks;
}

bool Parser::parseFile(ast::Module& module) {
  keepsComments = !text.empty() && (lenience || !module.isInterface);
  if (lenience) closeBraces(tokens);
  int openBraces = 0;
  for (const Token& token : tokens) openBraces += token.is("{") - token.is("}");
  bracesBalance = openBraces == 0;
  try {
    parseStatements("", module.statements);
  } catch (const Abandoned&) {
    module.statements.clear();
    ++skippedItems;
  }
  if (lenience) lenience->tokens = std::move(tokens);
  return skippedItems == 0;
}

Parser::Nesting::Nesting(Parser& parser) : parser(parser), outerHeight(std::exchange(parser.height, 0)) {
  if (++parser.depth <= nestingLimit) return;
  parser.diagnostics.error(parser.here(), NestsTooDeeply, nestingLimit);
  throw Abandoned();
}

Parser::Nesting::~Nesting() {
  --parser.depth;
  parser.height = std::max(outerHeight, parser.height);
}

void Parser::Nesting::addLink() {
  if (++parser.height <= chainLimit) return;
  parser.diagnostics.error(parser.here(), ChainTooLong, chainLimit);
  throw Abandoned();
}

ast::Name Parser::take() {
  ast::Name text = intern(peek().text);
  if (!atEnd()) ++position;
  return text;
}

bool Parser::accept(std::string_view spelling) {
  if (!at(spelling)) return false;
  ++position;
  return true;
}

bool Parser::acceptWord(std::string_view word) {
  if (!peek().isWord(word)) return false;
  ++position;
  return true;
}

bool Parser::acceptPrefix(std::string_view prefix) {
  if (accept(prefix)) return true;
  Token& token = tokens[position];
  if (!token.isOperator() || !token.text.starts_with(prefix)) return false;
  token.text.remove_prefix(prefix.size());
  token.column += prefix.size();
  token.startsLine = false;
  token.boundLeft = true;
  mark(Role::Remainder);
  return true;
}

void Parser::expect(std::string_view spelling, std::string_view purpose) {
  if (!accept(spelling)) missing(format("'{}' {}", spelling, purpose));
}

ast::Name Parser::expectName(std::string_view what) {
  if (peek().kind == TokenKind::Keyword && !peek().startsLine && !at("_"))
    fail(here(), KeywordAsName, peek().text, peek().text);
  if (!peek().isName() || peek().text.starts_with('$')) expected(what);
  return take();
}

void Parser::report(Location location, const DiagnosticKind& kind, std::string message) {
  if (peek().kind == TokenKind::Error || location.line() == lastErrorLine) return;
  lastErrorLine = location.line();
  diagnostics.add({Severity::Error, location, kind.name, std::move(message)});
}

void Parser::expected(std::string_view what) {
  rejectUnsupportedKeyword();
  if (!peek().startsLine || position == 0) fail(here(), ExpectedSyntax, what, describe(peek()));
  // What is missing belongs at the end of the line before.
  const Token& last = tokens[position - 1];
  if (last.kind == TokenKind::Error) throw SyntaxError();
  fail(Location::at(path, last.line, last.column + last.text.size()), ExpectedSyntax, what, describe(peek()));
}

void Parser::missing(std::string_view what) {
  if (!lenience) expected(what);
  if (!diagnostics.hasErrors()) diagnostics.error(here(), ExpectedSyntax, what, describe(peek()));
}

ast::Expr* Parser::missingExpr(std::string_view what) {
  missing(what);
  return make<ast::ErrorExpr>();
}

void Parser::unsupported(std::string_view feature, std::string_view advice) {
  fail(here(), OutsideSubset, feature, advice.empty() ? "" : format("; {}", advice));
}

void Parser::rejectUnsupportedKeyword() {
  if (at("#") && peek(1).isWord("expect"))
    unsupported("macros", "write 'expect(…)', with no '#', after 'import Testing'");
  for (const Omission& omission : omissions)
    if (isAny(peek(), omission.keywords)) unsupported(omission.feature, omission.advice);
}

void Parser::parseList(std::string_view closer, FunctionRef<void()> parseItem) {
  Setting inBrackets(blockFollows, false);
  size_t closing = peek().closer;
  take();
  while (!accept(closer)) {
    parseItem();
    if (at(closer) || accept(",")) continue;
    missing(format("',' or '{}'", closer));
    if (closing > position) position = closing + 1;
    return;
  }
}

void Parser::parseLines(std::string_view closers, FunctionRef<void()> parseItem) {
  auto atCloser = [&] { return atEnd() || isAny(peek(), closers); };
  while (!atCloser()) {
    if (accept(";")) continue;
    mark(Role::Item);
    size_t start = position;
    try {
      if (isAny(peek(), ") ] }")) fail(here(), UnopenedBracket, peek().text);
      parseItem();
      if (position == start) throw SyntaxError();
      if (peek().startsLine || at(";") || atCloser()) continue;
      if (isAny(peek(), ") ] }")) fail(here(), UnopenedBracket, peek().text);
      expected("a new line or ';' after the statement");
    } catch (const SyntaxError&) {
      if (!bracesBalance && !lenience) throw Abandoned();
      ++skippedItems;
      skipItem(start);
    }
  }
}

/// After an error in the statement or member at `start`, skips to the next: the first later line, outside the item's
/// brackets, that is indented no more than the item.
void Parser::skipItem(size_t start) {
  size_t failure = position;
  auto resumes = [&] {
    const Token& token = peek();
    if (token.is("}")) return true;
    bool continuesItem = token.isOperator() || isAny(token, "else catch . , { ) ]");
    return position >= failure && token.startsLine && token.column <= tokens[start].column && !continuesItem;
  };
  position = start;
  do {
    // All that follows an unclosed brace is inside it.
    if (at("{") && !peek().closer)
      position = tokens.size() - 1;
    else
      position = std::max<size_t>(position, peek().closer) + 1;
  } while (!atEnd() && !resumes());
}

Location Parser::parseBraces(std::string_view purpose, FunctionRef<void()> parseContents) {
  Nesting nesting(*this);
  Setting inBraces(blockFollows, false);
  Location opening = here();
  unsigned earlierErrors = diagnostics.errorCount();
  if (!at("{")) {
    missing(format("'{' {}", purpose));
    while (!peek().startsLine && !isAny(peek(), "{ } ) ] ;")) position = std::max<size_t>(position, peek().closer) + 1;
  }
  if (!accept("{")) return here();
  parseContents();
  Location closing = here();
  if (accept("}")) return closing;
  if (!atEnd()) expected("'}'");
  if (diagnostics.errorCount() != earlierErrors || tokens[position - 1].kind == TokenKind::Error) throw SyntaxError();
  fail(opening, UnclosedBracket, "{", "}");
}

} // namespace talus::syntax

#include "ir/text/TokenReader.h"

#include "ir/UsedNominals.h"
#include "ir/text/Syntax.h"

#include <algorithm>
#include <charconv>

namespace talus::text {
namespace {

TALUS_DIAGNOSTIC(TilExpected, "expected {}, but found {}");
TALUS_DIAGNOSTIC(TilBadNumber, "'{}' is not {}");
TALUS_DIAGNOSTIC(TilUnknownFunction, "no function is named '{}'");
TALUS_DIAGNOSTIC(TilTooDeep, "this nests more than {} deep");
TALUS_DIAGNOSTIC(TilConcreteTangent, "'Tangent' takes a generic parameter or a generic nominal type, not '{}'");

constexpr unsigned maxDepth = 1000;

template <class Number> std::optional<Number> parsed(std::string_view text) {
  Number number{};
  auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string described(const Token& token) {
  if (token.kind == TokenKind::Newline) return "the end of the line";
  return token.kind == TokenKind::End ? "the end of the file" : format("'{}'", token.spelling);
}

} // namespace

TokenReader::Nesting::Nesting(TokenReader& reader) : reader(reader) {
  if (++reader.depth > maxDepth) reader.fail(reader.peek(), TilTooDeep, maxDepth);
}

const Token& TokenReader::peek(size_t ahead) const { return tokens[std::min(position + ahead, tokens.size() - 1)]; }

const Token& TokenReader::take() {
  const Token& token = peek();
  ++position;
  return token;
}

bool TokenReader::accept(std::string_view spelling) {
  if (!at(spelling)) return false;
  ++position;
  return true;
}

std::optional<size_t> TokenReader::acceptOneOf(std::span<const std::string_view> words) {
  for (size_t i = 0; i < words.size(); ++i)
    if (accept(words[i])) return i;
  return std::nullopt;
}

void TokenReader::expect(std::string_view spelling) {
  if (!accept(spelling)) failExpecting(format("'{}'", spelling));
}

const Token& TokenReader::expect(TokenKind kind, std::string_view what) {
  if (!at(kind)) failExpecting(what);
  return take();
}

void TokenReader::skipNewlines() {
  while (at(TokenKind::Newline)) take();
}

void TokenReader::expectLineEnd() {
  if (!at(TokenKind::End) && !at("}")) expect(TokenKind::Newline, "the end of the line");
  skipNewlines();
}

void TokenReader::failExpecting(std::string_view what) { fail(peek(), TilExpected, what, described(peek())); }

int64_t TokenReader::integer(const Token& token) {
  std::optional<int64_t> number = parsed<int64_t>(token.spelling);
  if (!number) fail(token, TilBadNumber, token.spelling, "an integer of 64 bits");
  return *number;
}

double TokenReader::real(const Token& token) {
  std::optional<double> number = parsed<double>(token.spelling);
  if (!number) fail(token, TilBadNumber, token.spelling, "a floating-point number");
  return *number;
}

unsigned TokenReader::count() {
  const Token& token = expect(TokenKind::Number, "a number");
  std::optional<int> number = parsed<int>(token.spelling);
  if (!number || *number < 0) fail(token, TilBadNumber, token.spelling, "a count or a position");
  return *number;
}

Indices TokenReader::indices() {
  Indices list;
  if (!at(TokenKind::Number)) return list;
  do list.push_back(accept("-1") ? -1 : static_cast<int>(count()));
  while (accept(","));
  return list;
}

std::string TokenReader::wordOrString() {
  return (at(TokenKind::String) ? take() : expect(TokenKind::Word, "a name")).content();
}

DerivativeKind TokenReader::derivativeKind() {
  std::optional<size_t> kind = acceptOneOf(derivativeKindSpellings);
  if (!kind) failExpecting("'jvp' or 'vjp'");
  return static_cast<DerivativeKind>(*kind);
}

Function* TokenReader::function(const Module& module) {
  const Token& token = expect(TokenKind::Symbol, "a function's '@' name");
  Function* found = module.findFunction(token.content());
  if (!found) fail(token, TilUnknownFunction, token.spelling);
  return found;
}

Location TokenReader::location(std::string_view usualFile) {
  if (!accept("loc")) return {};
  Location result;
  std::string callee;
  for (unsigned frames = 0; frames < maxDepth; ++frames) {
    std::string path(usualFile);
    if (at(TokenKind::String)) {
      path = string();
      expect(":");
    }
    unsigned line = count();
    expect(":");
    result = result.inlinedAt(Location::at(path, line, count()), callee);
    if (!accept("in")) return result;
    callee = string();
    expect("at");
  }
  fail(peek(), TilTooDeep, maxDepth);
}

Type TokenReader::type() {
  Nesting nesting(*this);
  if (accept("(")) return tupleType();
  if (accept("[")) {
    Type element = type();
    expect("]");
    return Type::array(element);
  }
  if (!at(TokenKind::Nominal)) return namedType();
  std::string name = take().content();
  if (!accept("<")) return Type::nominal(name);
  std::vector<Type> arguments = types();
  expect(">");
  return Type::nominal(name, std::move(arguments));
}

Type TokenReader::namedType() {
  static const std::pair<std::string_view, Type> simpleTypes[] = {
      {"Int", Type::integer()},   {"Bool", Type::boolean()}, {"Double", Type::f64()},       {"Float", Type::f32()},
      {"String", Type::string()}, {"Tape", Type::tape()},    {"KeptTape", Type::keptTape()}};
  for (const auto& [name, simple] : simpleTypes)
    if (accept(name)) return simple;
  if (std::optional<size_t> kind = acceptOneOf(functionKindSpellings))
    return functionType(static_cast<FunctionKind>(*kind));
  if (at("Cell") || at("Tangent") || at("Lanes")) return wrappedType(take().spelling);
  std::string_view word = peek().spelling;
  std::optional<unsigned> index = word.starts_with('T') ? parsed<unsigned>(word.substr(1)) : std::nullopt;
  if (!index) failExpecting("a type");
  take();
  return Type::parameter(*index);
}

Type TokenReader::wrappedType(std::string_view wrapper) {
  expect("<");
  unsigned width = 0;
  if (wrapper == "Lanes") {
    width = count();
    expect(",");
  }
  const Token& start = peek();
  Type inner = type();
  expect(">");
  if (wrapper == "Lanes") return Type::lanes(inner, width);
  if (wrapper == "Cell") return Type::cell(inner);
  if (!hasAbstractTangent(inner)) fail(start, TilConcreteTangent, inner);
  return inner.tangent();
}

Type TokenReader::tupleType() {
  std::vector<Type> elements;
  std::vector<std::string> labels;
  while (!accept(")")) {
    if (!elements.empty()) expect(",");
    labels.emplace_back();
    if (at(TokenKind::Word) && peek(1).spelling == ":") {
      labels.back() = take().content();
      take();
    }
    elements.push_back(type());
  }
  return Type::tuple(std::move(elements), std::move(labels));
}

Type TokenReader::functionType(FunctionKind kind) {
  std::vector<Parameter> parameters;
  expect("(");
  while (!accept(")")) {
    if (!parameters.empty()) expect(",");
    bool owned = accept("owned");
    parameters.push_back({type(), owned});
  }
  expect("->");
  return Type::function(kind, parameters, resultTypes());
}

std::vector<Type> TokenReader::types() {
  std::vector<Type> list;
  do list.push_back(type());
  while (accept(","));
  return list;
}

std::vector<Type> TokenReader::resultTypes() {
  if (!accept("(")) return {type()};
  if (accept(")")) return {};
  std::vector<Type> list = types();
  expect(")");
  return list;
}

} // namespace talus::text

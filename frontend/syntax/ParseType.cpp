// Types, generic parameters and constraints.
#include "frontend/syntax/Parser.h"

namespace talus::syntax {
using ast::TypeRepr;
namespace {

TALUS_DIAGNOSTIC(DifferentiableOnNonFunctionType, "'@differentiable' stands only before a function type");
TALUS_DIAGNOSTIC(InoutOutsideParameter, "'inout' stands only before the type of a parameter");

/// How far to look for the `>` of generic arguments.
constexpr size_t genericLookahead = 256;

} // namespace

TypeRepr* Parser::makeType(TypeRepr::Kind kind, Location location) {
  auto* type = context.make<TypeRepr>(location);
  type->kind = kind;
  return type;
}

/// Gives whether one of them is `@differentiable`.
bool Parser::parseTypeAttributes() {
  bool isDifferentiable = false;
  while (accept("@")) {
    if (acceptWord("differentiable")) {
      isDifferentiable = true;
      if (at("(") && peek(1).isWord("reverse") && peek(2).is(")")) position += 3;
    } else if (!acceptWord("escaping") && !acceptWord("Sendable")) {
      unsupported(format("'@{}' in a type", peek().text));
    }
  }
  return isDifferentiable;
}

TypeRepr* Parser::parseType() {
  Nesting nesting(*this);
  Location start = here();
  bool isDifferentiable = parseTypeAttributes();
  TypeRepr* type = parsePrimaryType();
  if (isDifferentiable && type->kind != TypeRepr::Kind::Function) fail(start, DifferentiableOnNonFunctionType);
  type->isDifferentiable |= isDifferentiable;
  for (unsigned suffixes = 0; peek().boundLeft && suffixes < nestingLimit; ++suffixes) {
    if (at("!")) unsupported("implicitly unwrapped optionals", "write 'T?'");
    if (acceptPrefix("?")) {
      TypeRepr* optional = makeType(TypeRepr::Kind::Optional, start);
      optional->arguments = {type};
      type = optional;
    } else if (accept(".")) {
      type = parseNamedType(type);
    } else {
      break;
    }
  }
  return type;
}

TypeRepr* Parser::parsePrimaryType() {
  if (at("(")) return parseParenthesizedType();
  if (at("inout")) fail(here(), InoutOutsideParameter);
  if (peek(1).isName() && !peek(1).startsLine) {
    if (peek().isWord("any")) unsupported("protocols as types", "use a generic parameter");
    if (peek().isWord("some")) unsupported("opaque types ('some')", "use a generic parameter, or name the type");
  }
  if (!at("[")) return parseNamedType(nullptr);
  TypeRepr* array = makeType(TypeRepr::Kind::Array, here());
  take();
  array->arguments = {parseType()};
  if (at(":")) unsupported("dictionaries ('Dictionary')", "use an array of tuples");
  expect("]", "to end the array type");
  return array;
}

TypeRepr* Parser::parseNamedType(TypeRepr* base) {
  TypeRepr* type = makeType(TypeRepr::Kind::Named, here());
  if (!peek().isName()) {
    missing("a type");
    accept("_");
    return type;
  }
  type->base = base;
  type->name = take();
  if (at("<") && peek().boundLeft) type->arguments = parseGenericArguments();
  return type;
}

TypeRepr* Parser::parseParenthesizedType() {
  mark(Role::Operand);
  TypeRepr* type = makeType(TypeRepr::Kind::Tuple, here());
  Location firstInout;
  parseList(")", [&] {
    if (at("_") && peek(1).isName()) take();
    ast::Name label = parseLabel();
    if (at("inout") && !firstInout) firstInout = here();
    bool isInout = accept("inout");
    TypeRepr* element = type->arguments.emplace_back(parseType());
    element->label = label;
    element->isInout = isInout;
  });
  type->result = parseResultType();
  if (type->result) {
    type->kind = TypeRepr::Kind::Function;
    for (TypeRepr* parameter : type->arguments) parameter->label = {};
    return type;
  }
  if (firstInout) fail(firstInout, InoutOutsideParameter);
  return type->arguments.size() == 1 ? type->arguments[0] : type;
}

TypeRepr* Parser::parseAnnotation() { return accept(":") ? parseType() : nullptr; }

TypeRepr* Parser::parseResultType() {
  if (peek().isWord("async") && !peek().startsLine) unsupported("concurrency ('async')", "use 'parallelMap'");
  if (at("throws") || at("rethrows")) rejectUnsupportedKeyword();
  return acceptPrefix("->") ? parseType() : nullptr;
}

/// Whether the `<` after a name in an expression opens generic arguments, rather than being a comparison.
bool Parser::atGenericArguments() const {
  if (!at("<") || !peek().boundLeft) return false;
  int angles = 0, brackets = 0;
  for (size_t ahead = 0; ahead < genericLookahead; ++ahead) {
    const Token& token = peek(ahead);
    brackets += isAny(token, "( [") - isAny(token, ") ]");
    if (brackets < 0) return false;
    if (token.isName() || isAny(token, "( ) [ ] , . : -> @ inout")) continue;
    if (!token.isOperator() || token.text.find_first_not_of("<>?") != std::string_view::npos) return false;
    for (char c : token.text) angles += (c == '<') - (c == '>');
    if (angles > 0) continue;
    const Token& next = peek(ahead + 1);
    return angles == 0 && brackets == 0 && (next.startsLine || isAny(next, "( ) ] } , . ; {"));
  }
  return false;
}

std::vector<TypeRepr*> Parser::parseGenericArguments() {
  std::vector<TypeRepr*> arguments;
  take();
  do arguments.push_back(parseType());
  while (accept(","));
  if (!acceptPrefix(">")) expected("',' or '>'");
  return arguments;
}

void Parser::parseGenericParameters(ast::GenericDecl& decl) {
  if (!accept("<")) return;
  do {
    if (peek().isWord("each") && peek(1).isName()) unsupported("parameter packs");
    TypeRepr* subject = makeType(TypeRepr::Kind::Named, here());
    subject->name = expectName("the name of a generic parameter");
    decl.ownGenerics.push_back({.name = subject->name, .location = subject->location});
    if (accept(":")) parseConstraints(decl, subject);
  } while (accept(","));
  if (!acceptPrefix(">")) expected("',' or '>'");
}

void Parser::parseConstraints(ast::GenericDecl& decl, TypeRepr* subject) {
  do decl.requirements.push_back({.subject = subject, .constraint = parseType()});
  while (accept("&"));
}

void Parser::parseWhereClause(ast::GenericDecl& decl) {
  if (!accept("where")) return;
  do {
    TypeRepr* subject = parseType();
    if (accept("=="))
      decl.requirements.push_back({.subject = subject, .constraint = parseType(), .isSameType = true});
    else if (accept(":"))
      parseConstraints(decl, subject);
    else
      expected("':' or '==' in the requirement");
  } while (accept(","));
}

std::vector<TypeRepr*> Parser::parseInheritance() {
  std::vector<TypeRepr*> inherited;
  if (!accept(":")) return inherited;
  do inherited.push_back(parseType());
  while (accept(",") || accept("&"));
  return inherited;
}

} // namespace talus::syntax

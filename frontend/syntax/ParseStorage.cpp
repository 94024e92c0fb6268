// Variables, properties and subscripts.
#include "frontend/syntax/Parser.h"

namespace talus::syntax {
using namespace ast;
namespace {

TALUS_DIAGNOSTIC(ComputedPropertyNeedsVarAndType, "a computed property is written 'var {}: Type { … }'");
TALUS_DIAGNOSTIC(RepeatedAccessor, "there is a '{}' already");
TALUS_DIAGNOSTIC(SetterWithoutGetter, "a 'set' needs a 'get' beside it");

/// In `var a, b: Double`, the names with neither type nor value take the type after them.
template <class Node> void shareAnnotations(const std::vector<Node*>& nodes, Expr* Node::* value) {
  for (size_t i = nodes.size() - 1; i-- > 0;)
    if (!nodes[i]->annotation && !(nodes[i]->*value) && !(nodes[i + 1]->*value))
      nodes[i]->annotation = nodes[i + 1]->annotation;
}

} // namespace

void Parser::applyModifiers(const Modifiers& modifiers, Pattern& pattern) {
  if (auto* binding = pattern.as<BindingPattern>()) applyModifiers(modifiers, *binding->variable);
  if (auto* tuple = pattern.as<TuplePattern>())
    for (Pattern* element : tuple->elements) applyModifiers(modifiers, *element);
}

void Parser::parseBindings(const Modifiers& modifiers, std::vector<Stmt*>& statements) {
  Location keyword = here();
  Binder binder = parseBinder();
  std::vector<BindingStmt*> bindings;
  do {
    BindingStmt* binding = bindings.emplace_back(context.make<BindingStmt>(bindings.empty() ? keyword : here()));
    binding->pattern = parseBindingPattern(binder);
    binding->annotation = parseAnnotation();
    if (acceptPrefix("=")) binding->value = parseExpr();
    applyModifiers(modifiers, *binding->pattern);
    if (at("{") && atAccessor(1)) unsupported("property observers ('willSet' and 'didSet')");
  } while (accept(","));
  shareAnnotations(bindings, &BindingStmt::value);
  statements.insert(statements.end(), bindings.begin(), bindings.end());
}

/// `var name: Type {`
bool Parser::atComputedVariable() const {
  if (!at("var") || !peek(2).is(":")) return false;
  for (size_t index = position + 3; !tokenAt(index).startsLine; ++index) {
    const Token& token = tokenAt(index);
    if (token.is("{")) return true;
    if (token.text.ends_with('=') || isAny(token, "; }")) return false;
    if (token.closer) index = token.closer;
  }
  return false;
}

std::vector<PropertyDecl*> Parser::parseProperties() {
  bool isMutable = parseBinder() == Binder::Var;
  std::vector<PropertyDecl*> properties;
  do {
    if (at("(")) unsupported("tuple patterns as properties", "declare each property by itself");
    PropertyDecl* property = properties.emplace_back(make<PropertyDecl>());
    property->isMutable = isMutable;
    property->name = expectName("the name of the property");
    property->annotation = parseAnnotation();
    if (acceptPrefix("=")) property->initialValue = parseExpr();
    if (!at("{")) continue;
    if (peek(1).isWord("willSet") || peek(1).isWord("didSet"))
      unsupported("property observers ('willSet' and 'didSet')", "use a computed property");
    if (!isMutable || !property->annotation || property->initialValue || properties.size() > 1)
      fail(property->location, ComputedPropertyNeedsVarAndType, property->name);
    parseAccessors(*property);
    break;
  } while (accept(","));
  shareAnnotations(properties, &PropertyDecl::initialValue);
  return properties;
}

Decl* Parser::parseSubscript() {
  auto* subscript = make<PropertyDecl>();
  subscript->name = take();
  subscript->isSubscript = subscript->isMutable = true;
  parseGenericParameters(*subscript);
  subscript->indices = parseParameters(false);
  subscript->annotation = parseResultType();
  if (!subscript->annotation) expected("'->' and the type of the element");
  parseWhereClause(*subscript);
  parseAccessors(*subscript);
  return subscript;
}

bool Parser::atAccessor(size_t ahead) const {
  size_t index = position + ahead;
  while (tokenAt(index).is("@")) {
    index += 2;
    if (tokenAt(index).is("(") && tokenAt(index).closer) index = tokenAt(index).closer + 1;
  }
  if (tokenAt(index).isWord("mutating") || tokenAt(index).isWord("nonmutating")) ++index;
  const Token &word = tokenAt(index), &next = tokenAt(index + 1);
  if (!word.isName() || !isAmong(word.text, "get set willSet didSet _read _modify")) return false;
  if (next.is("(")) return word.text != "get" && tokenAt(next.closer + 1).is("{");
  return next.startsLine || next.isName() || isAny(next, "{ } ; @ throws");
}

FuncDecl* Parser::makeAccessor(const PropertyDecl& property, FuncRole role) {
  auto* accessor = context.make<FuncDecl>(property.location);
  accessor->role = role;
  accessor->name = property.name;
  return accessor;
}

void Parser::parseAccessors(PropertyDecl& property) {
  if (!atAccessor(1)) {
    property.getter = makeAccessor(property, FuncRole::Getter);
    property.getter->body = parseFunctionBody();
    return;
  }
  parseBraces("to start the accessors", [&] {
    while (!at("}") && !atEnd())
      if (!accept(";")) parseAccessor(property);
  });
  if (!property.getter) fail(property.location, SetterWithoutGetter);
}

void Parser::parseAccessor(PropertyDecl& property) {
  mark(Role::Item);
  std::vector<Attribute> attributes;
  while (at("@")) attributes.push_back(parseAttribute());
  if (peek().isWord("mutating") && peek(1).isWord("set")) take();
  if (isAmong(peek().text, "mutating nonmutating")) unsupported(format("'{} {}'", peek().text, peek(1).text));
  if (isAmong(peek().text, "willSet didSet _read _modify")) unsupported(format("'{}'", peek().text));
  bool isSetter = peek().isWord("set");
  if (!isSetter && !peek().isWord("get")) expected("'get' or 'set'");
  FuncDecl*& accessor = isSetter ? property.setter : property.getter;
  if (accessor) fail(here(), RepeatedAccessor, peek().text);
  accessor = makeAccessor(property, isSetter ? FuncRole::Setter : FuncRole::Getter);
  accessor->attributes = std::move(attributes);
  take();
  if (isSetter) {
    VarDecl* value = accessor->parameters.emplace_back(context.make<VarDecl>(property.location));
    value->name = "newValue";
    value->annotation = property.annotation;
    if (accept("(")) {
      value->location = here();
      if (lenience) lenience->declarations.push_back(value);
      value->name = expectName("a name for the new value");
      expect(")", "after the name of the new value");
    }
  }
  if (at("{")) accessor->body = parseFunctionBody();
}

} // namespace talus::syntax

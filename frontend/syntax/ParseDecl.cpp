// Declarations, other than those of variables, properties and subscripts.
#include "frontend/syntax/Parser.h"

namespace talus::syntax {
using namespace ast;
namespace {

TALUS_DIAGNOSTIC(MisplacedModifier, "'{}' stands only before {}");
TALUS_DIAGNOSTIC(SecondAccessModifier, "this declaration has an access level already");
TALUS_DIAGNOSTIC(InoutWithoutVariable, "an 'inout' parameter cannot {}");
TALUS_DIAGNOSTIC(MemberOutsideType, "'{}' stands only in a type or an extension");

constexpr std::string_view declarationKeywords =
    "let var func struct enum protocol extension typealias import init subscript associatedtype class deinit operator "
    "precedencegroup public private internal fileprivate static";
constexpr std::string_view modifierWords = "mutating prefix indirect";
constexpr std::string_view unsupportedModifierWords =
    "final override open convenience required dynamic lazy weak unowned nonmutating infix postfix optional "
    "nonisolated consuming borrowing package";

} // namespace

bool Parser::atDeclaration() const {
  size_t ahead = 0;
  auto isModifier = [](const Token& token) {
    return token.isName() && (isAmong(token.text, modifierWords) || isAmong(token.text, unsupportedModifierWords));
  };
  while (isModifier(peek(ahead)) && !peek(ahead + 1).startsLine) ++ahead;
  if ((peek().isWord("actor") || peek().isWord("macro")) && peek(1).isName() && !peek(1).startsLine) return true;
  return isAny(peek(ahead), declarationKeywords) || at("@");
}

Attribute Parser::parseAttribute() {
  Attribute attribute{.location = here()};
  take();
  if (!peek().isName()) expected("the name of an attribute after '@'");
  attribute.name = take();
  Setting insideAttribute(inAttribute, true);
  if (atOnSameLine("(")) attribute.arguments = parseArguments(")");
  return attribute;
}

bool Parser::parseAccess(Modifiers& modifiers, Scope scope) {
  if (!isAny(peek(), "public private internal fileprivate")) return false;
  Location location = here();
  Name word = take();
  bool isPrivate = word == "private" || (word == "fileprivate" && scope == Scope::Statements);
  if (at("(") && peek(1).isWord("set") && peek(2).is(")")) {
    position += 3;
    modifiers.hasPrivateSetter = isPrivate;
    return true;
  }
  if (modifiers.access != ast::Access::Unspecified) fail(location, SecondAccessModifier);
  modifiers.access = word == "public" ? ast::Access::Public : isPrivate ? ast::Access::Private : ast::Access::Internal;
  return true;
}

Parser::Modifiers Parser::parseModifiers(Scope scope) {
  Modifiers modifiers;
  Location mutating, indirect;
  modifiers.extent = extentFrom(position);
  if (unsigned previous = endOfTaken(); keepsComments && previous < peek().start)
    if (std::string_view space = text.substr(previous, peek().start - previous); space.find('/') != space.npos) {
      // A comment after the code of the line before is about that code.
      if (position != 0) space.remove_prefix(std::min(space.find_first_of("\r\n"), space.size()));
      modifiers.documentation = intern(docComment(space));
    }
  while (true) {
    if (scope == Scope::Statements && (at("static") || peek().isWord("mutating")))
      fail(here(), MemberOutsideType, peek().text);
    if (at("@")) {
      bool leads = peek().start == modifiers.extent.afterAttributes;
      modifiers.attributes.push_back(parseAttribute());
      if (leads) modifiers.extent.afterAttributes = peek().start;
    } else if (accept("static")) {
      modifiers.isStatic = true;
    } else if (peek().isWord("mutating")) {
      modifiers.isMutating = true;
      mutating = here();
      take();
    } else if (peek().isWord("indirect")) {
      modifiers.isIndirect = true;
      indirect = here();
      take();
    } else if (!acceptWord("prefix") && !parseAccess(modifiers, scope)) {
      break;
    }
  }
  if (peek().isName() && isAmong(peek().text, unsupportedModifierWords) && !peek(1).startsLine) {
    if (peek(1).is("class") || peek(1).is("operator")) take();
    rejectUnsupportedKeyword();
    unsupported(format("'{}'", peek().text));
  }
  if (mutating && !at("func")) fail(mutating, MisplacedModifier, "mutating", "a method");
  if (indirect && !at("enum") && !at("case")) fail(indirect, MisplacedModifier, "indirect", "an enum or a case");
  return modifiers;
}

void Parser::applyModifiers(const Modifiers& modifiers, Decl& decl) {
  decl.attributes = modifiers.attributes;
  decl.extent = modifiers.extent;
  decl.extent.end = endOfTaken();
  decl.documentation = modifiers.documentation;
  decl.access = modifiers.access;
  decl.isStatic = modifiers.isStatic;
  if (auto* function = decl.as<FuncDecl>()) function->isMutating = modifiers.isMutating;
  if (auto* property = decl.as<PropertyDecl>()) property->hasPrivateSetter = modifiers.hasPrivateSetter;
  if (auto* enumCase = decl.as<CaseDecl>()) enumCase->isIndirect = modifiers.isIndirect;
  if (auto* nominal = decl.as<NominalDecl>(); nominal && modifiers.isIndirect)
    for (Decl* member : nominal->members)
      if (auto* enumCase = member->as<CaseDecl>()) enumCase->isIndirect = true;
}

void Parser::parseDeclarationStatement(std::vector<Stmt*>& statements) {
  Modifiers modifiers = parseModifiers(Scope::Statements);
  if ((at("let") || at("var")) && !atComputedVariable()) return parseBindings(modifiers, statements);
  if (isAny(peek(), "init subscript associatedtype")) fail(here(), MemberOutsideType, peek().text);
  auto* statement = make<DeclStmt>();
  statement->decl = at("var") ? parseProperties().front() : parseDeclaration();
  applyModifiers(modifiers, *statement->decl);
  statements.push_back(statement);
}

void Parser::parseMemberDeclaration(std::vector<Decl*>& members) {
  Modifiers modifiers = parseModifiers(Scope::Members);
  size_t first = members.size();
  if (at("let") || at("var")) {
    for (PropertyDecl* property : parseProperties()) members.push_back(property);
  } else if (accept("case")) {
    do members.push_back(parseCase());
    while (accept(","));
  } else {
    members.push_back(parseDeclaration());
  }
  for (size_t i = first; i < members.size(); ++i) applyModifiers(modifiers, *members[i]);
}

std::vector<Decl*> Parser::parseMembers() {
  std::vector<Decl*> members;
  Setting outsideClosures(closure, static_cast<ClosureExpr*>(nullptr));
  parseBraces("to start the members", [&] { parseLines("}", [&] { parseMemberDeclaration(members); }); });
  return members;
}

Decl* Parser::parseDeclaration() {
  if (at("func")) return parseFunction();
  if (at("init")) return parseInitializer();
  if (at("subscript")) return parseSubscript();
  if (at("struct")) return parseNominal(NominalDecl::Form::Struct);
  if (at("enum")) return parseNominal(NominalDecl::Form::Enum);
  if (at("protocol")) return parseNominal(NominalDecl::Form::Protocol);
  if (at("extension")) return parseExtension();
  if (at("typealias") || at("associatedtype")) return parseTypeAlias();
  if (at("import")) return parseImport();
  if (peek().isWord("actor")) unsupported("actors", "use a struct");
  if (peek().isWord("macro")) unsupported("macros");
  // `expected` blames the end of the line before if the token starts a line. Here the token itself is wrong.
  tokens[position].startsLine &= atEnd();
  expected("a declaration");
}

Decl* Parser::parseImport() {
  take();
  if (isAny(peek(), "struct enum protocol func let var typealias") && !peek().startsLine)
    unsupported("importing a single declaration", "import its module");
  auto* import = make<ImportDecl>();
  import->name = expectName("the name of a module");
  if (atOnSameLine(".")) unsupported("submodules");
  return import;
}

Decl* Parser::parseFunction() {
  take();
  auto* function = make<FuncDecl>();
  bool isOperator = peek().isOperator();
  if (isOperator) {
    std::string_view spelling = peek().text;
    if (spelling.size() > 1 && spelling.ends_with('<') && peek(1).isName()) spelling.remove_suffix(1);
    if (!isKnownOperator(spelling))
      unsupported(format("declaring the new operator '{}'", spelling), "overload a built-in one, or write a function");
    function->name = intern(spelling);
    acceptPrefix(function->name);
  } else {
    function->name = expectName("the name of the function");
  }
  parseSignatureAndBody(*function, !isOperator);
  return function;
}

Decl* Parser::parseInitializer() {
  auto* function = make<FuncDecl>();
  function->role = FuncRole::Initializer;
  function->name = take();
  function->isFailable = acceptPrefix("?");
  parseSignatureAndBody(*function, true);
  return function;
}

void Parser::parseSignatureAndBody(FuncDecl& function, bool namesAreLabels) {
  parseGenericParameters(function);
  function.parameters = parseParameters(namesAreLabels);
  if (function.role != FuncRole::Initializer) function.resultAnnotation = parseResultType();
  parseWhereClause(function);
  if (!at("{")) {
    if (peek().startsLine || at("}") || at(";")) return;
    missing(function.resultAnnotation ? "'{'" : "'->' or '{'");
  }
  function.body = parseFunctionBody();
}

BlockStmt* Parser::parseFunctionBody() {
  Setting outsideClosures(closure, static_cast<ClosureExpr*>(nullptr));
  std::optional<size_t> focus = lenience ? lenience->focus : std::nullopt;
  if (at("{") && peek().closer && focus && (*focus < peek().start || *focus > tokens[peek().closer].end)) {
    auto* body = make<BlockStmt>();
    body->end = body->location;
    body->isLeftOut = true;
    position = peek().closer + 1;
    return body;
  }
  unsigned skippedBefore = skippedItems;
  BlockStmt* body = parseBlock("to start the body");
  body->isLeftOut = std::exchange(skippedItems, skippedBefore) != skippedBefore && !lenience;
  if (body->isLeftOut) body->statements.clear();
  return body;
}

std::vector<VarDecl*> Parser::parseParameters(bool namesAreLabels) {
  if (!at("(")) expected("'(' to start the parameters");
  std::vector<VarDecl*> parameters;
  parseList(")", [&] {
    if (isAny(peek(), "var let inout") && peek(1).isName()) {
      if (at("inout")) fail(here(), MisplacedModifier, "inout", "the parameter's type");
      unsupported(format("'{}' before a parameter", peek().text), "copy the parameter into a local variable");
    }
    bool hasLabel = (peek().isName() || peek().kind == TokenKind::Keyword) && (peek(1).isName() || peek(1).is("_"));
    size_t first = position;
    Location labelLocation = hasLabel && !at("_") ? here() : Location();
    Name label = hasLabel ? take() : Name();
    VarDecl* parameter = parameters.emplace_back(make<VarDecl>());
    parameter->labelLocation = labelLocation;
    bool isKeyword = peek().kind == TokenKind::Keyword && peek(1).is(":");
    parameter->name = isKeyword ? take() : expectName("the name of a parameter");
    if (!hasLabel && namesAreLabels) label = parameter->name;
    parameter->label = label == "_" ? Name() : label;
    expect(":", "and a type after the parameter's name");
    parseParameterType(*parameter);
    if (accept("=")) parameter->defaultValue = parseExpr();
    parameter->extent = extentFrom(first);
    if (parameter->isInout && (parameter->defaultValue || parameter->isVariadic))
      fail(parameter->location, InoutWithoutVariable, parameter->isVariadic ? "be variadic" : "have a default value");
  });
  return parameters;
}

void Parser::parseParameterType(VarDecl& parameter) {
  parameter.isInout = accept("inout");
  if (peek(1).isName() && isAmong(peek().text, "borrowing consuming")) unsupported(format("'{}'", peek().text));
  parameter.annotation = parseType();
  parameter.isVariadic = accept("...");
}

Decl* Parser::parseNominal(NominalDecl::Form form) {
  take();
  auto* nominal = make<NominalDecl>();
  nominal->form = form;
  nominal->name = expectName("the name of the type");
  parseGenericParameters(*nominal);
  nominal->inherited = parseInheritance();
  parseWhereClause(*nominal);
  nominal->members = parseMembers();
  return nominal;
}

Decl* Parser::parseExtension() {
  take();
  auto* extension = make<ExtensionDecl>();
  extension->extended = parseType();
  extension->name = extension->extended->name;
  extension->inherited = parseInheritance();
  parseWhereClause(*extension);
  extension->members = parseMembers();
  return extension;
}

Decl* Parser::parseTypeAlias() {
  bool isAssociated = take() == "associatedtype";
  auto* alias = make<TypeAliasDecl>();
  alias->name = expectName("the name of the type");
  if (isAssociated) {
    if (at(":") || at("=")) unsupported("associated types ('associatedtype')", "use a generic parameter");
    return alias;
  }
  parseGenericParameters(*alias);
  expect("=", "after the name of the 'typealias'");
  alias->aliased = parseType();
  if (at("&")) unsupported("protocol compositions as types", "declare a protocol that inherits both");
  parseWhereClause(*alias);
  return alias;
}

CaseDecl* Parser::parseCase() {
  auto* enumCase = make<CaseDecl>();
  enumCase->name = expectName("the name of the case");
  if (atOnSameLine("(")) {
    parseList(")", [&] {
      if (at("_") && peek(1).isName() && peek(2).is(":")) position += 3;
      size_t first = position;
      VarDecl* value = enumCase->payload.emplace_back(make<VarDecl>());
      value->name = value->label = parseLabel();
      value->annotation = parseType();
      if (accept("=")) value->defaultValue = parseExpr();
      value->extent = extentFrom(first);
    });
  }
  if (accept("=")) enumCase->rawValue = parseExpr();
  return enumCase;
}

} // namespace talus::syntax

#include "driver/lsp/Analysis.h"

#include "driver/ImportGraph.h"
#include "frontend/sema/decls/Testable.h"
#include "support/Files.h"
#include "support/Hash.h"

#include <algorithm>

namespace talus::lsp {
namespace {

/// A declaration, as far as can be told without checking it.
struct Written {
  const ast::Decl* decl;
  bool isPublic;
};

ast::Name ownerName(const ast::Decl& owner) {
  const auto* extension = owner.as<ast::ExtensionDecl>();
  if (!extension) return owner.name;
  ast::TypeRepr::Kind kind = extension->extended->kind;
  return kind == ast::TypeRepr::Kind::Array      ? "Array"
         : kind == ast::TypeRepr::Kind::Optional ? library::optional.name
                                                 : extension->extended->name;
}

/// Adds what has the kind, the name and the owner of `wanted`, from `decl` and its members.
void addHomonyms(const ast::Decl& decl, const ast::Decl* owner, const ast::Decl& wanted, std::vector<Written>& found) {
  if (decl.kind == wanted.kind && decl.name == wanted.name && decl.isStatic == wanted.isStatic &&
      (owner ? ownerName(*owner) : "") == (wanted.parent ? ownerName(*wanted.parent) : "")) {
    bool followsOwner = owner && (ast::isProtocol(owner->as<ast::NominalDecl>()) || decl.name == "init" ||
                                  (owner->is<ast::ExtensionDecl>() && owner->access == ast::Access::Public));
    found.push_back({&decl, decl.access == ast::Access::Public || followsOwner});
  }
  if (const auto* nominal = decl.as<ast::NominalDecl>())
    for (const ast::Decl* member : nominal->members) addHomonyms(*member, &decl, wanted, found);
  if (const auto* extension = decl.as<ast::ExtensionDecl>())
    for (const ast::Decl* member : extension->members) addHomonyms(*member, &decl, wanted, found);
}

void addHomonyms(const ast::Module& module, const ast::Decl& wanted, std::vector<Written>& found) {
  for (const ast::Stmt* statement : module.statements) {
    if (const auto* declaration = statement->as<ast::DeclStmt>())
      addHomonyms(*declaration->decl, nullptr, wanted, found);
    for (const ast::VarDecl* variable : ast::variablesOf(*statement)) addHomonyms(*variable, nullptr, wanted, found);
  }
}

std::string labelsOf(const ast::Decl& decl) {
  return ast::join(sema::parametersOf(decl), [](const ast::VarDecl* each) { return format("{}:", each->label); });
}

std::string labelsAndTypesOf(const ast::Decl& decl) {
  return labelsOf(decl) + ast::join(sema::parametersOf(decl), [](const auto* each) { return spell(each->annotation); });
}

} // namespace

std::string withoutNuls(std::string text) {
  std::ranges::replace(text, '\0', ' ');
  return text;
}

std::string spell(const ast::TypeRepr* type) {
  if (!type) return "_";
  std::string arguments = ast::join(type->arguments, [](const ast::TypeRepr* each) {
    return format("{}{}{}{}", each->label, each->label.empty() ? "" : ": ", each->isInout ? "inout " : "", spell(each));
  });
  switch (type->kind) {
  case ast::TypeRepr::Kind::Array: return format("[{}]", arguments);
  case ast::TypeRepr::Kind::Optional: return format(type->arguments[0]->result ? "({})?" : "{}?", arguments);
  case ast::TypeRepr::Kind::Tuple: return format("({})", arguments);
  case ast::TypeRepr::Kind::Function: return format("({}) -> {}", arguments, spell(type->result));
  case ast::TypeRepr::Kind::Named: break;
  }
  return arguments.empty() ? std::string(type->name) : format("{}<{}>", type->name, arguments);
}

Analysis::Analysis(Workspace& workspace, std::string filePath, Text fileText, std::optional<size_t> focus)
    : workspace(workspace), path(std::move(filePath)), text(std::move(fileText)), tree(workspace.makeTree()) {
  Diagnostics ignored;
  options = workspace.optionsFor(path, ignored);
  parsed = tree->parse({path, withoutNuls(text.bytes())}, focus);

  frontend::Options settings{.moduleName = libraryModuleOf(path)};
  settings.isLibrary = !settings.moduleName.empty();
  settings.isMain = !settings.isLibrary;
  if (settings.isMain) settings.moduleName = stemOf(path) == library::coreModule ? "Main" : stemOf(path);
  for (const std::string& other : settings.isLibrary ? librarySources(settings.moduleName) : std::vector<std::string>())
    if (other != path) tree->parse({other, withoutNuls(workspace.textOf(other).bytes())}, 0);
  imports[settings.moduleName].path = path;
  for (const ast::Decl* decl : parsed.declarations)
    if (decl->is<ast::ImportDecl>() && sema::isMarked(*decl, "testable")) testableImports.emplace(decl->name);
  for (const ast::Decl* decl : parsed.declarations)
    if (decl->is<ast::ImportDecl>()) load(std::string(decl->name), path);
  check(*tree, settings);

  for (ast::Decl* decl : parsed.declarations) {
    auto import = decl->is<ast::ImportDecl>() ? tree->imports.find(decl->name) : tree->imports.end();
    if (import != tree->imports.end())
      declarations[decl->location.identity()] = {.kind = Mention::Kind::Module, .module = import->second};
    else if (!decl->is<ast::ExtensionDecl>() && !decl->name.empty() && decl->name != "_")
      declarations[decl->location.identity()] = {.decl = decl};
    if (const auto* parameter = decl->as<ast::VarDecl>(); parameter && parameter->labelLocation)
      declarations[parameter->labelLocation.identity()] = {.kind = Mention::Kind::Label, .decl = decl};
  }
}

void Analysis::check(frontend::Tree& checked, const frontend::Options& settings) {
  checked.check(settings, [&](std::string_view name) {
    auto found = imports.find(name);
    return found == imports.end() ? "" : found->second.interface;
  });
}

/// A module that is missing, or that closes a cycle, has an empty interface.
const Analysis::Import& Analysis::load(const std::string& name, const std::string& importer) {
  auto [entry, isNew] = imports.try_emplace(name);
  Import& import = entry->second;
  if (!isNew || name == library::coreModule) return import;
  import.path = driver::findModule(name, importer, options, workspace.unsavedFiles());
  if (import.path.ends_with(moduleFileExtension)) {
    import.interface = interfaceOfModuleFile(import.path);
    for (const frontend::Import& each : frontend::scanImports({import.path, import.interface}))
      import.hash += load(each.name, import.path).hash;
  } else if (!import.path.empty()) {
    import.interface = outlineOf(name, import.path, import.hash);
  }
  import.hash = Hasher().add(import.hash).add(import.interface).finish();
  return import;
}

std::string Analysis::outlineOf(const std::string& name, const std::string& source, std::string& importsHash) {
  frontend::SourceFile file{source, withoutNuls(workspace.textOf(source).bytes())};
  std::string sourceHash = hashText(file.text);
  bool isTestable = testableImports.contains(name);
  std::string key = (isTestable ? "@testable " : "") + source;
  Outline& outline = workspace.outlines[key];
  bool isSameSource = outline.sourceHash == sourceHash;
  // An interface has the imports of its source, and is much shorter.
  for (const frontend::Import& each : frontend::scanImports({source, isSameSource ? outline.interface : file.text}))
    importsHash += load(each.name, source).hash;
  if (isSameSource && outline.importsHash == importsHash) return outline.interface;

  std::unique_ptr<frontend::Tree> outlined = workspace.makeTree();
  outlined->parse(std::move(file), 0);
  check(*outlined, {.moduleName = name, .isTestable = isTestable});
  outline = {sourceHash, importsHash};
  for (const sema::PrintedDeclaration& each : sema::printInterface(outlined->module)) outline.interface += each.text;
  workspace.newOutlines.insert(key);
  return outline.interface;
}

const syntax::Token* Analysis::tokenAt(size_t offset) const {
  auto next = std::ranges::upper_bound(tokens, offset, {}, &syntax::Token::end);
  auto isWord = [](const syntax::Token& token) { return token.isName() || token.kind == syntax::TokenKind::Keyword; };
  const syntax::Token* under = next != tokens.end() && next->start <= offset ? &*next : nullptr;
  if (under && (isWord(*under) || under->isInfix())) return under;
  return next != tokens.begin() && next[-1].end == offset && isWord(next[-1]) ? &next[-1] : under;
}

std::optional<Mention> Analysis::declaredBy(const syntax::Token& token) const {
  Location location = Location::at(path, token.line, token.column);
  if (auto found = declarations.find(location.identity()); found != declarations.end()) return found->second;
  const Mention* generic = tree->index.find(location);
  if (generic && generic->kind == Mention::Kind::GenericParameter &&
      ast::asGeneric(generic->decl)->ownGenerics[generic->index].location == location)
    return *generic;
  return std::nullopt;
}

std::optional<Mention> Analysis::usedBy(const syntax::Token& token) const {
  const Mention* mention = tree->index.find(Location::at(path, token.line, token.column));
  if (!mention || token.kind == syntax::TokenKind::Text) return std::nullopt;
  if (mention->kind != Mention::Kind::Declaration) return *mention;
  ast::Name name = mention->decl->name;
  // `a += b` may call `+`, and `a != b` may call `==`.
  bool isWritten = token.text == name || (token.isOperator() && ast::isOperatorName(name)) ||
                   (token.isWord("Self") && mention->decl->is<ast::NominalDecl>()) ||
                   (token.is("init") && mention->callee) || (token.is("[") && name == "subscript");
  return isWritten ? std::optional(*mention) : std::nullopt;
}

std::optional<Mention> Analysis::meaningOf(const syntax::Token& token) const {
  std::optional<Mention> declared = declaredBy(token);
  return declared ? declared : usedBy(token);
}

std::vector<std::string> Analysis::sourcesOf(std::string_view module) const {
  auto import = imports.find(module);
  std::string file = import == imports.end() ? "" : import->second.path;
  if (module == library::coreModule || folderOf(file) == libraryFolder()) return librarySources(module);
  return file.empty() || file.ends_with(moduleFileExtension) ? std::vector<std::string>() : std::vector{file};
}

/// An interface holds no locations, so that moving code recompiles nothing. But it keeps the order of its source, so
/// the nth overload in the one is the nth in the other.
const ast::Decl* Analysis::findInSource(const ast::Decl& imported) {
  std::vector<Written> inInterface, inSource;
  addHomonyms(*imported.module, imported, inInterface);
  for (const std::string& source : sourcesOf(imported.module->name)) {
    const std::string& bytes = workspace.textOf(source).bytes();
    if (bytes.find(imported.name) == std::string::npos) continue;
    // Most files of the library that hold a function's name only call it.
    bool isPlainFunction = imported.is<ast::FuncDecl>() && imported.name != "init" && !syntax::isKeyword(imported.name);
    if (isPlainFunction && !libraryModuleOf(source).empty() &&
        bytes.find(format("func {}", imported.name)) == bytes.npos)
      continue;
    auto [entry, isNew] = sources.try_emplace(source);
    if (isNew) entry->second.parse({source, withoutNuls(bytes)}, 0);
    addHomonyms(entry->second.module, imported, inSource);
  }
  // An interface spells out a type that the source may name by an alias, and then only the labels are alike.
  for (auto* keyOf : {labelsAndTypesOf, labelsOf}) {
    std::vector<Written> these = inInterface, those = inSource;
    auto differs = [&, key = keyOf(imported)](const Written& each) { return keyOf(*each.decl) != key; };
    std::erase_if(these, differs);
    std::erase_if(those, differs);
    if (those.size() > these.size()) std::erase_if(those, [](const Written& each) { return !each.isPublic; });
    size_t position = std::ranges::find(these, &imported, &Written::decl) - these.begin();
    if (position < those.size() && (those.size() == these.size() || keyOf == labelsOf)) return those[position].decl;
  }
  return nullptr;
}

Definition Analysis::definitionOf(const ast::Decl& decl) {
  if (!decl.module || !decl.module->isInterface) return {&decl, tree->textAt(decl.location), decl.location};
  const ast::Decl* written = findInSource(decl);
  if (!written) return {&decl, tree->textAt(decl.location)};
  return {written, workspace.textOf(std::string(written->location.file())).bytes(), written->location};
}

Definition Analysis::definitionOf(const Mention& mention) {
  switch (mention.kind) {
  case Mention::Kind::Declaration: return definitionOf(*mention.decl);
  case Mention::Kind::TupleElement: return {};
  case Mention::Kind::Module: {
    std::vector<std::string> files = sourcesOf(mention.module->name);
    return {.location = files.empty() ? Location() : Location::at(files[0], 1, 1)};
  }
  case Mention::Kind::GenericParameter: {
    Definition owner = definitionOf(*mention.decl);
    const std::vector<ast::GenericParameter>& own = static_cast<const ast::GenericDecl*>(owner.decl)->ownGenerics;
    if (owner.location) owner.location = mention.index < own.size() ? own[mention.index].location : Location();
    return owner;
  }
  case Mention::Kind::Label: break;
  }
  Definition definition = definitionOf(*mention.decl);
  if (!mention.decl->is<ast::VarDecl>()) definition.decl = sema::parametersOf(*definition.decl).at(mention.index);
  const auto& parameter = definition.decl->cast<ast::VarDecl>();
  if (definition.location) definition.location = parameter.labelLocation ? parameter.labelLocation : parameter.location;
  return definition;
}

} // namespace talus::lsp

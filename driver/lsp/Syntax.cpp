// The requests that need a file parsed, and not checked: its symbols, and its layout.
#include "driver/lsp/Features.h"
#include "format/Format.h"
#include "support/Files.h"

namespace talus::lsp {
namespace {

constexpr size_t mostWorkspaceSymbols = 1000;

/// The protocol's numbers.
enum class SymbolKind : uint8_t {
  Namespace = 3,
  Method = 6,
  Property = 7,
  Constructor = 9,
  Enum = 10,
  Interface = 11,
  Function = 12,
  Variable = 13,
  Constant = 14,
  EnumMember = 22,
  Struct = 23,
  Operator = 25,
  TypeParameter = 26,
};

SymbolKind kindOf(const ast::Decl& decl, bool isMember) {
  switch (decl.kind) {
  case ast::DeclKind::Import:
  case ast::DeclKind::Extension: return SymbolKind::Namespace;
  case ast::DeclKind::Var: return decl.cast<ast::VarDecl>().isMutable ? SymbolKind::Variable : SymbolKind::Constant;
  case ast::DeclKind::Property: return SymbolKind::Property;
  case ast::DeclKind::Case: return SymbolKind::EnumMember;
  case ast::DeclKind::TypeAlias: return SymbolKind::TypeParameter;
  case ast::DeclKind::Nominal: {
    const auto* nominal = decl.as<ast::NominalDecl>();
    return ast::isProtocol(nominal) ? SymbolKind::Interface
           : ast::isEnum(nominal)   ? SymbolKind::Enum
                                    : SymbolKind::Struct;
  }
  case ast::DeclKind::Func: break;
  }
  if (ast::isOperatorName(decl.name)) return SymbolKind::Operator;
  return decl.name == "init" ? SymbolKind::Constructor : isMember ? SymbolKind::Method : SymbolKind::Function;
}

std::string titleOf(const ast::Decl& decl) {
  if (const auto* extension = decl.as<ast::ExtensionDecl>()) return "extension " + spell(extension->extended);
  return decl.is<ast::FuncDecl>() ? ast::fullName(decl.cast<ast::FuncDecl>()) : std::string(decl.name);
}

std::vector<ast::Decl*> membersOf(const ast::Decl& decl) {
  if (const auto* extension = decl.as<ast::ExtensionDecl>()) return extension->members;
  return decl.is<ast::NominalDecl>() ? decl.cast<ast::NominalDecl>().members : std::vector<ast::Decl*>();
}

std::vector<ast::Decl*> topLevelOf(const std::string& path, const Text& text, frontend::Tree& tree) {
  tree.parse({path, withoutNuls(text.bytes())}, 0);
  std::vector<ast::Decl*> decls;
  for (const ast::Stmt* statement : tree.module.statements) {
    const auto* declaration = statement->as<ast::DeclStmt>();
    if (declaration && !declaration->decl->is<ast::ImportDecl>()) decls.push_back(declaration->decl);
    if (statement->is<ast::BindingStmt>()) llvm::append_range(decls, ast::variablesOf(*statement));
  }
  return decls;
}

Span nameSpan(const ast::Decl& decl, const Text& text) {
  size_t start = std::clamp<size_t>(text.offsetOf(decl.location), decl.extent.start, decl.extent.end);
  return {start, std::min<size_t>(start + decl.name.size() + (text.bytes()[start] == '`' ? 2 : 0), decl.extent.end)};
}

json::Array symbolsOf(const std::vector<ast::Decl*>& decls, bool areMembers, const Text& text) {
  json::Array symbols;
  for (const ast::Decl* decl : decls)
    symbols.push_back(json::Object{{"name", toJson(titleOf(*decl))},
                                   {"kind", static_cast<int>(kindOf(*decl, areMembers))},
                                   {"range", rangeOf(text, {decl->extent.start, decl->extent.end})},
                                   {"selectionRange", rangeOf(text, nameSpan(*decl, text))},
                                   {"children", symbolsOf(membersOf(*decl), true, text)}});
  return symbols;
}

} // namespace

json::Value documentSymbols(const Request& request) {
  frontend::Tree tree;
  return symbolsOf(topLevelOf(request.path(), request.text(), tree), false, request.text());
}

json::Value workspaceSymbols(const Request& request) {
  std::string query = stringIn(request.parameters, "query");
  json::Array symbols;
  for (const std::string& path : request.workspace.sourcesAround("")) {
    const Text& text = request.workspace.textOf(path);
    if (!llvm::StringRef(text.bytes()).contains_insensitive(query)) continue;
    auto add = [&](auto& self, const std::vector<ast::Decl*>& decls, const std::string& container,
                   bool areMembers) -> void {
      for (const ast::Decl* decl : decls) {
        if (!decl->is<ast::ExtensionDecl>() && llvm::StringRef(decl->name).contains_insensitive(query) &&
            symbols.size() < mostWorkspaceSymbols) {
          json::Object location{{"uri", toJson(request.workspace.uriOf(path))},
                                {"range", rangeOf(text, nameSpan(*decl, text))}};
          symbols.push_back(json::Object{{"name", toJson(titleOf(*decl))},
                                         {"kind", static_cast<int>(kindOf(*decl, areMembers))},
                                         {"containerName", toJson(container)},
                                         {"location", std::move(location)}});
        }
        self(self, membersOf(*decl), format("{}.{}", container, decl->name), true);
      }
    };
    frontend::Tree tree;
    add(add, topLevelOf(path, text, tree), stemOf(path), false);
  }
  return symbols;
}

/// One edit, from the first line that changes through the last. There is none for a file with a syntax error, which
/// the diagnostics show already.
json::Value formatting(const Request& request) {
  const Text& text = request.text();
  Diagnostics diagnostics;
  std::optional<std::string> formatted = formatSource(request.path(), text.bytes(), diagnostics);
  if (!formatted) return nullptr;
  std::string_view before = text.bytes(), after = *formatted;
  if (before == after) return json::Array();
  size_t same = std::ranges::mismatch(before, after).in1 - before.begin();
  size_t start = before.substr(0, same).rfind('\n') + 1, end = before.size();
  after.remove_prefix(start);
  size_t sameAtEnd =
      std::mismatch(before.rbegin(), before.rend() - start, after.rbegin(), after.rend()).first - before.rbegin();
  if (size_t lineBreak = before.find('\n', end - sameAtEnd); lineBreak != std::string_view::npos) end = lineBreak + 1;
  after.remove_suffix(before.size() - end);
  return json::Array{json::Object{{"range", rangeOf(text, {start, end})}, {"newText", toJson(after)}}};
}

} // namespace talus::lsp

#include "frontend/Testing.h"

#include "frontend/ast/Queries.h"
#include "frontend/syntax/Lexer.h"

#include <algorithm>
#include <utility>

namespace talus::frontend {
namespace {

void expose(ast::Decl& decl);

void exposeMembers(const std::vector<ast::Decl*>& members) {
  for (ast::Decl* member : members) expose(*member);
}

void expose(ast::Decl& decl) {
  if (decl.is<ast::ImportDecl>() || decl.is<ast::CaseDecl>()) return;
  if (auto* extension = decl.as<ast::ExtensionDecl>()) {
    // In a public extension, a member with no access level is public already.
    for (ast::Decl* member : extension->members)
      if (extension->access == ast::Access::Public && member->access == ast::Access::Unspecified)
        member->access = ast::Access::Public;
    return exposeMembers(extension->members);
  }
  if (decl.access == ast::Access::Private) return;
  if (auto* nominal = decl.as<ast::NominalDecl>(); nominal && nominal->form != ast::NominalDecl::Form::Protocol)
    exposeMembers(nominal->members);
  if (std::exchange(decl.access, ast::Access::Public) == ast::Access::Public) return;
  decl.attributes.push_back({.name = "_testable"});
  auto* property = decl.as<ast::PropertyDecl>();
  for (ast::FuncDecl* code :
       {decl.as<ast::FuncDecl>(), property ? property->getter : nullptr, property ? property->setter : nullptr})
    if (code && code->body) code->travels = true;
}

} // namespace

Tests scanTests(const SourceFile& source) {
  Diagnostics ignored;
  std::vector<syntax::Token> tokens = syntax::tokenize(source.path, source.text, ignored);
  auto isMark = [](const syntax::Token& sign, const syntax::Token& name) {
    return sign.is("@") && name.isWord("Test");
  };
  Tests tests{.areMentioned = std::ranges::adjacent_find(tokens, isMark) != tokens.end()};
  bool isMarked = false;
  for (size_t i = 0; i + 3 < tokens.size(); i = std::max<size_t>(i, tokens[i].closer) + 1) {
    isMarked |= isMark(tokens[i], tokens[i + 1]);
    if (isMarked && tokens[i].is("func") && tokens[i + 1].isName() && tokens[i + 2].is("(") && tokens[i + 3].is(")"))
      tests.names.emplace_back(tokens[i + 1].text);
    if (tokens[i].is("{")) isMarked = false;
  }
  return tests;
}

SourceFile testRunner(const Tests& tests) {
  std::string text = "switch Core.CommandLine.arguments[1] {\n";
  for (const std::string& name : tests.names) text += format("case \"{}\": _ = `{}`()\n", name, name);
  return {"<test runner>", text + "default: break\n}\n"};
}

void exposeInternals(ast::Module& module) {
  for (ast::Stmt* statement : module.statements) {
    if (auto* declaration = statement->as<ast::DeclStmt>()) expose(*declaration->decl);
    for (ast::VarDecl* variable : ast::variablesOf(*statement)) expose(*variable);
  }
}

} // namespace talus::frontend

#include "ir/LibraryNames.h"

#include "frontend/ast/Queries.h"
#include "frontend/sema/Sema.h"
#include "frontend/syntax/Parse.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <set>
#include <sstream>

namespace talus {
namespace {

using library::Kind;
using PublicDeclarations = std::set<std::pair<Kind, std::string>>;

#define ROW(constant, ...) library::constant,
constexpr library::Declaration rows[] = {TALUS_LIBRARY_NAMES(ROW)};
#undef ROW

/// The library's modules that have rows, checked from their sources.
class LibraryNames : public testing::Test {
protected:
  void SetUp() override {
    std::filesystem::path folder = TALUS_STDLIB_FOLDER;
    for (const auto& entry : std::filesystem::directory_iterator(folder / core.name))
      if (entry.path().extension() == ".talus") parse(entry.path(), core);
    parse(TALUS_MATH_FORMS, core);
    parse(folder / format("{}.talus", host.name), host);
    sema::check(core, context, [](ast::Name) { return nullptr; }, diagnostics);
    ASSERT_FALSE(diagnostics.hasErrors()) << diagnostics.render();
  }

  void parse(const std::filesystem::path& path, ast::Module& module) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    syntax::parse(path.string(), text.str(), module, context, diagnostics);
  }

  ast::Context context;
  Diagnostics diagnostics;
  ast::Module core{.name = library::coreModule}, host{.name = library::hostModule};
};

void collect(const ast::Decl& decl, std::string_view owner, PublicDeclarations& found) {
  std::string path = format("{}.{}", owner, decl.name);
  if (const auto* extension = decl.as<ast::ExtensionDecl>())
    for (const ast::Decl* member : extension->members) collect(*member, path, found);
  // A name with an underscore is the library's own, which only the compiler and the library use.
  if (decl.access != ast::Access::Public && !std::string_view(decl.name).starts_with('_')) return;
  if (decl.is<ast::TypeAliasDecl>()) found.emplace(Kind::Alias, path);
  if (decl.is<ast::CaseDecl>()) found.emplace(Kind::Case, path);
  if (decl.is<ast::PropertyDecl>()) found.emplace(Kind::Getter, path + ".get");
  if (const auto* function = decl.as<ast::FuncDecl>())
    found.emplace(Kind::Function, format("{}.{}", owner, ast::fullName(*function)));
  if (const auto* nominal = decl.as<ast::NominalDecl>()) {
    found.emplace(ast::isProtocol(nominal) ? Kind::Protocol : ast::isEnum(nominal) ? Kind::Enum : Kind::Struct, path);
    for (const ast::Decl* member : nominal->members) collect(*member, path, found);
  }
}

TEST_F(LibraryNames, EveryRowIsDeclared) {
  PublicDeclarations declared;
  for (const ast::Module* module : {&core, &host})
    for (const ast::Stmt* stmt : module->statements)
      if (const auto* declaration = stmt->as<ast::DeclStmt>()) collect(*declaration->decl, module->name, declared);
  for (const library::Declaration& row : rows)
    EXPECT_TRUE(declared.contains({row.kind, std::string(row.path)}))
        << "stdlib has no public '" << row.path
        << "' of the kind that ir/LibraryNames.h gives. The compiler needs it: " << row.reason
        << ". Restore the declaration, or change its row.";
}

// An overload would add a signature to the symbol, and lowering would then find no witnesses.
TEST_F(LibraryNames, RequirementsHaveTheirPathsAsSymbols) {
  for (const library::Declaration& row : {library::equals, library::description})
    EXPECT_EQ(std::ranges::count(core.functions, row.path, &ast::FuncDecl::symbol), 1) << row.path;
}

} // namespace
} // namespace talus

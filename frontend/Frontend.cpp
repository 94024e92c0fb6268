#include "frontend/Frontend.h"

#include "frontend/Testing.h"
#include "frontend/sema/Sema.h"
#include "frontend/syntax/Lexer.h"
#include "frontend/syntax/Parse.h"
#include "frontend/tilgen/ModuleEmitter.h"

#include <algorithm>

namespace talus::frontend {
namespace {

ast::Module* loadInterface(ast::Name name, Imports& imports, ast::Context& context, Diagnostics& diagnostics) {
  ModuleReader* reader = imports.find(name);
  if (!reader) return nullptr;
  std::string text = interfaceOf(*reader);
  auto* module = context.make<ast::Module>();
  module->name = intern(name);
  module->isInterface = true;
  std::string path = format("<interface of {}>", name);
  syntax::parse(path, text, *module, context, diagnostics);
  diagnostics.addSource(path, std::move(text));
  return module;
}

/// Whether it does more than declare things and set constants.
bool hasTopLevelCode(const ast::Module& module) {
  return std::ranges::any_of(module.statements, [](const ast::Stmt* statement) {
    return !statement->is<ast::DeclStmt>() && !statement->is<ast::BindingStmt>();
  });
}

} // namespace

std::string interfaceOf(ModuleReader& reader) {
  std::string text;
  for (const std::string& name : reader.interfaceNames())
    for (const std::string& entry : reader.interface(name)) text.append(entry).push_back('\n');
  return text;
}

std::vector<Import> scanImports(const SourceFile& source) {
  // Every build scans every source, so it stops after the last line that could be an import, if that leaves nothing
  // open.
  std::string_view text = source.text;
  size_t last = text.rfind("import");
  if (last == std::string_view::npos) return {};
  Diagnostics faults;
  std::vector<syntax::Token> tokens = syntax::tokenize(source.path, text.substr(0, text.find('\n', last)), faults);
  bool endsInImport = tokens.size() > 2 && tokens[tokens.size() - 3].is("import");
  if (faults.hasErrors() || !endsInImport) tokens = syntax::tokenize(source.path, text, faults);
  std::vector<Import> imports;
  for (size_t i = 0; i + 1 < tokens.size(); i = std::max<size_t>(i, tokens[i].closer) + 1) {
    const syntax::Token& name = tokens[i + 1];
    if (!tokens[i].is("import") || !name.isName() || (i > 0 && tokens[i - 1].is("."))) continue;
    if (std::ranges::find(imports, name.text, &Import::name) == imports.end())
      imports.push_back({std::string(name.text), Location::at(source.path, name.line, name.column)});
    if (i > 1 && tokens[i - 2].is("@") && tokens[i - 1].isWord("testable"))
      std::ranges::find(imports, name.text, &Import::name)->isTestable = true;
  }
  return imports;
}

std::unique_ptr<Module> compile(std::span<const SourceFile> sources, const Options& options, Imports& imports,
                                Diagnostics& diagnostics) {
  unsigned earlierErrors = diagnostics.errorCount();
  ast::Context context;
  ast::Module tree{.name = intern(options.moduleName), .isMain = options.isMain, .isLibrary = options.isLibrary};
  bool isWorthChecking = true;
  for (const SourceFile& source : sources) {
    diagnostics.addSource(source.path, source.text);
    isWorthChecking &= syntax::parse(source.path, source.text, tree, context, diagnostics);
  }
  if (!isWorthChecking) return nullptr;
  if (options.isTestable) exposeInternals(tree);

  auto module = std::make_unique<Module>(options.moduleName);
  module->isProgram = hasTopLevelCode(tree);
  module->importedModules = &imports;
  sema::check(
      tree, context, [&](ast::Name name) { return loadInterface(name, imports, context, diagnostics); }, diagnostics);
  if (diagnostics.errorCount() != earlierErrors) return nullptr;

  for (sema::PrintedDeclaration& declaration : sema::printInterface(tree))
    module->interface.push_back({std::move(declaration.name), std::move(declaration.text)});
  tilgen::ModuleEmitter(tree, *module, options.isLibrary, diagnostics).emit();
  if (diagnostics.errorCount() != earlierErrors) return nullptr;
  return module;
}

} // namespace talus::frontend

#include "frontend/Tree.h"

#include "frontend/Testing.h"

namespace talus::frontend {

syntax::Lenience Tree::parseInto(ast::Module& home, SourceFile source, std::optional<size_t> focus) {
  syntax::Lenience lenience{focus};
  const std::string& text = texts[source.path] = std::move(source.text);
  syntax::parse(source.path, text, home, context, lenience);
  return lenience;
}

syntax::Lenience Tree::parse(SourceFile source, std::optional<size_t> focus) {
  return parseInto(module, std::move(source), focus);
}

void Tree::preload(std::string_view name, std::string interface) {
  auto* import = context.make<ast::Module>();
  import->name = intern(name);
  import->isInterface = true;
  imports[import->name] = import;
  parseInto(*import, {format("<interface of {}>", name), std::move(interface)}, std::nullopt);
}

void Tree::check(const Options& options, const InterfaceSource& interfaces) {
  module.name = intern(options.moduleName);
  module.isMain = options.isMain;
  module.isLibrary = options.isLibrary;
  if (options.isTestable) exposeInternals(module);
  auto load = [&](ast::Name name) {
    if (!imports.contains(name)) preload(name, interfaces(name));
    return imports[name];
  };
  sema::check(module, context, load, diagnostics, &index);
}

std::string_view Tree::textAt(Location location) const {
  auto found = texts.find(location.file());
  return found == texts.end() ? std::string_view() : found->second;
}

} // namespace talus::frontend

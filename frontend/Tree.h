// The frontend as an editor uses it: the same parser and checker as `compile`, but they go on past any error, and the
// tree is kept, with an index of what each name means.
#pragma once

#include "frontend/Frontend.h"
#include "frontend/sema/decls/Index.h"
#include "frontend/syntax/Parse.h"

namespace talus::frontend {

class Tree {
public:
  /// Adds a file to the module. If `focus` is set, only the bodies of the functions around that byte are read, so 0
  /// leaves out all of them.
  syntax::Lenience parse(SourceFile source, std::optional<size_t> focus = std::nullopt);
  /// Parses the interface of an import before `check` asks for it.
  void preload(std::string_view name, std::string interface);

  /// Gives the interface of a module, or empty text if there is none.
  using InterfaceSource = std::function<std::string(std::string_view name)>;
  void check(const Options& options, const InterfaceSource& interfaces);

  /// The text of the source or the interface that `location` lies in.
  std::string_view textAt(Location location) const;

  ast::Module module;
  sema::Index index;
  /// Those of the checker. `module.isDamaged` tells of syntax errors.
  Diagnostics diagnostics;
  /// The interfaces that were read, by their modules' names.
  std::map<std::string_view, ast::Module*> imports;

private:
  syntax::Lenience parseInto(ast::Module& home, SourceFile source, std::optional<size_t> focus);

  ast::Context context;
  std::map<std::string, std::string, std::less<>> texts;
};

} // namespace talus::frontend

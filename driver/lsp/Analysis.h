// One file, checked for an editor: what each of its names means, and where that is declared.
#pragma once

#include "driver/lsp/Workspace.h"
#include "frontend/syntax/Lexer.h"

namespace talus::lsp {

using sema::Mention;

/// Where something is declared.
struct Definition {
  /// As it was parsed from its source, and so perhaps unchecked. With no source, it is the interface's.
  const ast::Decl* decl = nullptr;
  /// The text that the extent of `decl` counts in.
  std::string_view text;
  /// Of the name in a source; empty if there is none. Equal for all that mean the same thing, in any analysis.
  Location location;
};

class Analysis {
public:
  /// With a `focus`, only the bodies of the functions around that byte are checked.
  Analysis(Workspace& workspace, std::string path, Text text, std::optional<size_t> focus);

  /// The token under the cursor. At the end of a name, it is that name. Null in a space or a comment.
  const syntax::Token* tokenAt(size_t offset) const;
  /// What the token declares, and what it uses. The `x` of `if let x {` does both.
  std::optional<Mention> declaredBy(const syntax::Token& token) const;
  std::optional<Mention> usedBy(const syntax::Token& token) const;
  std::optional<Mention> meaningOf(const syntax::Token& token) const;

  Definition definitionOf(const Mention& mention);
  Definition definitionOf(const ast::Decl& decl);

  Workspace& workspace;
  const std::string path;
  const Text text;
  std::unique_ptr<frontend::Tree> tree;
  syntax::Lenience parsed;
  const std::vector<syntax::Token>& tokens = parsed.tokens;
  /// The flags that hold for the file.
  driver::Options options;

private:
  struct Import {
    /// Of its source or its module file. Empty if it has neither.
    std::string path;
    std::string interface;
    /// Covers its interface and those of its imports.
    std::string hash;
  };
  const Import& load(const std::string& name, const std::string& importer);
  std::string outlineOf(const std::string& name, const std::string& source, std::string& importsHash);
  void check(frontend::Tree& checked, const frontend::Options& settings);
  std::vector<std::string> sourcesOf(std::string_view module) const;
  const ast::Decl* findInSource(const ast::Decl& imported);

  std::map<std::string, Import, std::less<>> imports;
  std::set<std::string> testableImports;
  std::unordered_map<const void*, Mention> declarations;
  /// Other modules' sources, parsed without their bodies.
  std::map<std::string, frontend::Tree> sources;
};

/// `text`, with a blank for each NUL, at which the lexer would give up.
std::string withoutNuls(std::string text);
/// A type as it was written, with no module's or outer type's name before it.
std::string spell(const ast::TypeRepr* type);

} // namespace talus::lsp

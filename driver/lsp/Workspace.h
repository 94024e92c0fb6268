// The files as the editor sees them: its open buffers, and for the rest what is on the disk.
#pragma once

#include "driver/ImportGraph.h"
#include "driver/lsp/Text.h"
#include "frontend/Tree.h"

#include <set>

namespace talus::lsp {

struct Document {
  std::string uri;
  Text text;
  std::optional<int64_t> version;
  /// The files that its last check read. Empty if they are not known.
  std::set<std::string> dependencies;
  /// What `--explain` prints for it, once that is known.
  std::optional<std::string> explanation;
};

/// The interface of a source file, made without its bodies and in spite of its errors.
struct Outline {
  std::string sourceHash;
  /// Covers the interfaces of its imports.
  std::string importsHash;
  std::string interface;
};

/// The server keeps one, and each job works on its own copy.
class Workspace {
public:
  explicit Workspace(driver::Options flags) : flags(std::move(flags)) {}

  /// Empty if the file cannot be read. A file on the disk is read once, so only a job may ask.
  const Text& textOf(const std::string& path);
  bool exists(const std::string& path) const;
  driver::UnsavedFiles unsavedFiles() const;
  std::string uriOf(const std::string& path) const;
  /// For `talus check` of this file, with the settings of its `talus.toml`.
  driver::Options optionsFor(const std::string& path, Diagnostics& diagnostics) const;
  /// The sources in the editor's folders, and in those where `path` seeks its imports.
  std::set<std::string> sourcesAround(const std::string& path) const;

  /// Parses the standard library's interface, which saves each job that work.
  void prepare();
  /// An empty tree. The first has what `prepare` parsed.
  std::unique_ptr<frontend::Tree> makeTree();

  /// The folders that the editor has open.
  std::set<std::string> folders;
  /// By path.
  std::map<std::string, Document> documents;
  /// By path, with `@testable ` before it for such an import.
  std::map<std::string, Outline> outlines;
  /// The keys of the outlines that this job has made.
  std::set<std::string> newOutlines;

private:
  driver::Options flags;
  std::map<std::string, Text> diskTexts;
  std::unique_ptr<frontend::Tree> prepared;
};

/// The installed sources of a module of the standard library.
std::vector<std::string> librarySources(std::string_view module);
/// The module of the standard library that this file is a source of. Empty if none.
std::string libraryModuleOf(const std::string& path);
/// The names of the sources and module files in a folder.
std::set<std::string> modulesIn(const std::string& folder);
/// Empty if the module file cannot be read.
std::string interfaceOfModuleFile(const std::string& path);

} // namespace talus::lsp

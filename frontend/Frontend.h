// From source text to raw TIL.
#pragma once

#include "ir/Module.h"
#include "support/Diagnostics.h"

#include <memory>
#include <span>

namespace talus::frontend {

struct SourceFile {
  /// As messages should show it.
  std::string path;
  std::string text;
};

struct Import {
  std::string name;
  Location location;
  bool isTestable = false;
};

/// The modules that a source names in its imports, in order, each once. Faults are left for `compile` to report.
std::vector<Import> scanImports(const SourceFile& source);

/// The interface of a compiled module, as one text.
std::string interfaceOf(ModuleReader& reader);

struct Options {
  std::string moduleName;
  /// This is the file that is run, so it may have top-level statements.
  bool isMain = false;
  /// This is the standard library: its instructions get no locations, and every body travels.
  bool isLibrary = false;
  /// It is compiled for a `@testable import`.
  bool isTestable = false;
};

/// Compiles the files of one module. Gives null if it reported an error.
///
/// `imports` must hold `Core`, unless that is what is compiled, and must outlive the result.
std::unique_ptr<Module> compile(std::span<const SourceFile> sources, const Options& options, Imports& imports,
                                Diagnostics& diagnostics);

} // namespace talus::frontend

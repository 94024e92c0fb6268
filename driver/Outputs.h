// The files that a command leaves for the user and for build tools.
#pragma once

#include "driver/ImportGraph.h"
#include "driver/TextList.h"

#include <llvm/Support/FileUtilities.h>

#include <list>

namespace talus::driver {

/// Replaces all of a command's outputs, or none, so that a full disk cannot leave a new library with an old header.
/// Each is written beside its place, and `commit` renames them. The methods throw a `Failure`.
class Outputs {
public:
  /// No output may replace one of the inputs.
  explicit Outputs(TextList inputs) : inputs(std::move(inputs)) {}

  /// Gives the path at which the bytes can be read until `commit`. A device or a pipe is written at once.
  std::string add(const std::string& path, std::string_view bytes, bool executable = false);
  /// The same, but a file that has these bytes already is left alone, so that what depends on it is not built again.
  std::string addIfChanged(const std::string& path, std::string_view bytes);
  /// A symbolic link at `path`, which may replace only another link.
  void addLink(const std::string& path, const std::string& target);
  void commit();

private:
  /// A temporary file beside `destination`. It is removed unless `commit` has renamed it.
  struct Draft {
    explicit Draft(const std::string& destination);

    std::string destination;
    std::string path;
    llvm::FileRemover remover;
  };

  TextList inputs;
  std::list<Draft> drafts;
};

/// The sources and module files of a build, and the objects beside the latter.
TextList inputFilesOf(const ImportGraph& graph);

} // namespace talus::driver

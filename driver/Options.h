// The command line of `talus`.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace talus::driver {

enum class Command : uint8_t { Run, Build, Compile, Link, Complete, Check, Test, Format, Lsp, Clean };
enum class Emit : uint8_t { Files, RawTil, Til, Interface, Llvm, Assembly, Dot, RawDot };

struct Options {
  Command command = Command::Run;
  /// Text to print in place of running the command: the help or the version.
  std::string reply;

  std::vector<std::string> inputs;
  std::vector<std::string> programArguments;
  std::string output;
  std::string depfile;
  std::string versionScript;
  Emit emit = Emit::Files;
  /// If not empty, only functions whose symbols hold this text are drawn.
  std::string function;
  /// Only the tests whose names hold this text are run.
  std::string testFilter;

  std::vector<std::string> importFolders;
  std::vector<std::string> libraryFolders;
  std::vector<std::string> libraries;
  /// Empty for the default.
  std::string cacheFolder;
  std::string cpu;
  /// Where `talus.toml` is sought, if not from the first input's folder; and the one that was read, if any.
  std::string projectFolder, projectFile;
  /// Zero for all cores.
  unsigned jobs = 0;

  bool optimize = true;
  bool debugInfo = false;
  bool resilient = false;
  bool trapNan = false;
  bool trapKinks = false;
  /// It makes a library, or the C interface for one. `--static` sets both of these.
  bool shared = false;
  bool isStatic = false;
  /// See LazyLibrary.h. With `entry`, the output extends the input with the derivative of that number.
  bool lazy = false;
  std::optional<size_t> entry;
  /// That of the lazy library which is being built or extended.
  std::string soname;
  bool interpret = false;
  /// Interprets the program as it is after `specialize`.
  bool oracle = false;
  /// Interprets the program, with `now()` counting its work.
  bool countWork = false;
  bool explain = false;
  bool verbose = false;
  bool stats = false;
  bool timePasses = false;
  bool verify = false;
  bool restat = false;
  /// `talus format` changes no file.
  bool checkOnly = false;
  /// If not empty, the inputs are the files of this module of the standard library.
  std::string libraryModule;

  /// Statistics and times come only from a real compilation, so these flags bypass the cache.
  bool measures() const { return stats || timePasses; }
  /// Whether code from outside this build may call any public function of its modules.
  bool servesImporters() const { return resilient || isStatic; }
};

/// Throws a `Failure` on wrong usage.
Options parseCommandLine(std::span<const std::string> words);

} // namespace talus::driver

#include "driver/LinkCommand.h"

#include "driver/Failure.h"
#include "driver/Process.h"
#include "support/Files.h"

#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <deque>

namespace talus::driver {
namespace {

constexpr const char* systemFolders[] = {TALUS_SYSTEM_LIBRARY_FOLDERS};

#ifdef TALUS_SANITIZER_LINK
/// Only the C++ compiler knows where the sanitizer's library is.
constexpr bool isSanitized = true;
constexpr const char* compiler[] = {TALUS_SANITIZER_LINK};
#else
constexpr bool isSanitized = false;
constexpr const char* compiler[] = {"c++"};
#endif

std::string systemFile(std::string_view name) {
  for (const char* folder : systemFolders)
    if (std::string path = joinPath(folder, name); isFile(path)) return path;
  return "";
}

void extend(TextList& words, const TextList& more) { words.insert(words.end(), more.begin(), more.end()); }

/// The inputs, the user's flags and the runtime, in the linker's own spelling. Both kinds of command share them.
TextList linkerArguments(const LinkRequest& request) {
  TextList words = request.files;
  extend(words, request.flags);
  words.push_back(libraryArchive());
  extend(words,
         {request.exportsRuntime ? "--whole-archive" : "--no-whole-archive", runtimeArchive(), "--no-whole-archive"});
  // The runtime's libraries. With `--as-needed`, a program loads oneTBB only if it uses `parallelMap`, and ICU only if
  // it reads text or needs Unicode's tables.
  extend(words, {"--gc-sections", "--as-needed", "-ltbb", "-lm", "-lpthread", "-licuuc"});
  // A sanitized library leaves the sanitizer's functions undefined, for the program that loads it to supply.
  if (request.shared && !isSanitized) words.emplace_back("--no-undefined");
  return words;
}

} // namespace

std::string runtimeArchive() { return joinPath(libraryFolder(), "libTalusRuntime.a"); }
std::string libraryArchive() { return joinPath(libraryFolder(), "libTalusLibrary.a"); }

LinkCommand linkCommand(const LinkRequest& request) {
  TextList first{systemFile("crti.o"), systemFile("crtbeginS.o")};
  if (!request.shared) first.insert(first.begin(), systemFile("Scrt1.o"));
  TextList last{systemFile("crtendS.o"), systemFile("crtn.o")};
  if (isSanitized || !isFile(TALUS_LINKER) || !std::ranges::all_of(first, isFile) ||
      !std::ranges::all_of(last, isFile)) {
    TextList command(std::begin(compiler), std::end(compiler));
    extend(command, {request.shared ? "-shared" : "-pie", "-o", request.output});
    for (const std::string& word : linkerArguments(request)) extend(command, {"-Xlinker", word});
    return {command, false};
  }
  // -O0 leaves equal constants apart, which costs some kilobytes and saves time.
  TextList command{TALUS_LINKER, "--eh-frame-hdr", "--hash-style=gnu", "--threads=1", "-O0", "-o", "-"};
  extend(command, request.shared ? TextList{"-shared"} : TextList{"-pie", "--dynamic-linker=" TALUS_DYNAMIC_LINKER});
  extend(command, first);
  extend(command, linkerArguments(request));
  for (const char* folder : systemFolders) command.push_back(std::string("-L") + folder);
  extend(command, {"-lstdc++", "-lm", "-lgcc_s", "-lgcc", "-lc"});
  extend(command, last);
  return {command, true};
}

bool canMergeObjects() { return isFile(TALUS_LINKER); }

std::string mergeObjects(const TextList& objects) {
  llvm::SmallString<64> folder;
  llvm::sys::path::system_temp_directory(/*ErasedOnReboot=*/true, folder);
  TextList command{TALUS_LINKER, "-r", "--threads=1", "-o", "-"};
  std::deque<llvm::FileRemover> removers;
  for (const std::string& object : objects) {
    removers.emplace_back(command.emplace_back(temporaryPathIn(folder.str())));
    writeOrFail(command.back(), object);
  }
  ProcessResult result = runProcess(command);
  if (!result.succeeded) internalError("the linker could not make one object of the module: " + result.messages);
  return std::move(result.output);
}

} // namespace talus::driver

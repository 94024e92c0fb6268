#include "driver/Libraries.h"

#include "driver/Stamp.h"
#include "support/Files.h"

#include <llvm/ADT/Twine.h>
#include <llvm/BinaryFormat/Magic.h>

#include <algorithm>
#include <filesystem>

namespace talus::driver {
namespace {

bool isSharedLibrary(const std::string& path) {
  llvm::file_magic kind;
  return !llvm::identify_magic(path, kind) && kind == llvm::file_magic::elf_shared_object;
}

/// A search path has no way to escape these.
bool fitsSearchPath(std::string_view folder) { return folder.find_first_of(":$") == std::string_view::npos; }

TextList searchPathFor(const TextList& folders, const Options& options) {
  TextList path;
  // What `talus run` and `talus test` link stays in the cache.
  bool staysInCache = options.command == Command::Run || options.command == Command::Test;
  if (!staysInCache && !isStream(options.output) && !folders.empty()) {
    std::error_code ignored;
    std::filesystem::path home = std::filesystem::current_path(ignored) / folderOf(options.output);
    for (const std::string& folder : folders)
      if (std::string way = std::filesystem::relative(folder, home, ignored); !way.empty() && fitsSearchPath(way))
        path.push_back("$ORIGIN/" + way);
    path.emplace_back("$ORIGIN");
  }
  path.insert(path.end(), folders.begin(), folders.end());
  return path;
}

} // namespace

TextList namedLibraries(const Options& options) {
  TextList found;
  for (const std::string& name : options.libraries) {
    TextList candidates;
    for (const std::string& folder : options.libraryFolders)
      for (const char* extension : {".so", ".a"})
        candidates.push_back(joinPath(folder, name.starts_with(':') ? name.substr(1) : "lib" + name + extension));
    if (auto first = std::ranges::find_if(candidates, isFile); first != candidates.end()) found.push_back(*first);
  }
  return found;
}

bool isTalusArchive(const std::string& path) {
  return path.ends_with(".a") && readFile(path).value_or("").find(Stamp::magic) != std::string::npos;
}

LinkerWords linkerWordsFor(const std::vector<LinkInput>& inputs, const Options& options) {
  LinkerWords words;
  TextList folders;
  for (const LinkInput& input : inputs) {
    std::string folder = realPath(joinPath(folderOf(input.path), "."));
    std::string name = fileNameOf(input.path);
    auto hidesIt = [&](const std::string& other) { return other != folder && isFile(joinPath(other, name)); };
    if (!isSharedLibrary(input.path) || !fitsSearchPath(folder) || std::ranges::any_of(folders, hidesIt)) {
      words.files.push_back(joinPath(folder, name));
      for (const std::string& shard : input.shards) words.files.push_back(joinPath(folder, fileNameOf(shard)));
      continue;
    }
    // Given as a path, a library with no soname would be sought by that path alone.
    words.files.insert(words.files.end(), {"-L" + folder, "-l:" + name});
    folders.push_back(folder);
  }
  for (const std::string& folder : options.libraryFolders) {
    words.flags.push_back("-L" + folder);
    if (std::string absolute = realPath(folder); !absolute.empty()) folders.push_back(absolute);
  }
  for (const std::string& folder : searchPathFor(folders, options)) words.flags.push_back("-rpath=" + folder);
  for (const std::string& library : options.libraries) words.flags.push_back("-l" + library);
  return words;
}

} // namespace talus::driver

// A snapshot is a list of the toolchain's version, the flags and the units; then the list's size; then `magic`.
#include "driver/LazyLibrary.h"

#include "driver/Build.h"
#include "driver/Failure.h"
#include "driver/LinkCommand.h"
#include "support/Hash.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(NotLazyLibrary, "'{}' is not a library that 'talus build --shared --lazy' made");
TALUS_DIAGNOSTIC(LazyLibraryIsStale, "Talus has changed since '{}' was built; build or load that module again");

constexpr std::string_view magic = "talus-lazy";
constexpr size_t sizeDigits = 16;
constexpr bool Options::* keptFlags[] = {&Options::optimize, &Options::trapNan, &Options::trapKinks, &Options::verify};

std::string toolchainOf(const ImportGraph& graph, const Options& options) {
  Hasher hasher;
  hasher.add(configurationHash(options)).add(fileVersion(runtimeArchive())).add(fileVersion(libraryArchive()));
  for (const Unit& unit : graph)
    if (unit.isPrebuilt()) hasher.add(fileVersion(unit.path));
  return hasher.finish();
}

/// A source is followed by its text, and so differs from a module file even if it is empty.
std::string encodeUnit(const Unit& unit) {
  TextList imports;
  for (size_t import : unit.imports) imports.push_back(toText(import));
  TextList fields{unit.name, unit.path, encodeList(imports)};
  if (!unit.isPrebuilt()) fields.push_back(unit.sources.front().text);
  return encodeList(fields);
}

std::optional<Unit> decodeUnit(std::string_view bytes, size_t position) {
  TextList fields = decodeList(bytes);
  if (fields.size() < 3) return std::nullopt;
  Unit unit{.name = fields[0], .path = fields[1], .isLibrary = fields.size() == 3};
  for (const std::string& import : decodeList(fields[2]))
    if (!llvm::to_integer(import, unit.imports.emplace_back()) || unit.imports.back() >= position) return std::nullopt;
  if (!unit.isLibrary) unit.sources.push_back({unit.path, fields[3]});
  return unit;
}

/// Empty if the library has none.
std::string_view snapshotIn(std::string_view library) {
  size_t size = 0;
  size_t trailer = sizeDigits + magic.size();
  if (library.size() < trailer || !library.ends_with(magic) ||
      !llvm::to_integer(library.substr(library.size() - trailer, sizeDigits), size, 16) ||
      size > library.size() - trailer)
    return {};
  return library.substr(library.size() - trailer - size);
}

} // namespace

bool canBeLazy(const ImportGraph& graph, const Options& options) {
  auto isCarried = [](const Unit& unit) { return unit.isLibrary == unit.isPrebuilt() && !unit.isTestable; };
  bool reportsOnAll = options.debugInfo || options.explain || options.measures();
  return options.inputs.size() == 1 && options.libraries.empty() && !options.servesImporters() && !reportsOnAll &&
         std::ranges::all_of(graph, isCarried);
}

std::string snapshotOf(const ImportGraph& graph, const Options& options) {
  std::string flags;
  for (auto flag : keptFlags) flags += options.*flag ? '1' : '0';
  std::string cache = options.cacheFolder.empty() ? "" : realPath(options.cacheFolder);
  TextList fields{toolchainOf(graph, options), flags, options.cpu, cache};
  for (const Unit& unit : graph) fields.push_back(encodeUnit(unit));
  std::string list = encodeList(fields);
  return list + llvm::utohexstr(list.size(), false, sizeDigits) + std::string(magic);
}

std::string sonameOf(std::string_view snapshot) { return format("talus-{}.so", hashText(snapshot)); }

ImportGraph restoreSnapshot(Options& options) {
  const std::string& path = options.inputs.front();
  std::string library = readOrFail(path);
  std::string_view snapshot = snapshotIn(library);
  constexpr size_t firstUnit = 4;
  TextList fields = decodeList(snapshot.substr(0, snapshot.size() - sizeDigits - magic.size()));
  if (fields.size() <= firstUnit || fields[1].size() != std::size(keptFlags)) fail({}, NotLazyLibrary, path);
  for (size_t i = 0; i < std::size(keptFlags); ++i) options.*keptFlags[i] = fields[1][i] == '1';
  options.cpu = fields[2];
  if (options.cacheFolder.empty()) options.cacheFolder = fields[3];
  options.shared = true;
  if (options.entry) options.soname = sonameOf(snapshot);
  ImportGraph graph;
  for (const std::string& field : std::span(fields).subspan(firstUnit)) {
    std::optional<Unit> unit = decodeUnit(field, graph.size());
    if (!unit) fail({}, NotLazyLibrary, path);
    graph.push_back(std::move(*unit));
  }
  if (!isKnownCpu(options.cpu) || fields[0] != toolchainOf(graph, options))
    fail({}, LazyLibraryIsStale, graph.back().path);
  return graph;
}

} // namespace talus::driver

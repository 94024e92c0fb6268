#include "driver/Link.h"

#include "driver/Archive.h"
#include "driver/Build.h"
#include "driver/Failure.h"
#include "driver/Libraries.h"
#include "driver/LinkCommand.h"
#include "driver/LoadChecks.h"
#include "driver/Process.h"
#include "support/Hash.h"

#include <llvm/Support/FileUtilities.h>

#include <algorithm>
#include <set>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(LinkedAgainstOtherVersion,
                 "'{}' was compiled against another version of '{}' than the one in '{}'; compile {} again");
TALUS_DIAGNOSTIC(LinkLacksImport, "'{}' imports '{}', but no input holds that module; add {}.o");
TALUS_DIAGNOSTIC(LinkHasModuleTwice, "both '{}' and '{}' hold the module '{}'; give only one of them");
TALUS_DIAGNOSTIC(LinkOfOtherRelease, "'{}' was made by Talus {}, but this is Talus {}; compile it again");
TALUS_DIAGNOSTIC(LinkHasNoProgram,
                 "no input has top-level statements to run; add the main module's object, or '--shared'");
TALUS_DIAGNOSTIC(LinkHasTwoPrograms, "both '{}' and '{}' have top-level statements; give only one of them");
TALUS_DIAGNOSTIC(LinkInputIsNotObject,
                 "'{}' is not an object or a library; 'talus compile' writes the .o file to link");
TALUS_DIAGNOSTIC(LinkLacksCFunction,
                 "no library defines the C function '{}'; name its library with '-l', and its folder with '-L'");
TALUS_DIAGNOSTIC(LinkHasCFunctionTwice, "'{}' exports the C function '{}', but another input defines that symbol too; "
                                        "rename the function or its module");
TALUS_DIAGNOSTIC(LinkerFailed, "the linker failed:\n{}");

struct TalusObject {
  std::string label;
  Stamp stamp;
};

/// Whether the linker's output says that `symbol` is undefined, in the words of LLD or of the GNU linker.
bool reportsUndefined(std::string_view output, std::string_view symbol) {
  return output.find(format("undefined symbol: {}\n", symbol)) != std::string::npos ||
         output.find(format("undefined reference to `{}'", symbol)) != std::string::npos;
}

bool reportsDuplicate(std::string_view output, std::string_view symbol) {
  return output.find(format("duplicate symbol: {}\n", symbol)) != std::string::npos ||
         output.find(format("multiple definition of `{}'", symbol)) != std::string::npos;
}

/// The stamps of one link's inputs, and the checks that they allow.
class InputSet {
public:
  explicit InputSet(const std::vector<LinkInput>& inputs) {
    for (const LinkInput& input : inputs) {
      std::string bytes = readOrFail(input.path);
      if (input.path.ends_with(".talus") || ModuleFile::hasMagic(bytes)) fail({}, LinkInputIsNotObject, input.label);
      std::vector<Stamp> stamps = Stamp::allOf(bytes);
      hasForeignInput |= stamps.empty();
      for (Stamp& stamp : stamps) objects.push_back({input.label, std::move(stamp)});
    }
  }

  /// Adds the modules that only a library of `-l` holds.
  void addLibrary(const std::string& path) {
    hasForeignInput |= isTalusArchive(path);
    for (Stamp& stamp : Stamp::allOf(readOrFail(path)))
      if (std::ranges::none_of(objects, [&](const TalusObject& held) { return held.stamp.module == stamp.module; }))
        objects.emplace_back(TalusObject{path, std::move(stamp)}).stamp.cExports.clear();
  }

  /// A later link will add inputs.
  void expectMore() { hasForeignInput = true; }

  void check(bool needsProgram) {
    const TalusObject* program = nullptr;
    for (const TalusObject& object : objects) {
      if (object.stamp.compilerVersion != TALUS_VERSION)
        fail({}, LinkOfOtherRelease, object.label, object.stamp.compilerVersion, TALUS_VERSION);
      auto [first, isNew] = byModule.emplace(object.stamp.module, &object);
      if (!isNew) fail({}, LinkHasModuleTwice, first->second->label, object.label, object.stamp.module);
      provided.insert(object.stamp.provided.begin(), object.stamp.provided.end());
      if (!object.stamp.definesMain) continue;
      if (program) fail({}, LinkHasTwoPrograms, program->label, object.label);
      program = &object;
    }
    Diagnostics diagnostics;
    for (const TalusObject& object : objects)
      for (const Fact& fact : object.stamp.used) checkUse(object, fact, diagnostics);
    if (needsProgram && !program && !hasForeignInput) diagnostics.error({}, LinkHasNoProgram);
    flushOrFail(diagnostics);
  }

  /// Puts the linker's complaints in the user's terms, where they are about C functions.
  [[noreturn]] void explainFailure(std::string output) const {
    Diagnostics diagnostics;
    for (const TalusObject& object : objects)
      for (const auto& [symbol, declaration] : object.stamp.cFunctions)
        if (reportsUndefined(output, symbol)) diagnostics.error(declaration, LinkLacksCFunction, symbol);
    for (const TalusObject& object : objects)
      for (const Stamp::CExport& exported : object.stamp.cExports)
        if (reportsDuplicate(output, exported.symbol))
          diagnostics.error({}, LinkHasCFunctionTwice, object.label, exported.symbol);
    flushOrFail(diagnostics);
    while (output.ends_with('\n')) output.pop_back();
    fail({}, LinkerFailed, output);
  }

  std::vector<Stamp::CExport> cExports() const {
    std::vector<Stamp::CExport> all;
    for (const TalusObject& object : objects)
      all.insert(all.end(), object.stamp.cExports.begin(), object.stamp.cExports.end());
    return all;
  }

  /// The facts that are used of modules in inputs with no stamp.
  std::set<Fact> uncheckedFacts() const {
    std::set<Fact> facts;
    for (const TalusObject& object : objects)
      for (const Fact& fact : object.stamp.used)
        if (!byModule.contains(fact.module)) facts.insert(fact);
    return facts;
  }

  void appendStampsTo(std::string& library) const {
    for (const TalusObject& object : objects) object.stamp.appendTo(library);
  }

private:
  void checkUse(const TalusObject& object, const Fact& fact, Diagnostics& diagnostics) const {
    auto provider = byModule.find(fact.module);
    if (provider == byModule.end()) {
      // An input with no stamp, such as an archive, may hold the module.
      if (!hasForeignInput) diagnostics.error({}, LinkLacksImport, object.label, fact.module, fact.module);
    } else if (!provided.contains(fact)) {
      diagnostics.error({}, LinkedAgainstOtherVersion, object.label, fact.module, provider->second->label,
                        object.stamp.module);
    }
  }

  std::vector<TalusObject> objects;
  /// Whether some input has no stamp, so that what it defines is unknown.
  bool hasForeignInput = false;
  std::map<std::string, const TalusObject*> byModule;
  std::set<Fact> provided;
};

std::string linkStatically(std::vector<LinkInput> inputs, const Options& options) {
  if (options.versionScript.empty())
    for (const std::string& path : {libraryArchive(), runtimeArchive()}) inputs.push_back({path, path});
  return archiveOf(inputs);
}

} // namespace

std::string link(const std::vector<LinkInput>& inputs, const Options& options, Cache& cache) {
  InputSet set(inputs);
  for (const std::string& library : namedLibraries(options)) set.addLibrary(library);
  if (!options.versionScript.empty()) set.expectMore();
  set.check(!options.shared);
  if (options.isStatic) return linkStatically(inputs, options);

  std::string output = cache.temporaryPath();
  std::string exports = cache.temporaryPath();
  std::string standIns = cache.temporaryPath();
  llvm::FileRemover standInsRemover(standIns);
  llvm::FileRemover outputRemover(output);
  llvm::FileRemover exportsRemover(exports);
  auto [files, flags] = linkerWordsFor(inputs, options);
  LinkRequest request{.output = output, .shared = options.shared, .files = files, .flags = flags};
  if (std::set<Fact> unchecked = set.uncheckedFacts(); !unchecked.empty()) {
    writeOrFail(standIns, standInScript(unchecked));
    request.files.push_back(standIns);
  }
  // A library for C exports only its C interface. One for Talus programs exports every symbol, the runtime's included,
  // so that it and the program use one runtime.
  std::vector<Stamp::CExport> cExports = set.cExports();
  request.exportsRuntime = options.shared && !options.entry && (cExports.empty() || options.resilient);
  if (options.lazy) request.flags.insert(request.flags.end(), {"-Bsymbolic", "-soname=" + options.soname});
  if (options.entry) request.flags.insert(request.flags.end(), {"-Bsymbolic", realPath(options.inputs[0])});
  if (options.shared && !cExports.empty()) {
    writeOrFail(exports, versionScript(cExports, !request.exportsRuntime));
    request.flags.push_back("--version-script=" + exports);
  }

  LinkCommand command = linkCommand(request);
  auto start = std::chrono::steady_clock::now();
  ProcessResult result = runProcess(command.words);
  if (options.timePasses) printStepTime("link", "all modules", std::chrono::steady_clock::now() - start);
  if (!result.succeeded) set.explainFailure(std::move(result.messages));
  std::string bytes = command.printsResult ? std::move(result.output) : readOrFail(output);
  if (request.exportsRuntime && !options.lazy) set.appendStampsTo(bytes);
  return bytes;
}

std::string versionScriptFor(const std::vector<LinkInput>& inputs, const Options& options) {
  return versionScript(InputSet(inputs).cExports(), !options.resilient);
}

Linked linkThroughCache(const std::vector<LinkInput>& inputs, const Options& options, Cache& cache) {
  Hasher hasher;
  hasher.add(configurationHash(options)).add(fileVersion(runtimeArchive())).add(toText(options.shared));
  hasher.add(fileVersion(libraryArchive())).add(options.soname);
  for (const std::string& flag : linkerWordsFor({}, options).flags) hasher.add(flag);
  // An object in the cache is named by its hash already. Any other, whose label is its path, must be read.
  for (const LinkInput& input : inputs) {
    hasher.add(input.label == input.path ? hashText(readOrFail(input.path)) : fileNameOf(input.path));
    for (const std::string& shard : input.shards) hasher.add(fileNameOf(shard));
  }
  std::string key = hasher.finish();
  // Only the linker knows which files `-l` names, so no key can cover them, and the link runs every time.
  if (std::optional<std::string> name = cache.record(key); name && options.libraries.empty() && !options.measures())
    if (std::optional<std::string> bytes = cache.blob(*name)) return {cache.blobPath(*name), std::move(*bytes)};
  std::string bytes = link(inputs, options, cache);
  std::string name = cache.storeBlob(bytes, true);
  cache.storeRecord(key, name);
  return {cache.blobPath(name), std::move(bytes)};
}

} // namespace talus::driver

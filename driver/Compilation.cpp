#include "driver/Compilation.h"

#include "driver/Failure.h"
#include "driver/LinkCommand.h"
#include "driver/LoadChecks.h"
#include "driver/Prebuilt.h"
#include "driver/TilInput.h"
#include "ir/CFunctions.h"
#include "ir/verify/Verifier.h"
#include "passes/opt/FunctionFacts.h"
#include "support/Files.h"
#include "support/Hash.h"

#include <algorithm>
#include <unistd.h>
#include <unordered_set>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(NoSuchEntry, "the module '{}' has no entry {}");

/// Whether LLVM would take so long that one object is best made on several cores, and then merged.
bool isWorthSharding(const Module& module) {
  constexpr size_t fewestInstructions = 20'000;
  size_t size = 0;
  for (const Function* function : structuredFunctions(module)) size += sizeOf(function->entry());
  return size >= fewestInstructions;
}

} // namespace

Compilation::Compilation(const Options& options, std::vector<ImportLocation> imports)
    : options(options), importLocations(std::move(imports)), importedFiles({}, diagnostics),
      passes{diagnostics,
             {.optimize = options.optimize,
              .resilient = options.resilient,
              .trapsNans = options.trapNan,
              .trapsKinks = options.trapKinks,
              .vectorBits = vectorBitsOf(options.cpu),
              .verifyEach = options.verify,
              .timePasses = options.timePasses,
              .explanation = options.explain ? &explanation : nullptr}} {
  for (const ImportLocation& import : importLocations) importedFiles.setPath(import.name, import.path, import.isBuilt);
}

void Compilation::flush() { flushOrFail(diagnostics); }

std::unique_ptr<Module> Compilation::runFrontend(const Unit& unit, Diagnostics& messages) {
  for (const frontend::SourceFile& source : unit.sources) {
    diagnostics.addSource(source.path, source.text);
    for (const frontend::Import& import : frontend::scanImports(source)) importedFiles.find(import.name);
  }
  flush();
  frontend::Options settings{.moduleName = isLibrary ? unit.name : stemOf(unit.path),
                             .isMain = role == Role::Root || role == Role::Program,
                             .isLibrary = isLibrary,
                             .isTestable = unit.isTestable};
  return frontend::compile(unit.sources, settings, importedFiles, messages);
}

std::unique_ptr<Module> Compilation::buildCInterface(const Unit& unit) {
  // The source is checked a second time, for its raw TIL. Its warnings were printed the first time, so drop them.
  Diagnostics repeated;
  std::unique_ptr<Module> raw = runFrontend(unit, repeated);
  ModuleFile* subject = importedFiles.find(stemOf(unit.path));
  ModuleFile* support = importedFiles.find(library::hostModule);
  if (!raw || !subject || !support) return nullptr;
  cInterface = host::describeInterface(*raw, *subject, importedFiles);
  host::checkSymbols(*cInterface, *raw, diagnostics);
  cInterface->isLazy = options.lazy;
  cInterface->onlyEntry = options.entry;
  if (options.entry && *options.entry >= cInterface->allEntries().size())
    fail({}, NoSuchEntry, raw->name, *options.entry);
  return host::buildThunks(*cInterface, *support);
}

void Compilation::generateTil(const Unit& unit) {
  StepTimes::Stopwatch watch(stepTimes(), "frontend");
  role = unit.role;
  isLibrary = unit.isLibrary;
  sourceHash = hashText(unit.sources.front().text);
  if (unit.name != library::coreModule) importedFiles.find(library::coreModule);
  if (isTil(unit.path))
    current = readTil(unit.sources.front(), role == Role::Program, importedFiles, diagnostics);
  else
    current = role == Role::CInterface ? buildCInterface(unit) : runFrontend(unit, diagnostics);
  flush();
  if (!current) internalError("the frontend failed with no message");
  isFinal = isTil(unit.path) && hasOwnership(*current);
  current->importedModules = &importedFiles;
  if (options.verify && options.emit != Emit::RawTil && !verifyModule(*current, diagnostics)) {
    diagnostics.flush();
    internalError("the raw TIL is not valid");
  }
}

std::string Compilation::differentiate() {
  std::optional<StepTimes::Stopwatch> watch(std::in_place, stepTimes(), "write the module file");
  CompiledModuleWriter writer(*current);
  TextList symbols;
  for (const Function* function : current->functions())
    if (!function->isDeclaration()) symbols.push_back(function->name);
  watch.reset();
  // All of the standard library's bodies travel, so its importers run the passes on them.
  if (options.oracle) {
    runPass(pass::specialize, *current, passes);
  } else if (!isLibrary && !isFinal) {
    if (linksPrebuilt()) callPrebuilt(*current, passes);
    runMandatoryPasses(*current, passes);
  }
  if (isLibrary && !current->globals.empty()) internalError("the standard library can have no globals");
  flush();
  writeAll(STDERR_FILENO, explanation);
  explanation.clear();

  watch.emplace(stepTimes(), "write the module file");
  std::string bytes = writer.finish(current->witnesses, importedFiles.records());
  std::unique_ptr<ModuleFile> file = ModuleFile::fromBytes(bytes, current->name, diagnostics);
  flush();
  std::vector<Fact> provided = interfaceFacts(*file);
  for (const std::string& symbol : symbols)
    if (file->bodyHash(symbol) != 0) provided.push_back(Fact::in(*file, symbol));
  if (!isLibrary) madeStamp = makeStamp(std::move(provided));
  return bytes;
}

std::string Compilation::writeTil() {
  StepTimes::Stopwatch watch(stepTimes(), "write TIL");
  return writeWholeModule(*current);
}

void Compilation::restoreTil(const Unit& unit, const std::string& path, const TextList& needed, Stamp made) {
  StepTimes::Stopwatch watch(stepTimes(), "read TIL");
  role = unit.role;
  madeStamp = std::move(made);
  if (std::unique_ptr<ModuleFile> file = ModuleFile::open(path, diagnostics))
    current = file->readPart([&](std::string_view symbol) { return std::ranges::binary_search(needed, symbol); });
  flush();
  isFinal = isTil(unit.path) && hasOwnership(*current);
  current->importedModules = &importedFiles;
}

bool Compilation::linksPrebuilt() const {
  auto mayHaveSome = [](const ImportLocation& import) {
    return import.isLibrary && import.name != library::coreModule;
  };
  bool isInterpreted = options.interpret || options.countWork;
  bool needsBodies = isInterpreted || options.trapNan || options.trapKinks || options.emit == Emit::Til;
  return !needsBodies && std::ranges::any_of(importLocations, mayHaveSome);
}

void Compilation::optimize() {
  if (isLibrary) {
    keepOnlyPrebuilt(*current);
    runMandatoryPasses(*current, passes);
  }
  if (!options.oracle && !isFinal) runFinalPasses(*current, passes);
  flush();
  writeAll(STDERR_FILENO, explanation);
}

CodegenOptions Compilation::prepareCodegen(bool isStamped) {
  // A module's start calls those of its imports, but the standard library has no globals, and so nothing to start.
  for (const ImportLocation& import : importLocations)
    if (import.isLibrary) std::erase(current->imports, import.name);
  CodegenOptions settings{.optimize = options.optimize,
                          .cpu = options.cpu,
                          .debugInfo = options.debugInfo,
                          .trapNan = options.trapNan,
                          .alwaysDefineMain = role == Role::Program,
                          .isExtension = options.entry.has_value(),
                          .times = stepTimes()};
  if (cInterface) settings.defineHelpers = host::defineAccessors;
  if (cInterface) settings.emitEntries = [this](codegen::Unit& unit) { host::emitEntries(*cInterface, unit); };
  if (isStamped) settings.emitData = [this](codegen::Unit& unit) { emitFactSymbols(madeStamp, unit); };
  return settings;
}

std::string Compilation::generateCode(CodeForm form) {
  bool isStamped = form == CodeForm::Object && !isLibrary;
  std::string code;
  if (isStamped && isWorthSharding(*current) && canMergeObjects()) {
    Cores cores(options.jobs);
    cores.take();
    TextList objects = generateShards(cores, [](Shard& shard) { return shard.compile(); });
    StepTimes::Stopwatch watch(stepTimes(), "merge the shards");
    code = mergeObjects(objects);
  } else {
    code = talus::generateCode(*current, prepareCodegen(isStamped), form);
  }
  if (isStamped) madeStamp.appendTo(code);
  return code;
}

TextList Compilation::generateShards(Cores& cores, FunctionRef<std::string(Shard&)> compile) {
  ShardQueue queue(cores, compile);
  emitShards(*current, prepareCodegen(true), [&](std::unique_ptr<Shard> shard) { queue.add(std::move(shard)); });
  return queue.finish();
}

std::vector<Fact> Compilation::takenBodies() const {
  std::vector<Fact> facts;
  for (const ModuleFile* file : importedFiles.files())
    for (const std::string& symbol : file->loadedBodies()) facts.push_back(Fact::in(*file, symbol));
  return facts;
}

Stamp Compilation::makeStamp(std::vector<Fact> provided) const {
  bool isLinkedNow = options.command != Command::Compile;
  Stamp stamp{.module = current->name,
              .sourceHash = isLinkedNow ? "" : sourceHash,
              .definesMain = current->isProgram || role == Role::Program,
              .cHeader = cInterface && cInterface->servesC() ? host::printHeader(*cInterface) : "",
              .provided = std::move(provided)};
  if (cInterface && cInterface->servesC())
    for (const auto& [symbol, types] : cInterface->symbolsWithTypes())
      stamp.cExports.push_back({symbol, hashText(types)});
  for (ModuleFile* file : importedFiles.files()) {
    auto import = std::ranges::find(importLocations, file->name(), &ImportLocation::name);
    // What one build compiles and links for itself fits together already.
    if (import->isLibrary || (import->isBuilt && isLinkedNow && !options.servesImporters())) continue;
    for (Fact& fact : interfaceFacts(*file)) stamp.used.push_back(std::move(fact));
    for (const std::string& symbol : file->loadedBodies()) stamp.used.push_back(Fact::in(*file, symbol));
  }
  // One that another module declares has no place here but that of a call.
  std::unordered_set<const Function*> noted;
  for (const Function* function : current->functions())
    walk(*function, [&](const Inst& inst) {
      const Function* named = inst.namedFunction();
      if (!named || named->convention != Convention::C) return;
      if (Location place = named->location ? named->location : inst.location; place && noted.insert(named).second)
        stamp.cFunctions.push_back({cSymbolOf(*named), place});
    });
  return stamp;
}

void Compilation::printTimes() { times.print(current->name); }

void Compilation::printStatistics() {
  printTimes();
  if (!options.stats) return;
  for (const ModuleFile* file : importedFiles.files())
    writeAll(STDERR_FILENO, format("{}: loaded {} bodies and {} witnesses from {}\n", current->name,
                                   file->loadedBodies().size(), file->loadedWitnessCount(), file->name()));
}

} // namespace talus::driver

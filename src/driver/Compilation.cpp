#include "driver/Compilation.h"

#include "driver/Failure.h"
#include "driver/host/CInterface.h"
#include "ir/verify/Verifier.h"
#include "support/Files.h"
#include "support/Hash.h"

#include <algorithm>
#include <unistd.h>

namespace talus::driver {

Compilation::Compilation(const Options& options, std::vector<ImportLocation> imports)
    : options(options), importLocations(std::move(imports)), importedFiles({}, diagnostics),
      passes{diagnostics,
             {.optimize = options.optimize,
              .resilient = options.resilient,
              .verifyEach = options.verify,
              .timePasses = options.timePasses,
              .explanation = options.explain ? &explanation : nullptr}} {
  for (const ImportLocation& import : importLocations) importedFiles.setPath(import.name, import.path);
}

void Compilation::flush() { flushOrFail(diagnostics); }

std::unique_ptr<Module> Compilation::runFrontend(const Unit& unit) {
  for (const frontend::SourceFile& source : unit.sources) {
    diagnostics.addSource(source.path, source.text);
    for (const frontend::Import& import : frontend::scanImports(source)) importedFiles.find(import.name);
  }
  flush();
  frontend::Options settings{.moduleName = unit.name, .isMain = role != Role::Import, .isLibrary = isLibrary};
  return frontend::compile(unit.sources, settings, importedFiles, diagnostics);
}

std::unique_ptr<Module> Compilation::buildCInterface(const Unit& unit) {
  ModuleFile* subject = importedFiles.find(stemOf(unit.path));
  ModuleFile* support = importedFiles.find(host::supportModuleName);
  if (!subject || !support) return nullptr;
  host::CInterface interface = host::describeInterface(unit.sources.front(), *subject);
  cPrefix = interface.prefix;
  cEntries = host::printEntries(interface);
  return host::buildThunks(interface, *support);
}

void Compilation::generateTil(const Unit& unit) {
  role = unit.role;
  isLibrary = unit.isLibrary;
  sourceHash = hashText(unit.sources.front().text);
  if (unit.name != coreModuleName) importedFiles.find(coreModuleName);
  current = role == Role::CInterface ? buildCInterface(unit) : runFrontend(unit);
  flush();
  if (!current) internalError("the frontend failed with no message");
  current->importedModules = &importedFiles;
  if (options.verify && options.emit != Emit::RawTil && !verifyModule(*current, diagnostics)) {
    diagnostics.flush();
    internalError("the raw TIL is not valid");
  }
}

std::string Compilation::differentiate() {
  CompiledModuleWriter writer(*current);
  TextList symbols;
  for (const Function* function : current->functions())
    if (!function->isDeclaration()) symbols.push_back(function->name);
  // All of the standard library's bodies travel, so its importers run the passes on them.
  if (options.oracle) {
    runPass(*std::ranges::find(allPasses(), "specialize", &Pass::name), *current, passes);
  } else if (!isLibrary) {
    runMandatoryPasses(*current, passes);
  }
  if (isLibrary && !current->globals.empty()) internalError("the standard library has no object to hold globals");
  flush();
  writeAll(STDERR_FILENO, explanation);

  std::string bytes = writer.finish(current->witnesses, importedFiles.records());
  std::unique_ptr<ModuleFile> file = ModuleFile::fromBytes(bytes, current->name, diagnostics);
  flush();
  provided = {Fact::in(*file, "")};
  for (const std::string& symbol : symbols)
    if (file->bodyHash(symbol) != 0) provided.push_back(Fact::in(*file, symbol));
  return bytes;
}

void Compilation::optimize() {
  if (!options.oracle) runFinalPasses(*current, passes);
  flush();
}

std::string Compilation::generateCode(CodeForm form) {
  // The standard library has no code to start.
  for (const ImportLocation& import : importLocations)
    if (import.isLibrary) std::erase(current->imports, import.name);
  CodegenOptions settings{.optimize = options.optimize,
                          .cpu = options.cpu,
                          .debugInfo = options.debugInfo,
                          .trapNan = options.trapNan,
                          .alwaysDefineMain = role == Role::Program,
                          .extraIr = cEntries};
  std::string code = talus::generateCode(*current, settings, form);
  if (form == CodeForm::Object) makeStamp().appendTo(code);
  return code;
}

std::vector<Fact> Compilation::usedFacts() const {
  std::vector<Fact> facts;
  for (const ModuleFile* file : importedFiles.files()) {
    facts.push_back(Fact::in(*file, ""));
    for (const std::string& symbol : file->loadedBodies()) facts.push_back(Fact::in(*file, symbol));
  }
  return facts;
}

Stamp Compilation::makeStamp() const {
  Stamp stamp{.module = current->name,
              .sourceHash = sourceHash,
              .definesMain = current->isProgram || role == Role::Program,
              .cPrefix = cPrefix,
              .provided = provided,
              .used = usedFacts()};
  for (const ImportLocation& import : importLocations)
    if (import.isLibrary) std::erase_if(stamp.used, [&](const Fact& fact) { return fact.module == import.name; });
  for (const Function* function : current->functions())
    if (function->convention == Convention::C && function->location)
      stamp.cFunctions.push_back({function->name, function->location});
  return stamp;
}

void Compilation::printStatistics() const {
  if (!options.stats) return;
  for (const ModuleFile* file : importedFiles.files())
    writeAll(STDERR_FILENO, format("{}: loaded {} bodies and {} witnesses from {}\n", current->name,
                                   file->loadedBodies().size(), file->loadedWitnessCount(), file->name()));
}

} // namespace talus::driver

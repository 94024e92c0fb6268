#include "driver/Commands.h"

#include "backend/host/CInterface.h"
#include "backend/interpreter/Interpreter.h"
#include "driver/Build.h"
#include "driver/Depfile.h"
#include "driver/Failure.h"
#include "driver/LazyLibrary.h"
#include "driver/Libraries.h"
#include "driver/Link.h"
#include "driver/Outputs.h"
#include "driver/Process.h"
#include "driver/Project.h"
#include "driver/SourceCommands.h"
#include "driver/Stamp.h"
#include "driver/lsp/Server.h"
#include "ir/text/Dot.h"
#include "ir/text/Printer.h"

#include <algorithm>
#include <set>
#include <unistd.h>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(UnknownCpu, "unknown processor '{}'; '--cpu' takes LLVM's names, such as 'x86-64-v3', or 'native'");
TALUS_DIAGNOSTIC(ImportLacksObject,
                 "'{}' has no object '{}' beside it; compile its source again, or name its library with '-l'");
TALUS_DIAGNOSTIC(NoFunctionToShow,
                 "no function's symbol holds '{}'; one that was inlined shows at '-O0' or with '--emit=raw-til'");
TALUS_DIAGNOSTIC(CannotStartProgram,
                 "cannot start the program from the cache '{}': {}; name another with '--cache-dir'");

std::set<std::string> modulesInNamedLibraries(const Options& options) {
  std::set<std::string> modules;
  for (const std::string& library : namedLibraries(options))
    for (const Stamp& stamp : Stamp::allOf(readOrFail(library))) modules.emplace(stamp.module);
  return modules;
}

std::vector<LinkInput> objectsOf(const ImportGraph& graph, const std::vector<BuiltModule>& modules,
                                 const Options& options) {
  std::set<std::string> linkedElsewhere;
  if (!options.isStatic && std::ranges::any_of(graph, [](const auto& unit) { return unit.isPrebuilt(); }))
    linkedElsewhere = modulesInNamedLibraries(options);
  std::vector<LinkInput> objects;
  for (size_t i = 0; i < modules.size(); ++i) {
    const std::string& object = modules[i].product;
    if (object.empty() || (graph[i].isPrebuilt() && linkedElsewhere.contains(graph[i].name))) continue;
    if (isFile(object))
      objects.push_back({object, graph[i].isPrebuilt() ? object : graph[i].path, modules[i].shards});
    else if (options.versionScript.empty() && std::ranges::none_of(namedLibraries(options), isTalusArchive))
      fail(graph[i].importedAt, ImportLacksObject, graph[i].path, object);
  }
  return objects;
}

int interpret(const std::vector<BuiltModule>& builtModules, TextList arguments, const Options& options) {
  Diagnostics diagnostics;
  std::vector<std::unique_ptr<Module>> owned;
  std::vector<const Module*> modules;
  for (const BuiltModule& built : builtModules) {
    if (built.product.empty()) continue;
    if (std::unique_ptr<ModuleFile> file = ModuleFile::open(built.product, diagnostics))
      modules.push_back(owned.emplace_back(file->readWhole()).get());
    flushOrFail(diagnostics);
  }
  InterpreterOptions settings{.arguments = std::move(arguments),
                              .libraries = options.libraries,
                              .libraryFolders = options.libraryFolders,
                              .checkOwnership = !options.oracle,
                              .countWork = options.countWork};
  int status = interpretProgram(modules, settings, diagnostics);
  diagnostics.flush();
  return status;
}

int run(const Options& options) {
  ImportGraph graph = findImports(options);
  Cache cache(options.cacheFolder);
  TextList arguments = options.programArguments;
  arguments.insert(arguments.begin(), graph.back().name);
  return buildProgram(graph, options, cache)(std::move(arguments));
}

/// The header is kept in the stamp of the C interface's object, so that it is cached with that.
void addHeader(Outputs& outputs, const std::string& folder, const std::string& module,
               std::string_view interfaceObject) {
  outputs.addIfChanged(joinPath(folder, module + ".h"), Stamp::allOf(interfaceObject).at(0).cHeader);
}

/// Adds the depfile and `target`, and commits all the outputs. The target is renamed last, since a build tool that
/// sees a new target takes the whole step to be done.
void finishWith(Outputs& outputs, const std::string& target, std::string_view bytes, const ImportGraph& graph,
                const Options& options) {
  if (!options.depfile.empty()) addDepfile(outputs, target, graph, options);
  outputs.add(target, bytes, options.command == Command::Build && !options.isStatic);
  outputs.commit();
}

/// The bytes of the library that `graph` ends in.
std::string buildForPython(ImportGraph graph, const Options& options, Cache& cache) {
  addCInterface(graph, std::string(graph.back().name));
  std::vector<BuiltModule> modules = buildModules(graph, Product::Object, options, &cache);
  return linkThroughCache(objectsOf(graph, modules, options), options, cache).bytes;
}

void buildLazily(const ImportGraph& graph, const std::string& output, Options options) {
  Cache cache(options.cacheFolder);
  std::string snapshot = snapshotOf(graph, options);
  options.soname = sonameOf(snapshot);
  Outputs outputs(inputFilesOf(graph));
  finishWith(outputs, output, buildForPython(graph, options, cache) + snapshot, graph, options);
  cache.trim();
}

void complete(Options options) {
  ImportGraph graph = restoreSnapshot(options);
  Cache cache(options.cacheFolder);
  Outputs outputs(options.inputs);
  outputs.add(options.output, buildForPython(std::move(graph), options, cache), true);
  outputs.commit();
  cache.trim();
}

void build(Options options) {
  ImportGraph graph = findImports(options);
  size_t sourceCount = graph.size();
  std::string output = options.output;
  if (output.empty())
    output = format(options.isStatic ? "lib{}.a" : options.shared ? "lib{}.so" : "{}", stemOf(options.inputs.front()));
  options.lazy &= canBeLazy(graph, options);
  if (options.lazy) return buildLazily(graph, output, options);
  if (options.shared)
    for (const std::string& path : options.inputs) addCInterface(graph, stemOf(path));
  Cache cache(options.cacheFolder);
  std::vector<BuiltModule> modules = buildModules(graph, Product::Object, options, &cache);
  std::vector<LinkInput> objects = objectsOf(graph, modules, options);
  std::string linked =
      options.isStatic ? link(objects, options, cache) : linkThroughCache(objects, options, cache).bytes;
  // The units of the C interfaces are no inputs of the user's, so they stay out of the depfile.
  ImportGraph sources(graph.begin(), graph.begin() + static_cast<ptrdiff_t>(sourceCount));
  Outputs outputs(inputFilesOf(sources));
  for (size_t i = sourceCount; i < graph.size() && !isStream(output); ++i)
    if (graph[i].role == Role::CInterface)
      addHeader(outputs, folderOf(output), stemOf(graph[i].path), readOrFail(modules[i].product));
  if (!options.versionScript.empty()) outputs.addIfChanged(options.versionScript, versionScriptFor(objects, options));
  finishWith(outputs, output, linked, sources, options);
  cache.trim();
}

/// The functions with bodies whose symbols hold `wanted`.
std::vector<Function*> functionsNamed(const Module& module, const std::string& wanted) {
  std::vector<Function*> chosen;
  for (Function* function : module.functions())
    if (!function->isDeclaration() && function->name.find(wanted) != std::string::npos) chosen.push_back(function);
  if (!wanted.empty() && chosen.empty()) fail({}, NoFunctionToShow, wanted);
  return chosen;
}

std::string draw(Module& module, const std::string& wanted) {
  std::vector<Function*> chosen = functionsNamed(module, wanted);
  std::vector<Function*> others = module.functions();
  std::erase_if(others, [&](const Function* function) { return std::ranges::count(chosen, function) != 0; });
  module.removeFunctions(others);
  return printDot(module);
}

std::string printTil(const Module& module, const std::string& wanted) {
  if (wanted.empty()) return printModule(module);
  std::string text;
  for (const Function* function : functionsNamed(module, wanted))
    text += (text.empty() ? "" : "\n") + printFunction(*function);
  return text;
}

std::string interfaceText(const Module& module) {
  std::string text;
  for (const InterfaceEntry& entry : module.interface) text += entry.text + (entry.text.ends_with('\n') ? "" : "\n");
  return text;
}

std::string emit(Compilation& compilation, const Options& options) {
  Module& module = compilation.module();
  if (options.emit != Emit::RawTil && options.emit != Emit::RawDot) {
    compilation.differentiate();
    if (options.emit != Emit::Interface) compilation.optimize();
  }
  switch (options.emit) {
  case Emit::RawTil:
  case Emit::Til: return printTil(module, options.function);
  case Emit::RawDot:
  case Emit::Dot: return draw(module, options.function);
  case Emit::Llvm: return compilation.generateCode(CodeForm::LlvmText);
  case Emit::Assembly: return compilation.generateCode(CodeForm::Assembly);
  case Emit::Interface: return interfaceText(module);
  case Emit::Files: break;
  }
  return "";
}

void printInterfaceOfModuleFile(const Options& options) {
  Diagnostics diagnostics;
  std::unique_ptr<ModuleFile> file = ModuleFile::open(options.inputs.front(), diagnostics);
  std::unique_ptr<Module> module = file ? file->readWhole() : nullptr;
  flushOrFail(diagnostics);
  if (options.output.empty() || options.output == "-") return printOrFail(interfaceText(*module));
  Outputs outputs(options.inputs);
  outputs.add(options.output, interfaceText(*module));
  outputs.commit();
}

/// The object of the root's C interface. `moduleFile` is the root's own.
std::string compileCInterface(ImportGraph graph, std::vector<ImportLocation> imports, const std::string& moduleFile,
                              const Options& options) {
  imports.push_back({graph.back().name, moduleFile, false});
  addCInterface(graph, std::string(graph.back().name));
  const Unit& support = graph[graph.size() - 2];
  imports.push_back({support.name, support.path, true});
  Compilation compilation(options, std::move(imports));
  compilation.generateTil(graph.back());
  compilation.differentiate();
  compilation.optimize();
  return compilation.generateCode(CodeForm::Object);
}

void writeCompiledFiles(Compilation& compilation, const ImportGraph& graph, const std::vector<ImportLocation>& imports,
                        const Options& options) {
  const Unit& root = graph.back();
  Outputs outputs(inputFilesOf(graph));
  std::string path = moduleFilePath(options.output, root.name);
  std::string bytes = compilation.differentiate();
  if (root.name == library::coreModule && root.isLibrary) return finishWith(outputs, path, bytes, graph, options);
  compilation.optimize();
  std::string object = compilation.generateCode(CodeForm::Object);
  std::string moduleFile = options.restat ? outputs.addIfChanged(path, bytes) : outputs.add(path, bytes);
  if (options.shared) {
    std::string interface = compileCInterface(graph, imports, moduleFile, options);
    outputs.add(joinPath(options.output, host::thunkModuleOf(root.name) + ".o"), interface);
    addHeader(outputs, options.output, root.name, interface);
  }
  finishWith(outputs, objectBeside(path), object, graph, options);
}

/// `compile` and `check`. The root is compiled in this process, and never cached.
void compileRoot(const Options& options) {
  if (options.emit == Emit::Interface && options.inputs.front().ends_with(moduleFileExtension))
    return printInterfaceOfModuleFile(options);
  ImportGraph graph = findImports(options);
  std::span<const Unit> others(graph.data(), graph.size() - 1);
  std::optional<Cache> cache;
  if (!std::ranges::all_of(others, &Unit::isPrebuilt)) cache.emplace(options.cacheFolder);
  std::vector<ImportLocation> imports =
      moduleFilesOf(buildModules(others, Product::Nothing, options, cache ? &*cache : nullptr));

  Compilation compilation(options, imports);
  compilation.generateTil(graph.back());
  if (options.command == Command::Check) {
    compilation.differentiate();
  } else if (options.emit == Emit::Files) {
    writeCompiledFiles(compilation, graph, imports, options);
  } else if (options.output.empty() || options.output == "-") {
    printOrFail(emit(compilation, options));
  } else {
    Outputs outputs(inputFilesOf(graph));
    finishWith(outputs, options.output, emit(compilation, options), graph, options);
  }
  compilation.printStatistics();
  if (options.verbose) writeAll(STDERR_FILENO, format("compiled {}\n", graph.back().name));
  if (cache) cache->trim();
}

void linkFiles(const Options& options) {
  std::vector<LinkInput> inputs;
  for (const std::string& path : options.inputs) inputs.push_back({path, path});
  Cache cache(options.cacheFolder);
  Outputs outputs(options.inputs);
  outputs.add(options.output, link(inputs, options, cache), !options.isStatic);
  outputs.commit();
}

int runCommand(Options options) {
  if (!options.reply.empty()) {
    printOrFail(options.reply);
    return Success;
  }
  if (!options.cpu.empty() && !isKnownCpu(options.cpu)) {
    Diagnostics diagnostics;
    diagnostics.error({}, UnknownCpu, options.cpu);
    diagnostics.flush();
    return UsageError;
  }
  // Each file of tests has its own project, the formatter has no settings, and a lazy library carries its own.
  if (options.command != Command::Test && options.command != Command::Format && options.command != Command::Complete) {
    Diagnostics diagnostics;
    applyProject(options, diagnostics);
    flushOrFail(diagnostics);
  }
  switch (options.command) {
  case Command::Run: return run(options);
  case Command::Build: build(options); break;
  case Command::Compile:
  case Command::Check: compileRoot(options); break;
  case Command::Complete: complete(options); break;
  case Command::Link: linkFiles(options); break;
  case Command::Test: return runTests(options);
  case Command::Format: return formatFiles(options);
  case Command::Lsp: return lsp::serve(options);
  case Command::Clean: Cache(options.cacheFolder).clear(); break;
  }
  return Success;
}

} // namespace

Program buildProgram(const ImportGraph& graph, const Options& options, Cache& cache) {
  bool isInterpreted = options.interpret || options.oracle || options.countWork;
  std::vector<BuiltModule> modules =
      buildModules(graph, isInterpreted ? Product::Til : Product::Object, options, &cache);
  std::string path =
      isInterpreted ? "" : linkThroughCache(objectsOf(graph, modules, options), options, cache).pathInCache;
  cache.trim();
  return [=](TextList arguments) -> int {
    if (isInterpreted) return interpret(modules, std::move(arguments), options);
    replaceThisProcess(path, std::move(arguments));
    fail({}, CannotStartProgram, folderOf(path), lastSystemError());
  };
}

int runCommandLine(std::span<const std::string> words) {
  try {
    return runCommand(parseCommandLine(words));
  } catch (const Failure& failure) {
    return failure.status;
  }
}

} // namespace talus::driver

// Schedules the modules of a build. Each goes through these steps:
//
//   examine  Its imports are published, so its cache key is known. If the cache has it, it is published at once.
//   compile  Otherwise a worker process compiles it, and sends the module file ahead of the object.
//   publish  Its module file exists, so its importers may be examined while LLVM still works on its object.
#include "driver/Build.h"

#include "driver/Failure.h"
#include "driver/Progress.h"
#include "driver/Workers.h"
#include "support/Hash.h"

#include <algorithm>
#include <queue>
#include <sys/stat.h>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(InterpreterNeedsSource, "'--interpret' needs the source of '{}', but only '{}' was found");

/// What compiling a module gave, as the cache keeps it under the module's key.
struct Outcome {
  std::string moduleBlob;
  std::string productBlob;
  /// The encoded `Fact`s of the generic and inlinable bodies that it copied from its imports. They are known only after
  /// compiling, so they cannot be part of the key, and `isUsable` checks them instead.
  std::string takenBodies;
  /// Warnings and explanations, to print again.
  std::string output;

  std::string encode() const { return encodeList({moduleBlob, productBlob, takenBodies, output}); }
  static std::optional<Outcome> decode(std::string_view bytes) {
    TextList texts = decodeList(bytes);
    if (texts.size() != 4) return std::nullopt;
    return Outcome{texts[0], texts[1], texts[2], texts[3]};
  }
};

class Scheduler {
public:
  Scheduler(std::span<const Unit> graph, Product product, const Options& options, Cache* cache)
      : graph(graph), product(product), options(options), cache(cache), tasks(graph.size()), progress(sourceCount()) {}

  std::vector<BuiltModule> run() {
    linkTasks();
    size_t jobs = options.jobs ? options.jobs : availableCores();
    while (!unblocked.empty() || !toCompile.empty() || workers.running() != 0) {
      if (!unblocked.empty()) {
        size_t index = unblocked.back();
        unblocked.pop_back();
        examine(index);
      } else if (!toCompile.empty() && workers.running() < jobs) {
        start(toCompile.top().second);
        toCompile.pop();
      } else {
        handle(workers.next());
      }
    }
    if (hasFailed) throw Failure();
    std::vector<BuiltModule> modules;
    for (size_t index = 0; index < tasks.size(); ++index) modules.push_back({locationOf(index), productOf(index)});
    return modules;
  }

private:
  struct Task {
    std::vector<size_t> importers;
    size_t missingImports = 0;
    /// The length of the longest chain of importers that waits for it. The most urgent module is compiled first.
    size_t urgency = 0;
    std::string key;
    Outcome outcome;
    /// Null until importers may start.
    std::unique_ptr<ModuleFile> file;
    /// A hash of its interface, and of those of all that it imports, directly or not.
    std::string interfacesHash;
  };

  size_t sourceCount() const {
    return graph.size() - static_cast<size_t>(std::ranges::count_if(graph, &Unit::isPrebuilt));
  }

  /// Goes from the root down, so that a module's urgency is final before its imports take theirs from it.
  void linkTasks() {
    for (size_t index = tasks.size(); index-- > 0;) {
      tasks[index].missingImports = graph[index].imports.size();
      if (graph[index].imports.empty()) unblocked.push_back(index);
      for (size_t import : graph[index].imports) {
        tasks[import].importers.push_back(index);
        tasks[import].urgency = std::max(tasks[import].urgency, tasks[index].urgency + 1);
      }
    }
  }

  ImportLocation locationOf(size_t index) const {
    const Unit& unit = graph[index];
    return {unit.name, unit.isPrebuilt() ? unit.path : cache->blobPath(tasks[index].outcome.moduleBlob),
            unit.isLibrary};
  }

  std::string productOf(size_t index) const {
    const Unit& unit = graph[index];
    if (unit.isLibrary || product == Product::Nothing) return "";
    return unit.isPrebuilt() ? objectBeside(unit.path) : cache->blobPath(tasks[index].outcome.productBlob);
  }

  Hasher importsHasher(size_t index) const {
    Hasher hasher;
    for (size_t import : graph[index].imports) hasher.add(tasks[import].interfacesHash);
    return hasher;
  }

  /// Publishes a module that is prebuilt or cached, and queues any other. Its imports have all been published.
  void examine(size_t index) {
    const Unit& unit = graph[index];
    Task& task = tasks[index];
    if (unit.isPrebuilt()) {
      if (product == Product::Til && !unit.isLibrary)
        fail(unit.importedAt, InterpreterNeedsSource, unit.name, unit.path);
      return publish(index);
    }
    if (configuration.empty()) configuration = configurationHash(options);
    task.key = importsHasher(index)
                   .add(configuration)
                   .add(format("{} {} {} {}", static_cast<int>(product), static_cast<int>(unit.role), unit.isTestable,
                               unit.sources.size()))
                   .add(unit.path)
                   .add(unit.sources.front().text)
                   .finish();
    std::optional<Outcome> cached = Outcome::decode(cache->record(task.key).value_or(""));
    if (!cached || !isUsable(*cached)) return void(toCompile.emplace(task.urgency, index));
    task.outcome = std::move(*cached);
    publish(index);
    report(index, "cached");
  }

  bool isUsable(const Outcome& outcome) const {
    auto stillHolds = [&](const Fact& fact) {
      auto file = readyFiles.find(fact.module);
      return file != readyFiles.end() && Fact::in(*file->second, fact.symbol) == fact;
    };
    return !measures() && std::ranges::all_of(decodeFacts(outcome.takenBodies), stillHolds) &&
           cache->hasBlob(outcome.moduleBlob) && (product == Product::Nothing || cache->hasBlob(outcome.productBlob));
  }

  /// Statistics and times come only from a real compilation, so these flags bypass the cache.
  bool measures() const { return options.stats || options.timePasses; }

  /// Lets the module's importers start, which may be long before its object is made.
  void publish(size_t index) {
    Task& task = tasks[index];
    readyLocations.push_back(locationOf(index));
    task.file = openModuleFile(readyLocations.back().path, graph[index].importedAt);
    readyFiles[graph[index].name] = task.file.get();
    task.interfacesHash = importsHasher(index).add(graph[index].name).add(toText(task.file->interfaceHash())).finish();
    for (size_t importer : task.importers)
      if (--tasks[importer].missingImports == 0) unblocked.push_back(importer);
  }

  void start(size_t index) {
    progress.show(graph[index].name);
    workers.start(index, graph[index].path, [&](Workers::Send send) { compile(index, send); });
  }

  /// Runs in a worker. It sends two messages, which `handle` tells apart by their lengths: first {module file's blob},
  /// and then {product's blob, bodies taken}.
  void compile(size_t index, Workers::Send send) {
    // Never deleted: the process ends with the job, and that is faster than running the destructors.
    Compilation& compilation = *new Compilation(options, readyLocations);
    compilation.generateTil(graph[index]);
    send({cache->storeBlob(compilation.differentiate())});
    std::string blob;
    if (product != Product::Nothing) {
      compilation.optimize();
      blob = cache->storeBlob(product == Product::Til ? writeWholeModule(compilation.module())
                                                      : compilation.generateCode(CodeForm::Object));
    }
    compilation.printStatistics();
    send({blob, encodeFacts(compilation.takenBodies())});
  }

  void handle(const Workers::Event& event) {
    Outcome& outcome = tasks[event.job].outcome;
    if (event.message.size() == 1) {
      outcome.moduleBlob = event.message[0];
      publish(event.job);
    } else if (event.message.size() == 2) {
      outcome.productBlob = event.message[0];
      outcome.takenBodies = event.message[1];
    } else if (event.succeeded) {
      outcome.output = event.output;
      report(event.job, "compiled");
      if (!measures()) cache->storeRecord(tasks[event.job].key, outcome.encode());
    } else {
      progress.print(event.output);
      hasFailed = true;
    }
  }

  void report(size_t index, std::string_view verb) {
    progress.advance();
    progress.print(tasks[index].outcome.output);
    if (options.verbose && graph[index].role != Role::CInterface)
      progress.print(format("{} {}\n", verb, graph[index].name));
  }

  std::span<const Unit> graph;
  Product product;
  const Options& options;
  Cache* cache;
  std::vector<Task> tasks;
  Progress progress;
  std::string configuration;
  /// The modules whose imports are all published, and that have not been examined yet.
  std::vector<size_t> unblocked;
  /// The urgency and index of each module that waits for a worker.
  std::priority_queue<std::pair<size_t, size_t>> toCompile;
  std::vector<ImportLocation> readyLocations;
  std::map<std::string, const ModuleFile*> readyFiles;
  Workers workers;
  bool hasFailed = false;
};

} // namespace

std::vector<BuiltModule> buildModules(std::span<const Unit> graph, Product product, const Options& options,
                                      Cache* cache) {
  return Scheduler(graph, product, options, cache).run();
}

std::vector<ImportLocation> moduleFilesOf(const std::vector<BuiltModule>& modules) {
  std::vector<ImportLocation> locations;
  for (const BuiltModule& module : modules) locations.push_back(module.moduleFile);
  return locations;
}

std::string fileVersion(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return format("{} {} {} {}", realPath(path), status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::string configurationHash(const Options& options) {
  Hasher hasher;
  hasher.add(fileVersion("/proc/self/exe")).add(describeCpu(options.cpu));
  for (bool flag : {options.optimize, options.debugInfo, options.resilient, options.trapNan, options.trapKinks,
                    options.explain, options.verify, options.oracle})
    hasher.add(toText(flag));
  // Debug information names the folder from which the sources' paths start.
  if (options.debugInfo) hasher.add(realPath("."));
  return hasher.finish();
}

} // namespace talus::driver

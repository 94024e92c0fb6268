// Schedules the modules of a build. Each goes through these steps:
//
//   examine   Its imports are published, so its cache key is known. If the cache has it, it is published at once.
//   compile   Otherwise a worker process checks and differentiates it.
//   publish   Its module file exists, so its importers may be examined.
//   generate  All modules have said what they use. A worker makes objects of what the link needs of this one.
//
// If that is known from the start, as for a program, the worker that compiles a module goes on to make its objects.
#include "driver/Build.h"

#include "driver/Additions.h"
#include "driver/Failure.h"
#include "driver/Jobs.h"
#include "driver/Progress.h"
#include "support/Hash.h"

#include <algorithm>
#include <queue>
#include <sys/stat.h>

namespace talus::driver {
namespace {

TALUS_DIAGNOSTIC(InterpreterNeedsSource, "'--interpret' needs the source of '{}', but only '{}' was found");

class Scheduler {
public:
  Scheduler(std::span<const Unit> graph, Product product, const Options& options, Cache* cache)
      : graph(graph), product(product), options(options), cache(cache), tasks(graph.size()), progress(sourceCount()),
        cores(options.jobs), unreported(sourceCount()) {}

  std::vector<BuiltModule> run() {
    linkTasks();
    while (!unblocked.empty() || !queued.empty() || workers.running() != 0) {
      if (!unblocked.empty()) {
        size_t index = unblocked.back();
        unblocked.pop_back();
        examine(index);
      } else if (canStart()) {
        startNext();
      } else {
        handle(workers.next());
      }
    }
    if (hasFailed) throw Failure();
    std::vector<BuiltModule> modules;
    for (size_t index = 0; index < tasks.size(); ++index) modules.push_back(resultOf(index));
    return modules;
  }

private:
  struct Task {
    std::vector<size_t> importers;
    /// All that it imports, directly or not, in the order of their names.
    std::vector<size_t> reached;
    size_t missingImports = 0;
    /// The length of the longest chain of importers that waits for it. The most urgent module is compiled first.
    size_t urgency = 0;
    /// Set if they are all that the link needs of it.
    std::optional<Roots> roots;
    /// The second leaves out the imports, and so finds the last outcome with any.
    std::string key, sourceKey;
    Outcome outcome;
    /// Null until importers may start.
    std::unique_ptr<ModuleFile> file;
    TextList needed;
    std::string objectsKey;
    Objects objects;
  };

  size_t sourceCount() const {
    return graph.size() - static_cast<size_t>(std::ranges::count_if(graph, &Unit::isPrebuilt));
  }

  /// Goes from the root down, so that a module's urgency and roots are final before its imports take theirs from it.
  void linkTasks() {
    for (size_t index = tasks.size(); index-- > 0;) {
      const Unit& unit = graph[index];
      Task& task = tasks[index];
      if (options.servesImporters() || options.explain || unit.role == Role::CInterface) task.roots = Roots::Everything;
      if (unit.role == Role::Program && !task.roots) task.roots = Roots::Start;
      task.missingImports = unit.imports.size();
      if (unit.imports.empty()) unblocked.push_back(index);
      // A prebuilt module does not say what it uses.
      bool usesAll = unit.isPrebuilt() || (unit.role == Role::Import && task.roots);
      for (size_t import : unit.imports) {
        tasks[import].importers.push_back(index);
        tasks[import].urgency = std::max(tasks[import].urgency, task.urgency + 1);
        if (usesAll) tasks[import].roots = Roots::Everything;
      }
    }
  }

  ImportLocation locationOf(size_t index) const {
    const Unit& unit = graph[index];
    if (unit.isPrebuilt()) return {unit.name, unit.path, unit.isLibrary};
    return {unit.name, cache->blobPath(tasks[index].outcome.moduleBlob), unit.isLibrary, true};
  }

  BuiltModule resultOf(size_t index) const {
    const Unit& unit = graph[index];
    const Task& task = tasks[index];
    BuiltModule built{locationOf(index)};
    if (unit.isLibrary || product == Product::Nothing) return built;
    built.product = unit.isPrebuilt()
                        ? objectBeside(unit.path)
                        : cache->blobPath(product == Product::Til ? task.outcome.tilBlob : task.objects.hub);
    for (const std::string& key : task.objects.shards) built.shards.push_back(cache->recordPath(key));
    return built;
  }

  std::string interfaceOf(size_t index) const {
    return format("{} {}", graph[index].name, tasks[index].file->interfaceHash());
  }

  /// Publishes a module that is prebuilt or cached, and queues any other. Its imports have all been published.
  void examine(size_t index) {
    const Unit& unit = graph[index];
    Task& task = tasks[index];
    for (size_t import : unit.imports) {
      task.reached.push_back(import);
      task.reached.insert(task.reached.end(), tasks[import].reached.begin(), tasks[import].reached.end());
    }
    std::ranges::sort(task.reached, {}, [&](size_t import) -> std::string_view { return graph[import].name; });
    task.reached.erase(std::unique(task.reached.begin(), task.reached.end()), task.reached.end());
    if (unit.isPrebuilt()) {
      if (product == Product::Til && !unit.isLibrary)
        fail(unit.importedAt, InterpreterNeedsSource, unit.name, unit.path);
      return publish(index);
    }
    if (configuration.empty()) configuration = configurationHash(options);
    Hasher hasher;
    hasher.add(configuration).add(unit.path).add(hashText(unit.sources.front().text));
    hasher.add(format("{} {} {}", static_cast<int>(product), static_cast<int>(unit.role),
                      task.roots ? static_cast<int>(*task.roots) : -1));
    hasher.add(format("{} {}", unit.isTestable, unit.sources.size()));
    if (unit.role == Role::CInterface) hasher.add(format("{} {}", options.lazy, options.entry.value_or(SIZE_MAX)));
    task.sourceKey = hasher.finish();
    for (size_t import : task.reached) hasher.add(interfaceOf(import)).add(toText(graph[import].isPrebuilt()));
    task.key = hasher.finish();
    if (options.measures() || !(adopt(index, task.key) || adoptIfUnaffected(index)))
      return void(queued.emplace(task.urgency, index));
    publish(index);
    report(index, "cached");
    noteUses();
  }

  /// Takes the outcome under `key`, if it is still of use.
  bool adopt(size_t index, const std::string& key) {
    Task& task = tasks[index];
    std::optional<Outcome> cached = Outcome::decode(cache->record(key).value_or(""));
    auto stillHolds = [&](const Fact& fact) {
      auto file = readyFiles.find(fact.module);
      return file != readyFiles.end() && Fact::in(*file->second, fact.symbol) == fact;
    };
    if (!cached || !std::ranges::all_of(decodeFacts(cached->takenBodies), stillHolds)) return false;
    if (!cache->hasBlob(cached->moduleBlob) || (product == Product::Til && !cache->hasBlob(cached->tilBlob)))
      return false;
    if (product == Product::Object && task.roots && !adoptObjects(task, cached->objects)) return false;
    task.outcome = std::move(*cached);
    return true;
  }

  bool adoptObjects(Task& task, std::string_view encoded) {
    std::optional<Objects> objects = Objects::findIn(*cache, encoded);
    if (objects) task.objects = std::move(*objects);
    return objects.has_value();
  }

  /// Takes the last outcome of this source, if its imports have since gained only what it does not name.
  bool adoptIfUnaffected(size_t index) {
    Task& task = tasks[index];
    // The stamps of a library for importers must name the interfaces as they are now.
    if (options.servesImporters()) return false;
    std::optional<std::string> lastKey = cache->record(task.sourceKey);
    if (!lastKey || !adopt(index, *lastKey)) return false;
    TextList versions = decodeList(task.outcome.importVersions);
    if (versions.size() != 2 * task.reached.size()) return false;
    auto version = versions.begin();
    for (size_t import : task.reached) {
      const std::string& interface = *version++;
      const std::string& blob = *version++;
      if (blob.empty() != graph[import].isPrebuilt()) return false;
      if (interface == interfaceOf(import)) continue;
      if (blob.empty()) return false;
      auto [added, isNew] = additions.try_emplace({blob, import});
      if (isNew) added->second = namesAdded(cache->blobPath(blob), locationOf(import).path);
      auto isNamed = [&](const std::string& name) { return mentions(graph[index].sources.front().text, name); };
      if (!added->second || std::ranges::any_of(*added->second, isNamed)) return false;
    }
    storeOutcome(task);
    return true;
  }

  void storeOutcome(Task& task) {
    TextList versions;
    for (size_t import : task.reached)
      versions.insert(versions.end(), {interfaceOf(import), tasks[import].outcome.moduleBlob});
    task.outcome.importVersions = encodeList(versions);
    cache->storeRecord(task.key, task.outcome.encode());
    cache->storeRecord(task.sourceKey, task.key);
  }

  /// Lets the module's importers start, which may be long before its objects are made.
  void publish(size_t index) {
    Task& task = tasks[index];
    readyLocations.push_back(locationOf(index));
    task.file = openModuleFile(readyLocations.back().path, graph[index].importedAt);
    readyFiles[graph[index].name] = task.file.get();
    for (size_t importer : task.importers)
      if (--tasks[importer].missingImports == 0) unblocked.push_back(importer);
  }

  bool generatesLater(size_t index) const {
    return product == Product::Object && !graph[index].isPrebuilt() && !tasks[index].roots;
  }

  /// Counts one more module's uses as known. After the last, it queues each module whose objects the cache lacks.
  void noteUses() {
    if (--unreported != 0 || product != Product::Object) return;
    Demand demand;
    for (const Task& task : tasks) demand.addModule(task.outcome.uses, task.roots.value_or(Roots::Start));
    std::vector<TextList> needed = demand.find();
    std::vector<std::pair<size_t, std::string>> recorded;
    for (size_t index = 0; index < tasks.size(); ++index) {
      Task& task = tasks[index];
      if (!generatesLater(index)) continue;
      task.needed = std::move(needed[index]);
      Hasher hasher;
      hasher.add(configuration).add(task.outcome.tilBlob).add(task.outcome.stamp).add(encodeList(task.needed));
      hasher.add(toText(options.entry.has_value()));
      // Of the imports, only the symbols of their derivatives count, which follow from what the TIL looks up.
      for (size_t import : task.reached)
        if (graph[import].isPrebuilt()) hasher.add(interfaceOf(import));
      task.objectsKey = hasher.finish();
      if (std::optional<std::string> objects = options.measures() ? std::nullopt : cache->record(task.objectsKey))
        recorded.emplace_back(index, std::move(*objects));
      else
        queueGeneration(index);
    }
    // To check the others' files takes as long as to make a few shards, so the two overlap.
    while (canStart()) startNext();
    for (const auto& [index, objects] : recorded)
      adoptObjects(tasks[index], objects) ? progress.advance() : queueGeneration(index);
  }

  void queueGeneration(size_t index) { queued.emplace(tasks[index].needed.size(), tasks.size() + index); }
  bool canStart() const { return !queued.empty() && workers.running() < cores.count; }

  /// A job's number is its module's index if it compiles, and that plus the count of modules if it generates.
  void startNext() {
    size_t number = queued.top().second;
    queued.pop();
    size_t index = number % tasks.size();
    const Task& task = tasks[index];
    progress.show(graph[index].name);
    Job job{graph[index], options, readyLocations, configuration, *cache, cores};
    cores.take();
    workers.start(number, graph[index].path, [&](Workers::Send send) {
      number == index ? job.compile(product, task.roots, send) : job.generate(task.outcome, task.needed, send);
    });
  }

  void handle(const Workers::Event& event) {
    size_t index = event.job % tasks.size();
    Task& task = tasks[index];
    if (!event.message.empty()) return receive(index, event.message[0], event.message[1]);
    cores.giveBack();
    if (!event.succeeded) {
      progress.print(event.output);
      hasFailed = true;
    } else if (event.job == index) {
      task.outcome.output = event.output;
      if (task.roots) task.outcome.objects = task.objects.encode();
      report(index, "compiled");
      if (!options.measures()) storeOutcome(task);
    } else {
      progress.advance();
      if (options.measures()) progress.print(event.output);
      cache->storeRecord(task.objectsKey, task.objects.encode());
    }
  }

  void receive(size_t index, std::string_view kind, const std::string& content) {
    Task& task = tasks[index];
    if (kind == message::moduleBlob) {
      task.outcome.moduleBlob = content;
      publish(index);
    } else if (kind == message::outcome) {
      task.outcome = Outcome::decode(content).value();
      noteUses();
    } else {
      task.objects = Objects::decode(content).value();
    }
  }

  void report(size_t index, std::string_view verb) {
    if (!generatesLater(index)) progress.advance();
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
  Cores cores;
  std::string configuration;
  /// The modules whose imports are all published, and that have not been examined yet.
  std::vector<size_t> unblocked;
  /// The urgency and number of each job that waits for a worker.
  std::priority_queue<std::pair<size_t, size_t>> queued;
  /// How many modules have yet to say what they use.
  size_t unreported;
  std::vector<ImportLocation> readyLocations;
  std::map<std::string, const ModuleFile*> readyFiles;
  /// What `namesAdded` gave, by the blob of the earlier file and the module's index.
  std::map<std::pair<std::string, size_t>, std::optional<TextList>> additions;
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
                    options.explain, options.verify, options.oracle, options.isStatic})
    hasher.add(toText(flag));
  // Debug information names the folder from which the sources' paths start.
  if (options.debugInfo) hasher.add(realPath("."));
  return hasher.finish();
}

} // namespace talus::driver

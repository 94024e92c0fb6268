// Reads TIL, verifies it, runs passes on it, and writes it out.
#include "backend/interpreter/Interpreter.h"
#include "ir/text/Dot.h"
#include "ir/text/Parser.h"
#include "ir/text/Printer.h"
#include "ir/verify/Verifier.h"
#include "passes/Passes.h"
#include "serialization/ModuleFiles.h"
#include "support/Files.h"
#include "support/Tool.h"

#include <algorithm>
#include <cstdio>
#include <unistd.h>

namespace talus {
namespace {

TALUS_DIAGNOSTIC(OptUsage, "{}; try 'talus-opt --help'");
TALUS_DIAGNOSTIC(OptUnreadable, "cannot read '{}': {}");
TALUS_DIAGNOSTIC(OptUnwritable, "cannot write '{}': {}");

constexpr std::string_view help = R"(usage: talus-opt FILE [options]

Reads TIL text or a module file (- is standard input), verifies it, runs passes, and prints TIL.

  --passes=a,b,...   the passes to run, in order; or the pipelines of talus:
                       mandatory  from raw TIL until every derivative is made
                       final      from there until it is ready for code generation
                       default    both
  -I DIR             where the module files of imports are sought
  -o OUT             write there; a module file if OUT ends in .talusmodule
  --dot              print a Graphviz graph in place of TIL
  --run              interpret the module's initializer in place of printing
  --check-ownership  with --run, for TIL whose copies and destroys are explicit
  -O0, --resilient   as in talus, for the passes that heed them
  --list-passes      name and describe each pass
  --print-after-all  print the module to standard error after each pass
  --time-passes      print the time of each pass to standard error
  --stats            print what changed and what was loaded to standard error
)";

/// What `differentiate` needs to have run, in order.
const Pass* const lowering[] = {&pass::specialize, &pass::structure, &pass::flatten, &pass::resolveClosures,
                                &pass::explainDefaults};

/// Names that an earlier release had, each with the pass that does its work.
const std::pair<std::string_view, const Pass*> retiredPasses[] = {{"interleave-loops", &pass::vectorizeLoops},
                                                                  {"split-math", &pass::vectorizeLoops},
                                                                  {"split-scatters", &pass::promoteSums}};

template <auto... stages> bool runPipeline(Module& module, PassContext& context) {
  (stages(module, context), ...);
  return true;
}

constexpr Pass pipelines[] = {{"mandatory", "", runPipeline<runMandatoryPasses>},
                              {"final", "", runPipeline<runFinalPasses>},
                              {"default", "", runPipeline<runMandatoryPasses, runFinalPasses>}};

struct Options {
  std::string input;
  std::string output = "-";
  std::vector<std::string> folders;
  std::vector<const Pass*> passes;
  PassOptions passOptions{.verifyEach = true};
  bool wantsDot = false;
  bool wantsRun = false;
  bool checkOwnership = false;
  bool wantsStats = false;
  bool wantsHelp = false;
  bool wantsPassList = false;
};

struct UsageError {
  std::string cause;
};

void addPass(std::string_view name, std::vector<const Pass*>& passes) {
  for (const Pass& pipeline : pipelines)
    if (name == pipeline.name) return passes.push_back(&pipeline);
  for (auto [retired, successor] : retiredPasses)
    if (name == retired) name = successor->name;
  auto pass = std::ranges::find(allPasses(), name, &Pass::name);
  if (pass == allPasses().end()) throw UsageError{format("no pass is named '{}' (see --list-passes)", name)};
  if (name == pass::differentiate.name)
    for (const Pass* earlier : lowering)
      if (std::ranges::count(passes, earlier->name, &Pass::name) == 0) passes.push_back(earlier);
  passes.push_back(&*pass);
}

void addPasses(std::string_view list, std::vector<const Pass*>& passes) {
  while (!list.empty()) {
    size_t comma = list.find(',');
    addPass(list.substr(0, comma), passes);
    list.remove_prefix(comma == std::string_view::npos ? list.size() : comma + 1);
  }
}

Options parseOptions(std::span<char*> arguments) {
  Options options;
  const std::pair<std::string_view, bool*> switches[] = {{"--help", &options.wantsHelp},
                                                         {"-h", &options.wantsHelp},
                                                         {"--list-passes", &options.wantsPassList},
                                                         {"--dot", &options.wantsDot},
                                                         {"--run", &options.wantsRun},
                                                         {"--check-ownership", &options.checkOwnership},
                                                         {"--stats", &options.wantsStats},
                                                         {"--resilient", &options.passOptions.resilient},
                                                         {"--print-after-all", &options.passOptions.printAfterAll},
                                                         {"--time-passes", &options.passOptions.timePasses}};
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string_view argument = arguments[i];
    // The value follows the flag at once, or is the next argument.
    auto valueAfter = [&](std::string_view flag) {
      if (argument.size() > flag.size()) return std::string(argument.substr(flag.size()));
      if (++i == arguments.size()) throw UsageError{format("'{}' needs a value", flag)};
      return std::string(arguments[i]);
    };
    const auto* known = std::ranges::find_if(switches, [&](const auto& entry) { return entry.first == argument; });
    if (known != std::end(switches)) {
      *known->second = true;
    } else if (argument == "-O0" || argument == "-O") {
      options.passOptions.optimize = argument == "-O";
    } else if (argument == "--passes") {
      addPasses(valueAfter(argument), options.passes);
    } else if (argument.starts_with("--passes=")) {
      addPasses(argument.substr(argument.find('=') + 1), options.passes);
    } else if (argument.starts_with("-I")) {
      options.folders.push_back(valueAfter("-I"));
    } else if (argument == "-o") {
      options.output = valueAfter("-o");
    } else if (argument.starts_with('-') && argument != "-") {
      throw UsageError{format("unknown option '{}'", argument)};
    } else if (!options.input.empty()) {
      throw UsageError{format("there is one input file, so '{}' is one too many", argument)};
    } else {
      options.input = argument;
    }
  }
  if (options.input.empty() && !options.wantsHelp && !options.wantsPassList) throw UsageError{"no input file"};
  return options;
}

std::string passList() {
  constexpr size_t nameWidth = 26;
  std::string text;
  for (const Pass& pass : allPasses()) {
    std::string name(pass.name);
    name.resize(std::max(name.size() + 1, nameWidth), ' ');
    text += format("{}{}\n", name, pass.summary);
  }
  return text;
}

std::vector<std::string> searchFolders(const Options& options) {
  std::vector<std::string> folders{folderOf(options.input)};
  folders.insert(folders.end(), options.folders.begin(), options.folders.end());
  folders.push_back(libraryFolder());
  return folders;
}

class Session {
public:
  Session(const Options& options, Diagnostics& diagnostics)
      : options(options), diagnostics(diagnostics), imports(searchFolders(options), diagnostics) {}

  void run() {
    if (options.wantsHelp) return write(help);
    if (options.wantsPassList) return write(passList());
    if (!read()) return;
    PassContext context{diagnostics, options.passOptions};
    for (const Pass* pass : options.passes) {
      changeCount += runPass(*pass, *module, context);
      if (diagnostics.hasErrors()) return;
    }
    if (options.wantsStats) printStats();
    if (options.wantsRun) return interpret();
    if (options.output.ends_with(moduleFileExtension)) return write(writeWholeModule(*module));
    write(options.wantsDot ? printDot(*module) : printModule(*module));
  }

  int exitStatus() const { return diagnostics.hasErrors() ? 1 : programStatus; }

private:
  void interpret() {
    InterpreterOptions settings{.arguments = {module->name}, .checkOwnership = options.checkOwnership};
    programStatus = interpretProgram({module.get()}, settings, diagnostics);
  }

  bool read() {
    bool isStandardInput = options.input == "-";
    std::string name = isStandardInput ? "<stdin>" : options.input;
    std::optional<std::string> bytes = isStandardInput ? readAll(STDIN_FILENO) : readFile(options.input);
    if (!bytes) {
      diagnostics.error({}, OptUnreadable, name, lastSystemError());
      return false;
    }
    TextPositions positions;
    bool isText = !name.ends_with(moduleFileExtension) && !ModuleFile::hasMagic(*bytes);
    if (isText) {
      diagnostics.addSource(name, *bytes);
      module = parseModule(*bytes, name, diagnostics, &positions);
    } else if (std::unique_ptr<ModuleFile> file = ModuleFile::fromBytes(std::move(*bytes), name, diagnostics)) {
      module = file->readWhole();
    }
    if (!module) return false;
    // An import with no file is no error, since the module declares whatever it names.
    module->importedModules = &imports;
    for (const std::string& import : module->imports) imports.find(import);
    return !diagnostics.hasErrors() && verifyModule(*module, diagnostics, isText ? &positions : nullptr);
  }

  void printStats() const {
    size_t bodies = 0;
    size_t instructions = 0;
    for (const Function* function : module->functions()) {
      bodies += !function->isDeclaration();
      walk(*function, [&](const Inst&) { ++instructions; });
    }
    size_t loadedBodies = 0;
    size_t loadedWitnesses = 0;
    for (const ModuleFile* file : imports.files()) {
      loadedBodies += file->loadedBodies().size();
      loadedWitnesses += file->loadedWitnessCount();
    }
    const std::pair<size_t, const char*> rows[] = {{changeCount, "passes that changed the module"},
                                                   {bodies, "functions defined"},
                                                   {instructions, "instructions"},
                                                   {imports.files().size(), "module files opened"},
                                                   {loadedBodies, "function bodies loaded"},
                                                   {loadedWitnesses, "witness definitions loaded"}};
    for (const auto& [count, what] : rows) std::fprintf(stderr, "%8zu %s\n", count, what);
  }

  void write(std::string_view bytes) {
    if (!(options.output == "-" ? writeAll(STDOUT_FILENO, bytes) : writeFile(options.output, bytes)))
      diagnostics.error({}, OptUnwritable, options.output, lastSystemError());
  }

  const Options& options;
  Diagnostics& diagnostics;
  ModuleFiles imports;
  std::unique_ptr<Module> module;
  size_t changeCount = 0;
  int programStatus = 0;
};

int runOpt(std::span<char*> arguments) {
  Diagnostics diagnostics;
  int status = 0;
  try {
    Options options = parseOptions(arguments);
    Session session(options, diagnostics);
    session.run();
    status = session.exitStatus();
  } catch (const UsageError& error) {
    diagnostics.error({}, OptUsage, error.cause);
    status = 2;
  }
  diagnostics.flush();
  return status;
}

} // namespace
} // namespace talus

int main(int argc, char** argv) {
  return talus::runTool("talus-opt", [&] { return talus::runOpt({argv + 1, argv + argc}); });
}

#include "backend/interpreter/Interpreter.h"

#include "backend/interpreter/Machine.h"
#include "ir/CFunctions.h"
#include "ir/text/InstPrinter.h"
#include "runtime/Stop.h"
#include "runtime/Thread.h"
#include "support/Files.h"

#include <dlfcn.h>

namespace talus {
namespace {

using namespace interpret;

TALUS_DIAGNOSTIC(InterpretedFault, "faulty TIL in '{}', at '{}': {}");
TALUS_DIAGNOSTIC(InterpreterLacksLibrary, "cannot load the library '{}' into the interpreter: {}");
TALUS_DIAGNOSTIC(InterpreterLacksFunction,
                 "no shared library defines the C function '{}'; name its library with '-l', and its folder with '-L'");

struct Run {
  Program program;
  const InterpreterOptions& options;
  Diagnostics& diagnostics;
  std::exception_ptr escaped;
};

/// The runtime passes no context to the function that it starts.
Run* currentRun = nullptr;

void loadLibrary(const std::string& name, const InterpreterOptions& options, Diagnostics& diagnostics) {
  std::string path = "lib" + name + ".so";
  for (const std::string& folder : options.libraryFolders) {
    if (!isFile(joinPath(folder, path))) continue;
    path = realPath(joinPath(folder, path));
    break;
  }
  // The system's libm.so and libc.so are linker scripts, and both libraries are loaded already.
  if (name != "m" && name != "c" && !dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL))
    diagnostics.error({}, InterpreterLacksLibrary, name, dlerror());
}

void requireCFunctions(const Module& module, Run& run) {
  for (const Function* function : module.functions())
    walk(*function, [&](const Inst& inst) {
      const Function* named = inst.namedFunction();
      if (named && named->convention == Convention::C && !run.program.callable(module, *named).foreignAddress)
        run.diagnostics.error(named->location ? named->location : inst.location, InterpreterLacksFunction,
                              cSymbolOf(*named));
    });
}

void runInitializers(Run& run, runtime::Thread& thread) {
  Machine machine(run.program, thread, run.options.checkOwnership);
  if (run.options.countWork) machine.countWork();
  for (const Module* module : run.program.modules) {
    const Function* initializer = module->findFunction(module->initializerName());
    if (initializer && !initializer->isDeclaration() && initializer->parameters.empty() && !initializer->genericCount)
      machine.call(run.program.callable(*module, *initializer), {}, {});
  }
}

void start(runtime::Thread* thread, runtime::Site /*site*/) {
  Run& run = *currentRun;
  try {
    runInitializers(run, *thread);
  } catch (const LocatedFault& fault) {
    run.diagnostics.error(fault.inst.location, InterpretedFault, fault.function.name,
                          text::InstPrinter(fault.function).line(fault.inst), fault.cause);
  } catch (const runtime::Stop&) {
    throw;
  } catch (...) {
    run.escaped = std::current_exception();
  }
}

} // namespace

int interpretProgram(const std::vector<const Module*>& modules, const InterpreterOptions& options,
                     Diagnostics& diagnostics) {
  Run run{Program(modules), options, diagnostics, nullptr};
  for (const std::string& library : options.libraries) loadLibrary(library, options, diagnostics);
  if (diagnostics.hasErrors()) return 1;
  for (const Module* module : modules) requireCFunctions(*module, run);
  if (diagnostics.hasErrors()) return 1;

  std::vector<std::string> arguments = options.arguments;
  std::vector<char*> pointers;
  pointers.reserve(arguments.size());
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  currentRun = &run;
  int status = runtime::talus_main(static_cast<int>(pointers.size()), pointers.data(), start);
  currentRun = nullptr;
  if (run.escaped) std::rethrow_exception(run.escaped);
  return diagnostics.hasErrors() ? 1 : status;
}

} // namespace talus

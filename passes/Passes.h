// The passes, as Passes.def lists them, and the pipeline that runs them.
#pragma once

#include "ir/Module.h"
#include "support/Diagnostics.h"

#include <span>

namespace talus {

class EffectAnalysis;

struct PassOptions {
  bool optimize = true;
  /// Witnesses are exported as declarations.
  bool resilient = false;
  /// An operation that makes a NaN stops the program, so none may run where it would not have.
  bool trapsNans = false;
  /// A derivative stops where a convention would decide it.
  bool trapsKinks = false;
  /// The size of the processor's widest SIMD registers.
  unsigned vectorBits = 256;
  bool verifyEach = false;
  bool printAfterAll = false;
  bool timePasses = false;
  /// Where `differentiate` writes what it stores and recomputes, and `vectorize-loops` its choices, if anywhere.
  std::string* explanation = nullptr;
};

struct PassContext {
  Diagnostics& diagnostics;
  PassOptions options;
};

#define PASS(run, ...) bool run(Module& module, PassContext& context);
#define FUNCTION_PASS(run, ...) bool run(Function& function, EffectAnalysis& effects);
#include "passes/Passes.def"

struct Pass {
  std::string_view name;
  std::string_view summary;
  bool (*run)(Module&, PassContext&);
};

/// Each pass under the name of its function, as in `runPass(pass::specialize, …)`.
namespace pass {
#define PASS(run, ...) extern const Pass run;
#define FUNCTION_PASS PASS
#include "passes/Passes.def"
} // namespace pass

/// In the order of Passes.def.
std::span<const Pass> allPasses();
/// Runs one pass, with the verifying, printing and timing that the options ask for.
bool runPass(const Pass& pass, Module& module, PassContext& context);

/// From raw TIL to TIL with every derivative made: all that can report an error.
void runMandatoryPasses(Module& module, PassContext& context);
/// From there to TIL that is ready for code generation.
void runFinalPasses(Module& module, PassContext& context);

} // namespace talus

// The passes, in the order in which they first run. Each gives whether it changed the module.
#pragma once

#include "ir/Module.h"
#include "support/Diagnostics.h"

#include <span>

namespace talus {

struct PassOptions {
  bool optimize = true;
  /// Witnesses are exported as declarations.
  bool resilient = false;
  /// An operation that makes a NaN stops the program, so none may run where it would not have.
  bool trapsNans = false;
  bool verifyEach = false;
  bool printAfterAll = false;
  bool timePasses = false;
  /// Where `differentiate` writes what it stores and recomputes, if anywhere.
  std::string* explanation = nullptr;
};

struct PassContext {
  Diagnostics& diagnostics;
  PassOptions options;
};

/// Copies in the bodies that travel, and removes generics, `requirement_ref` and `derived`.
bool specialize(Module& module, PassContext& context);
/// Turns blocks into `if`, `for` and `while`, and variables into SSA values.
bool structure(Module& module, PassContext& context);
/// Replaces each aggregate value, parameter and result by its leaves.
bool flatten(Module& module, PassContext& context);
/// Inlines transparent functions, makes each call of a known closure direct, and settles `is_constant`.
bool resolveClosures(Module& module, PassContext& context);
/// Folds constants and identities, merges equal instructions, and removes dead code.
bool simplify(Module& module, PassContext& context);
/// Removes dead instructions, results and functions.
bool eliminateDeadCode(Module& module, PassContext& context);
bool inlineCalls(Module& module, PassContext& context);
/// Replaces the derivative operators by calls of generated functions, and defines the witnesses.
bool differentiate(Module& module, PassContext& context);
bool devirtualizeWitnesses(Module& module, PassContext& context);
/// Turns each `lane_map` into code on SIMD lanes, or else into a loop.
bool vectorizeLanes(Module& module, PassContext& context);
/// Makes ownership explicit with `copy` and `destroy`. It runs last.
bool insertOwnership(Module& module, PassContext& context);

struct Pass {
  std::string_view name;
  std::string_view summary;
  bool (*run)(Module&, PassContext&);
};

/// Every pass that has a name in `talus-opt`.
std::span<const Pass> allPasses();
/// Runs one pass, with the verifying, printing and timing that the options ask for.
bool runPass(const Pass& pass, Module& module, PassContext& context);

/// From raw TIL to TIL with every derivative made: all that can report an error.
void runMandatoryPasses(Module& module, PassContext& context);
/// From there to TIL that is ready for code generation.
void runFinalPasses(Module& module, PassContext& context);

} // namespace talus

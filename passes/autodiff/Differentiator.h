#pragma once

#include "passes/Passes.h"
#include "passes/analysis/Effects.h"
#include "passes/autodiff/Activity.h"
#include "passes/autodiff/ConstantZeros.h"
#include "passes/autodiff/Linearity.h"
#include "passes/autodiff/Naming.h"
#include "passes/autodiff/Obstacle.h"
#include "passes/autodiff/Signatures.h"
#include "passes/autodiff/TangentOps.h"
#include "passes/autodiff/Variants.h"
#include "passes/autodiff/WorkCounter.h"
#include "passes/autodiff/reverse/Explanation.h"

#include <set>
#include <unordered_set>

namespace talus::autodiff {

/// A VJP and its reverse function.
struct SplitVjp {
  Function* forward;
  Function* reverse;
};

/// Makes each derivative of a module's functions once. Any of its methods may throw an `Obstacle`.
///
/// Originals and JVPs keep their operators as instructions, so they can be differentiated again. Reverse code never is.
class Differentiator {
public:
  Differentiator(Module& module, PassContext& context);

  Function& jvp(Function& original, const Selection& selection, SeriesShape shape = {});
  /// It has the type of the JVP. See Tracing.h.
  Function& trace(Function& original, const Selection& selection) { return jvp(original, selection, {.traced = true}); }
  SplitVjp vjp(Function& original, const Selection& selection, const Handover& handover = {});
  /// Both sweeps in one function, which leaves nothing on the tape.
  Function& bothSweeps(Function& original, const Selection& selection);
  /// The two sweeps, with a `KeptTape` between them. See KeptTapes.h.
  SplitVjp keptVjp(Function& original, const Selection& selection);
  /// A JVP that gives only the tangents, and runs no linear operator for the other results. See LinearOperators.h.
  Function& tangentsOnly(Function& original, const Selection& selection);

  /// The selection for a call that wants this one; see Variants.h. `make` tries the derivative for a wider one.
  Selection selectFor(const Function& callee, const Selection& wanted, FunctionRef<void(const Selection&)> make);

  /// A private function with an empty entry block.
  Function& createFunction(std::string name, Type type, const Function& origin);
  /// Makes direct calls of known closures, then simplifies, and inlines if optimizing.
  void tidy(Function& function, bool mayOptimize = true);
  /// Replaces each `can_differentiate` in the function by its answer.
  void settleQueries(Function& function);

  /// Runs `attempt`, which makes derivatives and gives them, and then makes those that the operators inside them need.
  /// If an `Obstacle` is thrown, all the derivatives that were made meanwhile are forgotten.
  void transaction(FunctionRef<std::vector<Function*>()> attempt);

  /// Leaves the module as it was found, after an error.
  void discardGenerated();

  /// Whether the function, or something that it calls, applies a derivative operator to the function itself.
  bool nestsInItself(const Function& function) const { return selfNesting.contains(&originOf(function)); }
  /// The function that this one is a derivative of, or itself.
  const Function& originOf(const Function& function) const;

  Module& module;
  const PassOptions& options;
  Dependences dependences;
  EffectAnalysis effects;
  TangentOps tangents;
  Sizes sizes{module};
  WorkCounter workCounter{*this, Counting::ToTheEnd};
  WorkCounter trialCounter{*this, Counting::WithinBudget};
  Linearity linearity{module};
  Variants variants;
  SurroundingsTable surroundings{module};
  /// What is made from now on will never run, so `tidy` need not optimize it.
  bool onlyChecks = false;
  /// Numbers the layouts of tape records.
  int64_t layoutCount = 0;
  /// The functions that only call a function value: by their type, and the member they call if it is a bundle.
  std::map<std::pair<const void*, std::optional<DerivativeKind>>, Function*> indirectCallers;
  /// The copies that `mergeOverlappingArrays` makes: by the original, and a text that says how each gets its arrays.
  std::map<std::pair<Function*, std::string>, Function*> mergedCopies;
  /// The copies that `trapKinks` makes: by the original, and its varied parameters.
  std::map<std::pair<Function*, Indices>, Function*> watchedCopies;
  /// The answers of `needsWholeArrays` so far.
  std::unordered_map<const Function*, bool> needWholeArrays;
  Explanation explanation;
  /// Functions whose Taylor series must be made from their JVPs.
  std::unordered_set<const Function*> firstOrderOnly;
  /// What `keptVjp` was found not to exist for.
  std::set<std::pair<const Function*, Selection>> withoutKeptVjp;

private:
  enum class Form : uint8_t { Jvp, Vjp, BothSweeps, KeptVjp, TangentsOnly };
  struct Key {
    Function* original;
    Form form;
    Selection selection;
    SeriesShape shape;
    Handover handover;
    auto operator<=>(const Key&) const = default;
  };

  /// Of a generated function: the one of the source that it comes from, and how often that was differentiated.
  struct Origin {
    const Function* function;
    unsigned order = 0;
  };

  SplitVjp make(const Key& key, Type type, FunctionRef<void(SplitVjp)> build);
  std::string nameOf(const Key& key) const;
  void completeOperators(std::vector<Function*> pending);
  bool canDifferentiate(const op::CanDifferentiate& query);
  void measureNesting();
  void refuseOvergrown(const Function& original) const;

  size_t sourceFunctionCount;
  size_t sourceWitnessCount;
  std::map<Key, SplitVjp> derivatives;
  /// The keys of `derivatives` in the order of their making, so that a transaction can be undone.
  std::vector<Key> history;
  std::unordered_map<const Function*, Origin> origins;
  std::unordered_set<const Function*> selfNesting;
  /// How many operators stand one inside the other in each function of the source, and in what it calls.
  std::unordered_map<const Function*, unsigned> nestings;
  /// Those that `settleQueries` has seen.
  std::unordered_set<const Function*> settled;
  /// Those whose operators have their derivatives.
  std::unordered_set<const Function*> complete;
};

} // namespace talus::autodiff

#pragma once

#include "ir/Function.h"

#include <unordered_map>

namespace talus {

/// What running some code may do, besides giving its results.
struct Effects {
  /// Output, C, the impure runtime, an opaque or dynamic call, or a store to a tape.
  bool writes = false;
  /// It may stop the program, by running out of stack too, or it may yet be reported as an error.
  bool stops = false;
  /// Its results depend on more than its operands, as those of `tape_load` do.
  bool reads = false;

  bool isPure() const { return !writes && !stops && !reads; }
  Effects& operator|=(Effects other);
};

/// Answers for calls from a summary of each function, which is made on first use and then kept.
/// A function whose body is still being built counts as opaque.
class EffectAnalysis {
public:
  EffectAnalysis() = default;
  explicit EffectAnalysis(bool trapsNans) : trapsNans(trapsNans) {}

  /// These cover the instruction's regions, and so take time in their size.
  Effects of(const Inst& inst);
  bool mayWrite(const Inst& inst) { return of(inst).writes; }
  bool mayStop(const Inst& inst) { return of(inst).stops; }
  /// Leaves the regions out.
  Effects ofItself(const Inst& inst);
  /// Whether `--trap-nan` may stop at it. A pass may remove such an instruction, but must not make it run where
  /// it would not have.
  bool mayTrapNan(const Inst& inst) const;

  Effects of(const Function& function) { return summary(function).effects; }
  /// Whether a derivative of the function may write: in its own code, or in that of a rule that it reaches.
  bool derivativeMayWrite(const Function& function);
  /// Whether it can reach itself through `function_ref`s. Hand-written rules are not followed.
  bool isRecursive(const Function& function) { return summary(function).isRecursive; }

private:
  struct Summary {
    Effects effects;
    bool isRecursive = false;
    /// Its derivative may run a hand-written rule.
    bool reachesRules = false;
  };

  const Summary& summary(const Function& function);
  void addBody(const Function& function, Summary& total);
  Effects ofCall(const Inst& inst);

  std::unordered_map<const Function*, Summary> summaries;
  std::unordered_map<const Function*, bool> writingDerivatives;
  bool trapsNans = false;
};

} // namespace talus

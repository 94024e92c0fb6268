// Decides whether a hand-written pullback or differential is linear, so that its transpose can serve the other mode.
#pragma once

#include "ir/Module.h"
#include "passes/autodiff/Degrees.h"

#include <map>
#include <memory>
#include <set>

namespace talus::autodiff {

/// A call of a function with a rule, which that rule shows to be linear in these parameters.
struct LinearCall {
  /// The rule's thunk.
  const Function* rule;
  Indices parameters;
  auto operator<=>(const LinearCall&) const = default;
};

struct Verdict {
  /// None if the closure is linear.
  std::optional<Fault> fault;
  /// The calls that the closure's argument goes through, and those in the closures of their rules.
  std::set<LinearCall> calls;
};

/// Remembers its answers, so each function is read once for each way in which its arguments can vary.
class Linearity {
public:
  explicit Linearity(Module& module) : module(module) {}

  Verdict of(const Rule& rule);

private:
  class Reader;

  struct Question {
    const Function* function;
    Reading reading;
    Degrees arguments;
    auto operator<=>(const Question&) const = default;
  };

  struct Summary {
    Degrees results;
    std::set<LinearCall> calls;
    /// The thunks of the differentials that must be transposed if this function is.
    std::set<const Function*> transposed;
    /// The last round in which it was read.
    unsigned round = 0;
    bool isBeingRead = false;
    /// Whether a recursive call has used it while it was being read.
    bool isAssumed = false;
  };

  const Summary& summarize(const Question& question);
  /// A function that calls the rule and then its closure, and so covers each closure that the rule may return.
  const Function& probeOf(const Rule& rule);
  /// Asks about the rule's closure at a constant point.
  Question questionOf(const Rule& rule);

  Module& module;
  std::map<const Function*, std::unique_ptr<Function>> probes;
  std::map<Question, Summary> summaries;
  unsigned round = 0;
  /// Those in which no assumption changed, so that their summaries are final.
  std::set<unsigned> settledRounds;
  bool needsAnotherRound = false;
};

} // namespace talus::autodiff

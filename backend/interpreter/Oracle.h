#pragma once

#include "backend/interpreter/Operands.h"
#include "backend/interpreter/Program.h"

namespace talus::interpret {

class Machine;

/// Gives meaning to the derivative instructions by running their callee on series.
class Oracle {
public:
  Oracle(Machine& machine, Program& program) : machine(machine), program(program) {}

  Data jvp(const Operands& operands, Location site);
  Data taylorSeries(const Operands& operands, Location site);
  Data vjp(const Operands& operands, Location site);
  /// It links nothing, and says so. The library then finds the pattern by probing with `jvp`.
  Data trace(const Operands& operands, Location site);
  /// Its tape is always empty, so `tapedVjp` reruns the call.
  Data tapedApply(const Operands& operands, Location site);
  Data tapedVjp(const Operands& operands, Location site);
  Datum withoutDerivative(const Datum& value) const;

  bool isDifferentiating() const { return depth != 0; }
  /// The results by a hand-written rule, if the callee has one for the arguments that vary. `norm` counts as having one
  /// at the origin.
  std::optional<Data> applyRule(Callable& callee, const Data& arguments, Location site);

private:
  /// What `jvp`, `taylor_series` and `vjp` differentiate.
  struct Subject;

  /// The callee's results, as series in the infinitesimal `tag`.
  struct Perturbed {
    uint64_t tag;
    Data results;
  };

  /// Calls the callee at x + ε·t, for a new ε, with a tangent t for each parameter that is differentiated.
  Perturbed perturb(const Subject& subject, const Data& tangents, size_t order, Location site);
  Data applyRule(Callable& owner, const Rule& rule, const Data& arguments, uint64_t tag, Location site);

  Machine& machine;
  Program& program;
  uint64_t lastTag = 0;
  unsigned depth = 0;
};

} // namespace talus::interpret

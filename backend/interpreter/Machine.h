#pragma once

#include "backend/interpreter/Oracle.h"
#include "backend/interpreter/Tapes.h"
#include "runtime/Abi.h"

namespace talus::interpret {

/// A `Fault`, once the instruction that has it is known.
struct LocatedFault {
  const Function& function;
  const Inst& inst;
  std::string cause;
};

/// Runs functions. A `site` is the user's line that led to a call. A stop in code that has no locations is blamed on
/// it.
class Machine {
public:
  Machine(Program& program, runtime::ThreadHeader& thread, bool checksOwnership)
      : program(program), thread(thread), checksOwnership(checksOwnership) {}

  /// From here on, `now()` gives the work done and not the time.
  void countWork() { work = 0; }

  Data call(Callable& callee, Data arguments, Location site);
  /// Calls a function value of any kind.
  Data apply(Type type, const Datum& function, Data arguments, Location site);

private:
  /// One call in progress.
  class Frame;

  Data callOutside(const Callable& callee, const Data& arguments, Location site);
  runtime::Site siteText(Location site);

  Program& program;
  runtime::ThreadHeader& thread;
  bool checksOwnership;
  /// Empty unless it is counted.
  std::optional<uint64_t> work;
  Tapes tapes;
  Oracle oracle{*this, program};
  std::unordered_map<const void*, std::string> siteTexts;
};

} // namespace talus::interpret

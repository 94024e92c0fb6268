// Adds, changes and drops the values that pass through branches and loops. Each of these keeps an instruction's
// operands, its regions' arguments and `yield`s, and its results in step.
#pragma once

#include "ir/Function.h"

namespace talus {

/// A value that a loop carries.
struct Carried {
  /// Its position in `Loop::carried`, and in the results.
  size_t position;
  /// As the body sees it.
  Value* argument;
  Value* result;
};

/// Makes a loop carry one more value, which stays as it is until `setNext`.
Carried addCarried(Function& function, Inst& loop, Value* initial);
void setInitial(Inst& loop, size_t position, Value* initial);
void setNext(Inst& loop, size_t position, Value* next);

/// Gives an `if` one more result.
Value* addYielded(Function& function, Inst& choice, Value* ifTrue, Value* ifFalse);
/// Makes a value of one arm usable after the `if`, as a new result. The other arm yields `default`.
Value* carryOut(Function& function, Inst& choice, size_t arm, Value* value);

/// Puts a new value in the place of one result, and gives it. The uses of the old one are the caller's to replace.
Value* renewResult(Function& function, Inst& inst, size_t position, Type type);
/// Makes these values the instruction's results, or the block's arguments, wherever they were defined before.
void setResults(Inst& inst, Values results);
void setArguments(Block& block, Values arguments);

/// Drops those of the last `kept.size()` entries for which `kept` is false.
template <class T> void keepAmongLast(std::vector<T>& entries, const std::vector<bool>& kept) {
  size_t first = entries.size() - kept.size();
  size_t size = first;
  for (size_t i = 0; i < kept.size(); ++i)
    if (kept[i]) entries[size++] = entries[first + i];
  entries.resize(size);
}
/// Likewise for an instruction's results or a block's arguments, which are numbered anew.
void keepDefinitions(Values& values, const std::vector<bool>& kept);
/// Drops results of an `if`, `for` or `while`, with what is yielded and carried for them.
void keepResults(Inst& inst, const std::vector<bool>& kept);

} // namespace talus

#pragma once

#include "ir/Function.h"

namespace talus {

/// The count that an `array_repeat` or an `array_allocate` asks for. Null for any other instruction.
Value* requestedCount(const Inst& inst);

/// Traces the count of each array back to its origin: an `Int`, or the earliest array known to have that count.
/// Two arrays with the same origin have the same count.
///
///   %a = array_repeat %zero, %n        // the origin of %a is %n
///   %b = update %a[%i], %x             // and so is that of %b
class ArrayCounts {
public:
  /// Analyzes the whole function.
  explicit ArrayCounts(const Function& function);

  Value* origin(Value* array) const;
  /// Whether an array that a loop carries has the same count in each iteration.
  bool isKept(const Value* carried) const { return kept.lookup(carried); }

  // A pass that rewrites the function as it goes forgets the origins, and then reports what it leaves in place.
  void forgetOrigins() { origins = {}; }
  void enterLoop(const Inst& loop);
  void noteResults(const Inst& inst);

private:
  void findKeptCounts(const Block& block);
  void noteOrigins(const Block& block);
  void noteIf(const Inst& inst);
  Value* originOfCount(Value* count) const;

  ValueTable<Value*> origins;
  ValueTable<bool> kept;
};

} // namespace talus

#pragma once

#include "passes/autodiff/reverse/Primals.h"
#include "passes/autodiff/reverse/UndoneArrays.h"

namespace talus::autodiff {

/// Takes back the changes to the `UndoneArrays`, as the reverse sweep passes them:
///
///   %old = extract %a[%i]    (stored)
///   %b = update %a[%i], %x                  %a' = update %b'[%i], %old
///
/// So each version of such an array comes from the next one, and only the last is stored.
class Rollback {
public:
  Rollback(const UndoneArrays& undone, const BodyFacts& facts, Primals& primals)
      : undone(undone), facts(facts), primals(primals) {}

  /// Like `Primals::restore`, but for an instruction that needs whole arrays, or closures that hold them.
  Values restore(Builder& builder, ValueSpan values);

  /// Whether `restore` gives the array by rolling back, with no copy.
  bool has(Value* array) const;

  /// Stores a copy of each undone array that the instruction takes over, unless its change was taken back.
  void storeTaken(const Inst& inst);
  /// Emits the inverse of an array instruction that changes an undone array.
  void undo(Builder& builder, const Inst& inst);

  // For branches and loops, which pass the versions on.
  /// Null if the sweep has passed no change of it.
  Value* of(const Value* array) const { return versions.lookup(array); }
  /// Does nothing for an array that is not undone.
  void set(const Value* array, Value* version);
  /// Only for an array that the instruction takes over. Any other is needed later, and has its version already.
  void setIfTaken(const Inst& inst, const Value* array, Value* version);
  Value* versionOf(Value* array) { return of(array) ? of(array) : primals.restore(array); }

private:
  bool isTaken(const Inst& inst, const Value* array) const;
  Value* oldPart(Builder& builder, const Inst& inst, Value* array, const Indices& path, ValueSpan subscripts);
  Value* takeElement(Builder& builder, const Inst& inst, Value* version, op::Path path, ValueSpan subscripts,
                     Value* element);

  const UndoneArrays& undone;
  const BodyFacts& facts;
  Primals& primals;
  ValueTable<Value*> versions;
  Cloner cloner;
};

} // namespace talus::autodiff

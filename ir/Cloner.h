#pragma once

#include "ir/Builder.h"

namespace talus {

/// Copies instructions of one function into another, or into the same one.
class Cloner {
public:
  virtual ~Cloner() = default;

  void map(const Value* original, Value* copy) { copies[original] = copy; }
  void map(ValueSpan originals, ValueSpan replacements);
  /// A value with no copy stands for itself, which suits copying within a function.
  Value* mapped(Value* original) const;
  Values mapped(ValueSpan originals) const;

  /// Appends a copy, regions included, and maps the results.
  virtual void clone(Builder& builder, const Inst& inst);
  /// Appends copies of all but the terminator, with `arguments` for the block's; gives the terminator's operands.
  Values cloneBody(Builder& builder, const Block& block, ValueSpan arguments);
  Region cloneRegion(const Builder& builder, const Region& region);

protected:
  virtual Type mapType(Type type) { return type; }
  virtual Location mapLocation(Location location) { return location; }
  virtual Function* mapFunction(Function* function) { return function; }

private:
  ValueTable<Value*> copies;
  /// Branches whose targets are still the original blocks.
  std::vector<Inst*> pendingBranches;
};

/// Appends the body of a structured function in place of a call at the builder's location; gives its results.
Values inlineBody(Builder& builder, const Function& callee, ValueSpan arguments);

} // namespace talus

// What code generation learns from TIL before it emits anything.
#pragma once

#include "ir/Module.h"

#include <unordered_set>

namespace talus::codegen {

/// Every function on a cycle of direct calls, and perhaps some between two cycles.
std::unordered_set<const Function*> findRecursiveFunctions(const Module& module);

/// The loop-free pieces that `outline` made, if there are so many that optimizing them would take most of the build.
/// TIL's own passes have simplified them, and none of their instructions runs twice in a call. Loop-free traces too.
std::unordered_set<const Function*> findUnoptimizedFunctions(const Module& module);

/// Whether the function has lanes, and is better off with no registers of 512 bits.
bool prefersNarrowRegisters(const Function& function);

/// Groups the arrays of one loop, so that two which may ever share memory while it runs are in one family.
/// Each array has one owner, so it is enough to join the values between which an instruction hands memory on.
class ArrayFamilies {
public:
  ArrayFamilies() = default;
  explicit ArrayFamilies(const Inst& loop);

  /// How many families the loop writes to.
  size_t writtenCount() const { return written.size(); }
  /// The position of the array's family among the written ones, or `writtenCount()` if the loop does not write to it.
  size_t writtenIndexOf(const Value* array);

private:
  void visit(const Inst& inst);
  void joinLoop(const Inst& loop);
  void join(const Value* first, const Value* second);
  const Value* familyOf(const Value* value);

  /// A union-find forest, with a tree for each family. The null value stands for the arena and the globals.
  std::unordered_map<const Value*, const Value*> parents;
  std::unordered_map<const Value*, size_t> written;
};

} // namespace talus::codegen

// What a loop does with the elements of an array that it carries.
#pragma once

#include "ir/Function.h"
#include "ir/edit/Uses.h"
#include "support/FunctionRef.h"

namespace talus {

/// `a[k] += x` or `a[k] -= x`, which may happen in any order with others of its kind. Nothing else sees its steps.
struct Addition {
  Inst* read;
  Inst* sum;
  Value* addend;
};
std::optional<Addition> additionBy(const Inst& update, const Uses& uses);

/// `simplify` lets two additions to one element share their steps. This gives each its own again, so that `additionBy`
/// finds them. It leaves dead code behind, and gives whether it changed anything.
bool separateAdditions(Function& function);

struct ElementAccess {
  enum Kind : uint8_t { Reads, Writes, Adds };
  Kind kind;
  Inst* inst;
  /// From the carried array, even if the instruction reads from a row of it.
  Indices path;
  Values subscripts;
};

struct CarriedArray {
  /// All that the body makes of the array, and the rows that it reads from those.
  Values versions;
  std::vector<ElementAccess> accesses;
};

/// Nothing unless the loop only reads and sets scalars in that array, so that its shape stays. `uses` are its body's.
std::optional<CarriedArray> followCarriedArray(const Inst& loop, size_t position, const Uses& uses);

/// Where a `yield` of `owner`, or that loop itself, passes its operand on to. Empty for one that it uses itself.
Values passedTo(const UseSite& use, const Inst& owner);

/// Follows a carried value through the branches and loops of a body, and through the instructions for which `step`
/// holds. Gives all its versions, or nothing if one has another use, or if other values join them.
using VersionStep = FunctionRef<bool(const UseSite& use, Values& versions)>;
std::optional<Values> followVersions(const Inst& loop, size_t position, const Uses& uses, VersionStep step);

} // namespace talus

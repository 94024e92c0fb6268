#pragma once

#include "passes/autodiff/reverse/Places.h"
#include "passes/ownership/Moves.h"

namespace talus::autodiff {

/// Where the values of a function are defined, and what becomes of its arrays.
class BodyFacts {
public:
  /// If `returnConsumes`, the reverse sweep runs after the function has returned.
  BodyFacts(Function& function, bool returnConsumes);

  /// The block that defines it.
  Block* homeOf(const Value* value) const { return facts.lookup(value).home; }
  void setHome(const Value* value, Block& block) { facts[value].home = &block; }

  /// The array that this one is a part or an alias of, or null.
  static Value* lender(const Value* array);
  /// A parameter that is not owned, a part of another array, or a global.
  bool isBorrowed(const Value* array) const;
  /// Whether it keeps its content to the end: neither it nor its lender is changed in place.
  bool isStable(const Value* array) const;
  /// For code that works on a copy of the array, which nothing changes.
  void setMoved(const Value* array, bool isMoved) { facts[array].isMoved = isMoved; }
  /// Whether it is read two or more loops below its definition, and so probably more than once for each element.
  bool isReadDeeply(const Value* array) const { return facts.lookup(array).readDepth >= facts.lookup(array).depth + 2; }
  /// Whether the instruction takes this operand over with no copy.
  bool moves(const Inst& inst, size_t operand) const { return ownership.moves(inst, operand); }

  /// Whether it is an array that an `extract` or a chooser only borrows (see Places.h).
  bool isView(const Value* value) const { return facts.lookup(value).isView; }
  /// Where the array may be. One that is no view is its own root. A choice of `default` has no place.
  Places placesOf(Value* array) const;
  /// How to make the value again, if it is a view or a closure, from the arrays that it refers to and from scalars.
  Recipe recipeOf(Value* value) const;

  /// For a `sin`, a `cos` of the same operand in the same block, and the other way round; or null.
  const Inst* partnerOf(const Inst& inst) const;

private:
  struct Facts {
    Block* home = nullptr;
    /// How many loops stand around its definition, and around its deepest `extract`.
    unsigned depth = 0;
    unsigned readDepth = 0;
    bool isMoved = false;
    bool isView = false;
    /// Instructions that take it as their operand.
    const Inst* sine = nullptr;
    const Inst* cosine = nullptr;
  };

  void scan(Block& block, unsigned depth);
  void noteView(const Inst& inst);
  void noteUse(const Inst& inst, size_t operand, unsigned depth);

  const Function& function;
  bool returnConsumes;
  ownership::Moves ownership;
  ValueTable<Facts> facts;
};

} // namespace talus::autodiff

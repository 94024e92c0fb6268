// What the declarations in Instructions.h are written with: the types of their fields, and `Declaration`.
#pragma once

#include "ir/Literal.h"
#include "ir/MathFunction.h"
#include "ir/Op.h"

#include <algorithm>
#include <span>
#include <vector>

namespace talus {

class Function;
struct Value;

using Values = std::vector<Value*>;
using ValueSpan = std::span<Value* const>;
using Indices = std::vector<int>;

/// A step of a path that takes the next subscript. Every other step is a field's position.
inline constexpr int indexStep = -1;

/// What a pass may do with an instruction.
enum class Effect : uint8_t {
  /// It may be removed, merged with an equal one, or moved anywhere.
  None,
  /// Likewise, but it relies on the checks and conditions before it, so it must not rise above them.
  Guarded,
  /// It may be removed if unused, but neither merged nor moved.
  Reads,
  /// It may stop the program. It stays, unless an equal one has run already.
  Stops,
  Writes,
  /// It does what its callee does.
  Calls,
  /// It does what its regions do.
  Nested,
  Terminator,
};

/// How many results an instruction has, and who owns their memory. A result is owned unless it is said to be lent.
enum class Gives : uint8_t {
  Nothing,
  One,
  Two,
  Several,
  /// One, lent by the first operand.
  PartOfOperand,
  /// One, lent by a global.
  PartOfGlobal,
  /// Several, lent by the thread's arena.
  PartsOfArena,
  /// Several, each owned unless the arms' `yield`s list it as lent.
  WhatArmsYield,
};

/// What only some instructions have.
struct Traits {
  /// The flags that it may have, besides `markFlags`.
  Flags flags = 0;
  uint8_t regions = 0;
  uint8_t successors = 0;
  /// Its two operands may be swapped.
  bool commutes = false;
  /// Its first result is its first operand, changed in place: an array keeps its memory and its count.
  bool changesInPlace = false;
  /// Its operands start with a callee and the arguments for it, as the view `Call` reads them.
  bool hasCallee = false;
};

/// All that is declared of an instruction besides its fields.
struct Declaration {
  constexpr Declaration(std::string_view spelling, Effect effect, Gives gives, Traits traits = {})
      : spelling(spelling), effect(effect), gives(gives), traits(traits) {}
  std::string_view spelling;
  Effect effect;
  Gives gives;
  Traits traits;
};

// Operands

/// What an instruction does with the memory of an operand.
enum class Use : uint8_t {
  Borrows,
  Consumes,
  /// It consumes the arguments that its callee takes as `owned`.
  AsCalleeDoes,
  /// It consumes those that it does not list as lent.
  UnlessLent,
};

/// How many operands a field stands for.
enum class Length : uint8_t {
  One,
  /// As many as the first operand, a function, has parameters.
  OfParameters,
  /// As many as the instruction has results.
  OfResults,
  /// All that the other fields leave.
  Rest,
};

/// A field that holds one operand. It converts to and from `Value*`; `Use` only declares its ownership.
template <Use> struct Operand {
  constexpr Operand(Value* value = nullptr) : value(value) {}
  template <Use use> Operand(Operand<use> other) : value(other.value) {}
  operator Value*() const { return value; }
  Value* operator->() const { return value; }
  Value* value;
};

/// A field that holds a list. It does not own its items, which must outlive it.
template <class Item> struct ListField : std::span<const Item> {
  ListField() = default;
  ListField(std::span<const Item> items) : std::span<const Item>(items) {}
  ListField(const std::vector<Item>& items) : std::span<const Item>(items) {}
  ListField(std::initializer_list<Item> items) : std::span<const Item>(items.begin(), items.size()) {}
  operator std::vector<Item>() const { return {this->begin(), this->end()}; }
  bool operator==(std::span<const Item> other) const {
    return std::equal(this->begin(), this->end(), other.begin(), other.end());
  }
  bool operator==(const ListField& other) const { return *this == std::span<const Item>(other); }
};

template <Use, Length = Length::Rest> struct OperandList : ListField<Value*> {
  using ListField::ListField;
};

// Attributes. A field may also be a `Literal`, a `std::string_view`, a `Function*`, or one of these enumerations.

/// The member of a witness or of a differentiable function. Only a witness has a `Trace`.
enum class DerivativeKind : uint8_t { Original, Jvp, Vjp, Trace };
inline constexpr std::string_view derivativeKindSpellings[] = {"original", "jvp", "vjp", "trace"};

/// An operation that `specialize` writes for the types of its operands. docs/til.md says what each does.
enum class DerivedOperation : uint8_t {
  Describe,
  Equal,
  Zero,
  Lift,
  Project,
  Move,
  Scaled,
  Dot,
  ScalarCount,
  Flatten,
  Unflatten,
};
inline constexpr std::string_view derivedOperationSpellings[] = {
    "describe", "equal", "zero", "lift", "project", "move", "scaled", "dot", "scalar_count", "flatten", "unflatten"};

inline std::string_view spelling(DerivativeKind kind) { return derivativeKindSpellings[static_cast<int>(kind)]; }
inline std::string_view spelling(DerivedOperation operation) {
  return derivedOperationSpellings[static_cast<int>(operation)];
}

/// An attribute that converts to and from a plain number. It is `usual` where none is given.
template <class Number, Number usual> struct NumberField {
  constexpr NumberField(Number number = usual) : number(number) {}
  operator Number() const { return number; }
  Number number;
};

namespace op {

using Borrowed = Operand<Use::Borrows>;
using Consumed = Operand<Use::Consumes>;
using BorrowedList = OperandList<Use::Borrows>;
using ConsumedList = OperandList<Use::Consumes>;
/// One operand for each parameter of the callee, which is the first operand.
using Arguments = OperandList<Use::Borrows, Length::OfParameters>;

// An attribute with a `keyword` is spelled as `[order 2]` and `[wrt 0, 1]` are.

/// An order of differentiation.
struct Order : NumberField<unsigned, 1> {
  static constexpr std::string_view keyword = "order";
  using NumberField::NumberField;
};

/// Names a layout of tape records, which has the same fields throughout its module.
struct Layout : NumberField<int64_t, 0> {
  static constexpr std::string_view keyword = "layout";
  using NumberField::NumberField;
};

/// The rising positions of the parameters that are differentiated.
struct Wrt : ListField<int> {
  static constexpr std::string_view keyword = "wrt";
  using ListField::ListField;
};

/// The rising positions of the operands that are only lent.
struct Lent : ListField<int> {
  static constexpr std::string_view keyword = "lends";
  using ListField::ListField;
};

/// Leads from a value to a part of it, through fields and `indexStep`s. It is spelled around its subscripts, as in
/// `%a[%i].0`.
struct Path : ListField<int> {
  using ListField::ListField;
};

using Types = ListField<Type>;

} // namespace op
} // namespace talus

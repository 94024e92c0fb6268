// The instructions of TIL, each declared once. The builder, the printer, the parser, the serializer, the verifier's
// structural checks and the rules of ownership all follow from these declarations.
//
// A struct's fields are the instruction's operands, in order, and its attributes. It serves to make and to read one:
//
//   Value* longer = builder.value(op::ArrayAppend{array, x}, array->type);
//   if (auto append = longer->match<op::ArrayAppend>()) … append->element …
//   inst.set(&op::ArrayAppend::element, y);
#pragma once

#include "ir/Fields.h"

namespace talus::op {

// What several instructions share. `as` and `match` take these too.

struct Unary {
  Borrowed operand;
};

struct Binary {
  Borrowed left;
  Borrowed right;
};

/// Stops the program unless the condition holds. Each `{}` of the message shows the next detail.
struct AnyCheck {
  Borrowed condition;
  BorrowedList details;
  std::string_view message;
};

/// Calls `callee` with each index in 0 ..< count and then the `arguments`. Gives an array for each of its results.
struct AnyMap {
  Borrowed callee;
  Borrowed count;
  BorrowedList arguments;
};

/// Each subscript is an `Int` or `Lanes` of them. Only the lanes of the mask take part, and there is at least one; the
/// others give any value. Where the part is itself `Lanes`, each lane reaches its own lane of it.
struct AnyLaneRead {
  Borrowed base;
  Path path;
  BorrowedList subscripts;
  Borrowed mask;
};

/// Likewise, and gives `base` back.
struct AnyLaneWrite {
  Consumed base;
  Path path;
  BorrowedList subscripts;
  Borrowed element;
  Borrowed mask;
};

// Scalars. Arithmetic works on `Int`, `Double`, `Float` and `Lanes` of them, and `Int` wraps.

struct Constant {
  static constexpr Declaration declaration{"constant", Effect::None, Gives::One};
  Literal value;
};

/// The value of any type whose bits are all zero: 0, false, empty, or no function.
struct Default {
  static constexpr Declaration declaration{"default", Effect::None, Gives::One};
};

struct Add : Binary {
  static constexpr Declaration declaration{"add", Effect::None, Gives::One, {.flags = Reassociate, .commutes = true}};
};

struct Subtract : Binary {
  static constexpr Declaration declaration{"subtract", Effect::None, Gives::One, {.flags = Reassociate}};
};

struct Multiply : Binary {
  static constexpr Declaration declaration{
      "multiply", Effect::None, Gives::One, {.flags = Reassociate, .commutes = true}};
};

/// For an `Int`, a check for zero must come first.
struct Divide : Binary {
  static constexpr Declaration declaration{"divide", Effect::Guarded, Gives::One, {.flags = Reassociate}};
};

/// Of `Int`s only. A check for zero must come first.
struct Remainder : Binary {
  static constexpr Declaration declaration{"remainder", Effect::Guarded, Gives::One};
};

struct Negate : Unary {
  static constexpr Declaration declaration{"negate", Effect::None, Gives::One};
};

struct And : Binary {
  static constexpr Declaration declaration{"and", Effect::None, Gives::One, {.commutes = true}};
};

struct Or : Binary {
  static constexpr Declaration declaration{"or", Effect::None, Gives::One, {.commutes = true}};
};

struct Xor : Binary {
  static constexpr Declaration declaration{"xor", Effect::None, Gives::One, {.commutes = true}};
};

struct Not : Unary {
  static constexpr Declaration declaration{"not", Effect::None, Gives::One};
};

/// Shifts take any count, as Swift's do.
struct ShiftLeft : Binary {
  static constexpr Declaration declaration{"shift_left", Effect::None, Gives::One};
};

struct ShiftRight : Binary {
  static constexpr Declaration declaration{"shift_right", Effect::None, Gives::One};
};

struct Equal : Binary {
  static constexpr Declaration declaration{"equal", Effect::None, Gives::One, {.commutes = true}};
};

struct NotEqual : Binary {
  static constexpr Declaration declaration{"not_equal", Effect::None, Gives::One, {.commutes = true}};
};

struct Less : Binary {
  static constexpr Declaration declaration{"less", Effect::None, Gives::One};
};

struct LessEqual : Binary {
  static constexpr Declaration declaration{"less_equal", Effect::None, Gives::One};
};

/// One of two values of any type.
struct Select {
  static constexpr Declaration declaration{"select", Effect::None, Gives::One};
  Borrowed condition;
  Consumed ifTrue;
  Consumed ifFalse;
};

/// To another type of number. To `Int` it truncates, and a check of the range must come first.
struct Convert : Unary {
  static constexpr Declaration declaration{"convert", Effect::None, Gives::One};
};

struct Math {
  static constexpr Declaration declaration{"math", Effect::None, Gives::One};
  MathFunction function;
  BorrowedList arguments;
};

/// tangent · slope, but 0 if the tangent is 0, even where the slope is infinite or NaN.
struct Scale {
  static constexpr Declaration declaration{"scale", Effect::None, Gives::One, {.flags = Reassociate | EitherZero}};
  Borrowed tangent;
  Borrowed slope;
};

// Aggregates and arrays. No subscript is checked: a `check_index` must come first.

/// A tuple, a struct or an enum.
struct Aggregate {
  static constexpr Declaration declaration{"aggregate", Effect::None, Gives::One};
  ConsumedList fields;
};

/// The part of `base` at the path.
struct Extract {
  static constexpr Declaration declaration{"extract", Effect::Guarded, Gives::PartOfOperand};
  Borrowed base;
  Path path;
  BorrowedList subscripts;
};

/// Gives `base` back with the part at the path replaced.
struct Update {
  static constexpr Declaration declaration{
      "update", Effect::Guarded, Gives::One, {.flags = Initializes, .changesInPlace = true}};
  Consumed base;
  Path path;
  BorrowedList subscripts;
  Consumed element;
};

/// Gives `base` back with `default` at the path, and the part that was there. With a later `update`, it changes a
/// nested array in place.
struct Take {
  static constexpr Declaration declaration{"take", Effect::Guarded, Gives::Two, {.changesInPlace = true}};
  Consumed base;
  Path path;
  BorrowedList subscripts;
};

struct ArrayLiteral {
  static constexpr Declaration declaration{"array_literal", Effect::None, Gives::One};
  ConsumedList elements;
};

/// The count must not be negative.
struct ArrayRepeat {
  static constexpr Declaration declaration{"array_repeat", Effect::Guarded, Gives::One};
  Borrowed element;
  Borrowed count;
};

/// Elements that `update [initializes]` must set before any is read. Those that own memory start as `default`.
struct ArrayAllocate {
  static constexpr Declaration declaration{"array_allocate", Effect::Guarded, Gives::One};
  Borrowed count;
};

struct ArrayCount {
  static constexpr Declaration declaration{"array_count", Effect::None, Gives::One};
  Borrowed array;
};

struct ArrayAppend {
  static constexpr Declaration declaration{"array_append", Effect::None, Gives::One};
  Consumed array;
  Consumed element;
};

/// The array must not be empty.
struct ArrayDropLast {
  static constexpr Declaration declaration{"array_drop_last", Effect::Guarded, Gives::One};
  Consumed array;
};

/// sum + left · right on flat arrays in row order, with left of rows × inner and right of inner × columns. The sum and
/// one factor may hold `Lanes`. With `initializes` the sum counts as zero, and need not be set.
struct MatrixProduct {
  static constexpr Declaration declaration{
      "matrix_product",
      Effect::Guarded,
      Gives::One,
      {.flags = Initializes | TransposeLeft | TransposeRight, .changesInPlace = true}};
  Consumed sum;
  Borrowed left;
  Borrowed right;
  Borrowed rows;
  Borrowed columns;
  Borrowed inner;
};

// Checks

struct Check : AnyCheck {
  static constexpr Declaration declaration{"check", Effect::Stops, Gives::Nothing};
};

/// A `check` that is a compile error if `differentiate` finds its condition to be the constant false.
struct StaticCheck : AnyCheck {
  static constexpr Declaration declaration{"static_check", Effect::Stops, Gives::Nothing};
};

/// Stops the program unless 0 ≤ index < count.
struct CheckIndex {
  static constexpr Declaration declaration{"check_index", Effect::Stops, Gives::Nothing};
  Borrowed index;
  Borrowed count;
};

// Variables and globals

/// A local variable, which starts as `default` each time that this runs.
struct Variable {
  static constexpr Declaration declaration{"variable", Effect::Reads, Gives::One};
};

struct Load {
  static constexpr Declaration declaration{"load", Effect::Reads, Gives::One};
  Borrowed cell;
};

struct Store {
  static constexpr Declaration declaration{"store", Effect::Writes, Gives::Nothing};
  Borrowed cell;
  Consumed value;
};

/// Stops the program if the global is not yet set.
struct GlobalGet {
  static constexpr Declaration declaration{"global_get", Effect::Stops, Gives::PartOfGlobal};
  std::string_view global;
};

struct GlobalSet {
  static constexpr Declaration declaration{"global_set", Effect::Writes, Gives::Nothing};
  std::string_view global;
  Consumed value;
};

// Functions

struct FunctionRef {
  static constexpr Declaration declaration{"function_ref", Effect::None, Gives::One};
  Function* function;
  Types genericArguments;
};

/// The function that meets a protocol's requirement. The `types` are `Self` and the requirement's own arguments.
struct RequirementRef {
  static constexpr Declaration declaration{"requirement_ref", Effect::None, Gives::One};
  std::string_view requirement;
  Types types;
};

/// Binds the last parameters of a thin function.
struct Closure {
  static constexpr Declaration declaration{"closure", Effect::None, Gives::One};
  Borrowed code;
  ConsumedList captures;
};

/// Calls a thin function or a closure.
struct Apply {
  static constexpr Declaration declaration{"apply", Effect::Calls, Gives::Several, {.hasCallee = true}};
  Borrowed callee;
  OperandList<Use::AsCalleeDoes> arguments;
};

/// The calls are shared out among the threads.
struct ParallelMap : AnyMap {
  static constexpr Declaration declaration{"parallel_map", Effect::Calls, Gives::Several, {.hasCallee = true}};
};

/// The count is a constant, and the calls run side by side in SIMD lanes where that is possible.
struct LaneMap : AnyMap {
  static constexpr Declaration declaration{"lane_map", Effect::Calls, Gives::Several, {.hasCallee = true}};
};

/// An operation that follows the structure of a type, such as `describe`. `specialize` replaces it with code.
struct Derived {
  static constexpr Declaration declaration{"derived", Effect::Writes, Gives::One};
  DerivedOperation operation;
  BorrowedList arguments;
};

/// Whether the operand, or an enum's tag, is known at compile time.
struct IsConstant : Unary {
  static constexpr Declaration declaration{"is_constant", Effect::None, Gives::One};
};

// Derivatives

/// Gives the callee's results, and then `order` groups: their Taylor coefficients 1…order along the tangents, of which
/// there is one for each of `wrt`. So at order 1 it gives their tangents.
struct Jvp {
  static constexpr Declaration declaration{"jvp", Effect::Calls, Gives::Several, {.flags = Summed, .hasCallee = true}};
  Borrowed callee;
  Arguments arguments;
  BorrowedList tangents;
  Order order;
  Wrt wrt;
};

/// Gives the callee's results, and then for each an array of its Taylor coefficients 1…order. The order must have
/// become a constant when `differentiate` runs.
struct TaylorSeries {
  static constexpr Declaration declaration{"taylor_series", Effect::Calls, Gives::Several, {.hasCallee = true}};
  Borrowed callee;
  Arguments arguments;
  BorrowedList tangents;
  Borrowed order;
  Wrt wrt;
};

/// Takes a seed for each of the callee's results. Gives those results, and then an adjoint for each of `wrt`.
struct Vjp {
  static constexpr Declaration declaration{"vjp", Effect::Calls, Gives::Several, {.hasCallee = true}};
  Borrowed callee;
  Arguments arguments;
  BorrowedList seeds;
  Wrt wrt;
};

/// Runs the callee, and adds to the runtime's graph which numbers it computes from which. It takes the `nodes` of each
/// of `wrt`, in the shape of a tangent, and gives those of each result. They have no derivative.
struct Trace {
  static constexpr Declaration declaration{"trace", Effect::Calls, Gives::Several, {.hasCallee = true}};
  Borrowed callee;
  Arguments arguments;
  BorrowedList nodes;
  Wrt wrt;
};

/// Gives the callee's results, and then a `KeptTape` for `taped_vjp`. That is empty if no reverse sweep could use it.
struct TapedApply {
  static constexpr Declaration declaration{
      "taped_apply", Effect::Calls, Gives::Several, {.flags = Transient, .hasCallee = true}};
  Borrowed callee;
  Arguments arguments;
  Wrt wrt;
};

/// Gives only the adjoints of a `vjp`, and has no other effect. The tape and the recording come from a `taped_apply` of
/// the same call. If the tape serves, only the reverse sweep runs; if not, the call is first rerun from the recording.
struct TapedVjp {
  static constexpr Declaration declaration{
      "taped_vjp", Effect::Calls, Gives::Several, {.flags = Transient, .hasCallee = true}};
  Borrowed callee;
  Arguments arguments;
  BorrowedList seeds;
  Borrowed tape;
  Borrowed recording;
  Wrt wrt;
};

/// Whether the derivative of this mode and order can be made. It calls nothing.
struct CanDifferentiate {
  static constexpr Declaration declaration{"can_differentiate", Effect::None, Gives::One, {.hasCallee = true}};
  Borrowed callee;
  Arguments arguments;
  DerivativeKind mode;
  Wrt wrt;
  Order order;
};

/// True, but false in each derivative's copy of the code.
struct IsUndifferentiated {
  static constexpr Declaration declaration{"is_undifferentiated", Effect::None, Gives::One};
};

/// The operand, with a derivative of zero.
struct WithoutDerivative : Unary {
  static constexpr Declaration declaration{"without_derivative", Effect::None, Gives::One};
};

/// Gives the `values`, which a hand-written rule computed from the `arguments`. The closure is their differential if
/// the mode is `Jvp`, and else their pullback. It exists only while `differentiate` runs.
struct WithRule {
  static constexpr Declaration declaration{"with_rule", Effect::None, Gives::Several, {.flags = Linear}};
  Borrowed closure;
  OperandList<Use::Borrows, Length::OfResults> values;
  BorrowedList arguments;
  DerivativeKind mode;
};

/// The thin JVP, VJP or trace in the witness that the module `home` defines for `original`.
struct WitnessFunction {
  static constexpr Declaration declaration{"differentiability_witness_function", Effect::None, Gives::One};
  DerivativeKind mode;
  /// Unlike any other `wrt`, it counts the parameters as the source has them, and not their leaves.
  Wrt wrt;
  Order order;
  std::string_view home;
  Function* original;
};

/// Asks `differentiate` for the `differentiable_function` of a closure. It counts as a stop, since that may be an
/// error.
struct MakeDifferentiable {
  static constexpr Declaration declaration{"make_differentiable", Effect::Stops, Gives::One};
  Consumed original;
};

/// A closure with its derivatives.
struct DifferentiableFunction {
  static constexpr Declaration declaration{"differentiable_function", Effect::None, Gives::One};
  Consumed original;
  Consumed jvp;
  Consumed vjp;
};

struct DifferentiableFunctionExtract {
  static constexpr Declaration declaration{"differentiable_function_extract", Effect::None, Gives::PartOfOperand};
  Borrowed bundle;
  DerivativeKind member;
};

/// Marks the innermost loop around it as `@checkpoint`. The number of slots is defined outside that loop.
struct Checkpoint {
  static constexpr Declaration declaration{"checkpoint", Effect::Writes, Gives::Nothing};
  Borrowed slots;
};

/// The thread's output is dropped from here to the matching `end_mute`. The pairs nest.
struct BeginMute {
  static constexpr Declaration declaration{"begin_mute", Effect::Writes, Gives::Nothing};
};

struct EndMute {
  static constexpr Declaration declaration{"end_mute", Effect::Writes, Gives::Nothing};
};

// The tape

/// Room in the thread's arena for `count` records with these fields.
struct TapeAllocate {
  static constexpr Declaration declaration{"tape_allocate", Effect::Reads, Gives::One};
  Borrowed count;
  Layout layout;
  Types fields;
};

/// Sets one whole record. The arena owns what is stored.
struct TapeStore {
  static constexpr Declaration declaration{"tape_store", Effect::Writes, Gives::Nothing};
  Borrowed tape;
  Borrowed index;
  ConsumedList record;
  Layout layout;
};

/// Gives the fields of one record.
struct TapeLoad {
  static constexpr Declaration declaration{"tape_load", Effect::Reads, Gives::PartsOfArena};
  Borrowed tape;
  Borrowed index;
  Layout layout;
};

/// The arena's present end, for `tape_release`.
struct TapeMark {
  static constexpr Declaration declaration{"tape_mark", Effect::Reads, Gives::One};
};

/// Frees all that was allocated or stored since the mark.
struct TapeRelease {
  static constexpr Declaration declaration{"tape_release", Effect::Writes, Gives::Nothing};
  Borrowed mark;
};

/// Sets the thread's arena aside and starts a new one, until the `tape_keep` that takes the result. The pairs nest.
struct TapeOpen {
  static constexpr Declaration declaration{"tape_open", Effect::Writes, Gives::One};
};

/// Gives a `KeptTape` that owns all that was allocated or stored since the `opening`. The `root` is its first record,
/// and the `maker`, which is not 0, names the code that can read it.
struct TapeKeep {
  static constexpr Declaration declaration{"tape_keep", Effect::Writes, Gives::One};
  Borrowed opening;
  Borrowed root;
  Borrowed maker;
};

/// The maker of a `KeptTape`, or 0 if that is empty.
struct TapeMaker : Unary {
  static constexpr Declaration declaration{"tape_maker", Effect::None, Gives::One};
};

/// The root of a `KeptTape` that is not empty. It lasts only as long as the operand, so that must be a borrowed
/// parameter.
struct TapeRoot : Unary {
  static constexpr Declaration declaration{"tape_root", Effect::Reads, Gives::One};
};

// SIMD lanes

/// The operand in each lane.
struct LaneSplat : Unary {
  static constexpr Declaration declaration{"lane_splat", Effect::None, Gives::One};
};

/// 0, 1, … in the lanes.
struct LaneIndices {
  static constexpr Declaration declaration{"lane_indices", Effect::None, Gives::One};
};

struct LaneGet {
  static constexpr Declaration declaration{"lane_get", Effect::None, Gives::One};
  Borrowed lanes;
  Borrowed index;
};

/// Whether any lane, or a lone `Bool`, is true.
struct LaneAny : Unary {
  static constexpr Declaration declaration{"lane_any", Effect::None, Gives::One};
};

/// The mean of the lanes, as a scalar; of a scalar, itself.
struct LaneMean : Unary {
  static constexpr Declaration declaration{"lane_mean", Effect::None, Gives::One};
};

/// The sum of the lanes, in any order.
struct LaneSum : Unary {
  static constexpr Declaration declaration{"lane_sum", Effect::None, Gives::One};
};

/// The `min` or the `max` of the lanes, in any order.
struct LaneExtreme {
  static constexpr Declaration declaration{"lane_extreme", Effect::None, Gives::One};
  MathFunction function;
  Borrowed lanes;
};

/// The scalar at each lane's path.
struct LaneExtract : AnyLaneRead {
  static constexpr Declaration declaration{"lane_extract", Effect::Guarded, Gives::One};
};

/// The count of the array at each lane's path.
struct LaneCount : AnyLaneRead {
  static constexpr Declaration declaration{"lane_count", Effect::Guarded, Gives::One};
};

/// Sets the scalar at each lane's path. No two lanes may have the same one.
struct LaneUpdate : AnyLaneWrite {
  static constexpr Declaration declaration{"lane_update", Effect::Guarded, Gives::One, {.changesInPlace = true}};
};

/// Adds to the number at each lane's path, in any order. Several lanes may have the same one.
struct LaneAdd : AnyLaneWrite {
  static constexpr Declaration declaration{"lane_add", Effect::Guarded, Gives::One, {.changesInPlace = true}};
};

/// A `tape_allocate` for each lane. It gives `Lanes` of tapes.
struct LaneTapeAllocate {
  static constexpr Declaration declaration{"lane_tape_allocate", Effect::Reads, Gives::One};
  Borrowed counts;
  Layout layout;
  Types fields;
};

/// A `tape_store` for each lane of the mask, of which there is at least one. The tape and the index may be `Lanes`.
/// The fields are, and each lane's record holds scalars.
struct LaneTapeStore {
  static constexpr Declaration declaration{"lane_tape_store", Effect::Writes, Gives::Nothing};
  Borrowed tape;
  Borrowed index;
  BorrowedList record;
  Borrowed mask;
  Layout layout;
};

/// Likewise a `tape_load`.
struct LaneTapeLoad {
  static constexpr Declaration declaration{"lane_tape_load", Effect::Reads, Gives::Several};
  Borrowed tape;
  Borrowed index;
  Borrowed mask;
  Layout layout;
};

// Ownership

/// An owned, deep copy.
struct Copy : Unary {
  static constexpr Declaration declaration{"copy", Effect::Writes, Gives::One};
};

struct Destroy {
  static constexpr Declaration declaration{"destroy", Effect::Writes, Gives::Nothing};
  Consumed value;
};

// Control flow. The views `Choice` and `Loop` name the parts of the regions too.

/// Each of its two regions yields the results.
struct If {
  static constexpr Declaration declaration{"if", Effect::Nested, Gives::WhatArmsYield, {.flags = Rare, .regions = 2}};
  Borrowed condition;
};

/// The body takes an index in begin ..< end and the carried values, and yields the next ones.
struct For {
  static constexpr Declaration declaration{
      "for", Effect::Nested, Gives::Several, {.flags = Reversed | Final, .regions = 1}};
  Borrowed begin;
  Borrowed end;
  ConsumedList initial;
};

/// The body runs at least once. It takes the carried values, and yields whether to run again and then the next ones.
struct While {
  static constexpr Declaration declaration{"while", Effect::Nested, Gives::Several, {.regions = 1}};
  ConsumedList initial;
};

/// `ownership` sets `lent`, where an `if` only chooses among borrowed values.
struct Yield {
  static constexpr Declaration declaration{"yield", Effect::Terminator, Gives::Nothing};
  OperandList<Use::UnlessLent> values;
  Lent lent;
};

/// It stands only in the function's own region.
struct Return {
  static constexpr Declaration declaration{"return", Effect::Terminator, Gives::Nothing};
  ConsumedList values;
};

struct Branch {
  static constexpr Declaration declaration{"br", Effect::Terminator, Gives::Nothing, {.successors = 1}};
};

/// To the first successor if the condition holds, and else to the second.
struct CondBranch {
  static constexpr Declaration declaration{"cond_br", Effect::Terminator, Gives::Nothing, {.successors = 2}};
  Borrowed condition;
};

struct Unreachable {
  static constexpr Declaration declaration{"unreachable", Effect::Terminator, Gives::Nothing};
};

} // namespace talus::op

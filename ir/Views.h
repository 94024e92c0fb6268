// Views that read several kinds of instruction alike, or that name the parts of their regions. For the fields of one
// kind, see `Inst::as`. A view points into its instruction, and lasts until that gains or loses an operand.
#pragma once

#include "ir/Inst.h"

namespace talus {

inline bool isAccess(const Inst& inst) {
  return inst.op == Op::Extract || inst.op == Op::Take || inst.op == Op::Update;
}

/// `extract`, `take` and `update`.
struct Access {
  explicit Access(const Inst& inst);
  Value* base;
  op::Path path;
  ValueSpan subscripts;
  /// What is stored, or what is read.
  Value* element;
};

inline bool isCall(Op op) { return traitsOf(op).hasCallee; }
/// Whether it runs a derivative of its callee.
inline bool isDerivativeCall(Op op) {
  return op == Op::Jvp || op == Op::TaylorSeries || op == Op::Vjp || op == Op::TapedVjp || op == Op::Trace;
}
/// A `taped_apply` runs a forward sweep if there is one, but unlike those it needs no derivative to exist.
inline bool mayRunRules(Op op) { return isDerivativeCall(op) || op == Op::TapedApply; }

/// The function, if the value is a `function_ref`.
inline Function* directFunction(const Value* value) {
  return value->definedBy(Op::FunctionRef) ? value->def->namedFunction() : nullptr;
}

/// Any instruction for which `isCall` holds. The first argument of a map is its count.
struct Call {
  explicit Call(const Inst& inst);
  Value* callee;
  ValueSpan arguments;
  /// Of a derivative: the tangents or the seeds, and the parameters that it is taken by.
  ValueSpan tangents;
  op::Wrt wrt;

  Function* direct() const { return directFunction(callee); }
};

/// The same call with another callee and its arguments. What follows those, such as tangents, stays.
Operation withCallee(const Inst& call, Value* callee, ValueSpan arguments);

/// `if`. Arm 0 runs if the condition holds.
struct Choice {
  explicit Choice(const Inst& inst) : condition(inst.as<op::If>().condition), arms{&inst.body(0), &inst.body(1)} {}
  Value* condition;
  Block* arms[2];

  /// What an arm gives for one of the instruction's results.
  Value* yielded(size_t arm, const Value* result) const { return arms[arm]->outputs()[result->index]; }
};

inline bool isLoop(const Inst& inst) { return inst.op == Op::For || inst.op == Op::While; }

/// `for` and `while`. `initial`, `carried`, `next` and the instruction's results correspond, position by position.
struct Loop {
  explicit Loop(const Inst& inst);
  bool isCounted;
  Block& body;
  ValueSpan initial;
  ValueSpan carried;
  ValueSpan next;
  /// Of a `for`.
  Value* begin = nullptr;
  Value* end = nullptr;
  Value* index = nullptr;
  /// Of a `while`: whether the body runs once more.
  Value* again = nullptr;

  /// The position of one of `carried`.
  size_t positionOf(const Value* argument) const { return argument->index - (isCounted ? 1 : 0); }
};

/// `tape_store` and `tape_load`.
struct TapeAccess {
  explicit TapeAccess(const Inst& inst);
  Value* tape;
  Value* index;
  /// What is stored, or what is loaded.
  ValueSpan record;
  int64_t layout;
};

} // namespace talus

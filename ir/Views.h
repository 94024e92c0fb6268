// Names for the operands of the instructions that have several kinds of them.
#pragma once

#include "ir/Inst.h"

namespace talus {

/// `extract`, `take` and `update`.
struct Access {
  explicit Access(const Inst& inst)
      : base(inst.operands[0]), path(inst.attributes.indices),
        subscripts(inst.operandsFrom(1).first(inst.operands.size() - (inst.op == Op::Update ? 2 : 1))),
        element(inst.op == Op::Update ? inst.operands.back() : inst.results.back()) {}
  Value* base;
  const Indices& path;
  ValueSpan subscripts;
  /// What is stored, or what is read.
  Value* element;
};

inline bool isCall(Op op) { return effectOf(op) == Effect::Calls || op == Op::CanDifferentiate; }

/// Any instruction for which `isCall` holds.
struct Call {
  explicit Call(const Inst& inst)
      : callee(inst.operands[0]), arguments(inst.operandsFrom(1).first(callee->type.parameters().size())),
        tangents(inst.operandsFrom(1 + arguments.size())) {}
  Value* callee;
  ValueSpan arguments;
  /// The tangents of a `jvp`, or the seeds of a `vjp`.
  ValueSpan tangents;

  /// The function, if the callee is a `function_ref`.
  Function* direct() const { return callee->definedBy(Op::FunctionRef) ? callee->def->attributes.function : nullptr; }
};

/// `for` and `while`. `initial`, `carried`, `next` and the instruction's results correspond.
struct Loop {
  explicit Loop(const Inst& inst)
      : isCounted(inst.op == Op::For), body(inst.body()), initial(inst.operandsFrom(isCounted ? 2 : 0)),
        carried(ValueSpan(body.arguments).subspan(isCounted ? 1 : 0)),
        next(body.terminator().operandsFrom(isCounted ? 0 : 1)), begin(isCounted ? inst.operands[0] : nullptr),
        end(isCounted ? inst.operands[1] : nullptr), index(isCounted ? body.arguments[0] : nullptr),
        again(isCounted ? nullptr : body.terminator().operands[0]) {}
  bool isCounted;
  Block& body;
  ValueSpan initial;
  ValueSpan carried;
  ValueSpan next;
  /// Of a `for`.
  Value* begin;
  Value* end;
  Value* index;
  /// Of a `while`: whether the body runs once more.
  Value* again;
};

/// `matrix_product`: sum + left · right, with left of rows × inner and right of inner × columns.
struct MatrixProduct {
  explicit MatrixProduct(const Inst& inst)
      : sum(inst.operands[0]), left(inst.operands[1]), right(inst.operands[2]), rows(inst.operands[3]),
        columns(inst.operands[4]), inner(inst.operands[5]) {}
  Value* sum;
  Value* left;
  Value* right;
  Value* rows;
  Value* columns;
  Value* inner;
};

/// `tape_store` and `tape_load`.
struct TapeAccess {
  explicit TapeAccess(const Inst& inst)
      : tape(inst.operands[0]), index(inst.operands[1]),
        record(inst.op == Op::TapeStore ? inst.operandsFrom(2) : ValueSpan(inst.results)) {}
  Value* tape;
  Value* index;
  ValueSpan record;
};

/// Whether the instruction takes its operand over, rather than borrowing it.
bool consumesOperand(const Inst& inst, size_t operand);
/// Whether a result is only lent, so that it is neither consumed nor destroyed.
bool isBorrowedResult(const Inst& inst, size_t result);

} // namespace talus

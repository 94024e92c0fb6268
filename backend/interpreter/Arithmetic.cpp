#include "backend/interpreter/Operations.h"
#include "backend/interpreter/Series.h"
#include "ir/Scalars.h"

#include <algorithm>
#include <cmath>

namespace talus::interpret {
namespace {

unsigned laneCount(Type type) { return type.is(TypeKind::Lanes) ? type.number() : 0; }
bool isReal(TypeKind kind) { return kind == TypeKind::Double || kind == TypeKind::Float; }
Datum rounded(TypeKind kind, Datum x) { return kind == TypeKind::Float ? roundedToFloat(x) : std::move(x); }

template <class Lane> Datum eachLane(unsigned count, Lane lane) {
  Data lanes;
  lanes.reserve(count);
  for (unsigned i = 0; i < count; ++i) lanes.push_back(lane(i));
  return Datum::ofItems(std::move(lanes));
}

/// A negative count shifts the other way.
int64_t shiftedLeft(int64_t x, int64_t count) {
  if (count < 0) return x >> (count < -63 ? 63 : -count);
  return count > 63 ? 0 : static_cast<int64_t>(static_cast<uint64_t>(x) << count);
}

int64_t integerOperation(const Step& step, Op op, int64_t a, int64_t b) {
  auto bitsOfA = static_cast<uint64_t>(a);
  if ((op == Op::Divide || op == Op::Remainder) && b == 0) throw Fault{"it divides by zero with no check"};
  switch (op) {
  case Op::Add: return static_cast<int64_t>(bitsOfA + b);
  case Op::Subtract: return static_cast<int64_t>(bitsOfA - b);
  case Op::Multiply: return static_cast<int64_t>(bitsOfA * b);
  case Op::Negate: return static_cast<int64_t>(-bitsOfA);
  case Op::Divide: return b == -1 ? static_cast<int64_t>(-bitsOfA) : a / b;
  case Op::Remainder: return b == -1 ? 0 : a % b;
  case Op::And: return a & b;
  case Op::Or: return a | b;
  case Op::Xor: return a ^ b;
  case Op::Not: return step.scalar == TypeKind::Bool ? a ^ 1 : ~a;
  case Op::ShiftLeft: return shiftedLeft(a, b);
  case Op::ShiftRight: return shiftedLeft(a, -std::max<int64_t>(b, -64));
  case Op::Equal: return a == b;
  case Op::NotEqual: return a != b;
  case Op::Less: return a < b;
  case Op::LessEqual: return a <= b;
  case Op::Math: return evaluateOnInts(step.function, a, b);
  case Op::Convert:
  case Op::Scale:
  case LANE_OPS:
  case NON_NUMERIC_OPS: break;
  }
  throw Fault{"it does not work on an 'Int' or a 'Bool'"};
}

Datum realOperation(const Step& step, const Datum& a, const Datum& b) {
  switch (step.op) {
  case Op::Add: return rounded(step.scalar, add(a, b));
  case Op::Subtract: return rounded(step.scalar, subtract(a, b));
  case Op::Multiply: return rounded(step.scalar, multiply(a, b));
  case Op::Divide: return rounded(step.scalar, divide(a, b));
  case Op::Negate: return negate(a);
  case Op::Scale: return step.inst->has(EitherZero) && isZero(b) ? Datum() : rounded(step.scalar, scale(a, b));
  case Op::Equal: return Datum::ofInteger(a.real() == b.real());
  case Op::NotEqual: return Datum::ofInteger(a.real() != b.real());
  case Op::Less: return Datum::ofInteger(a.real() < b.real());
  case Op::LessEqual: return Datum::ofInteger(a.real() <= b.real());
  case Op::Math: return rounded(step.scalar, evaluate(step.function, a, step.operands.size() == 2 ? b : Datum()));
  case Op::Remainder:
  case Op::And:
  case Op::Or:
  case Op::Xor:
  case Op::Not:
  case Op::ShiftLeft:
  case Op::ShiftRight:
  case Op::Convert:
  case LANE_OPS:
  case NON_NUMERIC_OPS: break;
  }
  throw Fault{"it does not work on a floating-point number"};
}

Datum convert(TypeKind from, TypeKind to, const Datum& x) {
  if (to == TypeKind::Bool) return Datum::ofInteger(isReal(from) ? x.real() != 0 : x.integer() != 0);
  if (isReal(from) == isReal(to)) return rounded(to, x);
  if (to == TypeKind::Float) return Datum::ofReal(static_cast<float>(x.integer()));
  if (to == TypeKind::Double) return Datum::ofReal(static_cast<double>(x.integer()));
  // It may have been moved above the check of its range, and is then not used.
  return Datum::ofInteger(x.real() >= -0x1p63 && x.real() < 0x1p63 ? static_cast<int64_t>(x.real()) : 0);
}

Datum scalarOperation(const Step& step, const Datum& a, const Datum& b) {
  if (step.op == Op::Convert) return convert(step.scalar, scalarOf(step.inst->result()->type).kind(), a);
  if (isReal(step.scalar)) return realOperation(step, a, b);
  return Datum::ofInteger(integerOperation(step, step.op, a.integer(), b.integer()));
}

/// One factor of a `matrix_product`.
class Factor {
public:
  Factor(const Operands& operands, SingleField field, size_t rows, size_t columns, Flag transposed)
      : elements(operands[field].items()), hasLanes(operands.typeOf(field).element().is(TypeKind::Lanes)),
        rowStride(operands.step.inst->has(transposed) ? 1 : columns),
        columnStride(operands.step.inst->has(transposed) ? rows : 1) {
    requireShape(elements, rows, columns);
  }

  static void requireShape(const Data& elements, size_t rows, size_t columns) {
    if (columns != 0 && elements.size() / columns < rows) throw Fault{"a matrix has too few elements"};
  }

  const Datum& at(size_t row, size_t column, unsigned lane) const {
    const Datum& element = elements[row * rowStride + column * columnStride];
    return hasLanes ? element.item(lane) : element;
  }

private:
  const Data& elements;
  bool hasLanes;
  size_t rowStride;
  size_t columnStride;
};

} // namespace

Datum compute(const Operands& operands) {
  const Step& step = operands.step;
  // If there is only one operand, it is both.
  const Datum& a = operands.all().front();
  const Datum& b = operands.all().back();
  if (step.lanes == 0) return scalarOperation(step, a, b);
  return eachLane(step.lanes, [&](unsigned lane) { return scalarOperation(step, a.item(lane), b.item(lane)); });
}

Datum constant(const Inst& inst) {
  Type type = inst.result()->type;
  Literal literal = inst.as<op::Constant>().value;
  if (type.is(TypeKind::String)) return Datum::ofText(literal.text());
  TypeKind kind = scalarOf(type).kind();
  Datum x = isReal(kind) ? rounded(kind, Datum::ofReal(literal.real())) : Datum::ofInteger(literal.integer());
  return laneCount(type) == 0 ? x : Datum::ofItems(Data(laneCount(type), x));
}

Datum select(const Operands& operands) {
  auto choice = [](const Datum& truth) -> SingleField {
    if (truth.integer()) return &op::Select::ifTrue;
    return &op::Select::ifFalse;
  };
  const Datum& condition = operands[&op::Select::condition];
  unsigned lanes = laneCount(operands.typeOf(&op::Select::condition));
  if (lanes == 0) return operands.take(choice(condition));
  return eachLane(lanes, [&](unsigned lane) { return operands[choice(condition.item(lane))].item(lane); });
}

Datum laneSplat(const Operands& operands) {
  return Datum::ofItems(Data(laneCount(operands.step.inst->result()->type), operands[&op::LaneSplat::operand]));
}

Datum laneIndices(const Operands& operands) {
  return eachLane(laneCount(operands.step.inst->result()->type), Datum::ofInteger);
}

Datum laneGet(const Operands& operands) {
  auto lane = static_cast<uint64_t>(operands[&op::LaneGet::index].integer());
  if (lane >= laneCount(operands.typeOf(&op::LaneGet::lanes))) throw Fault{"there is no such lane"};
  return operands[&op::LaneGet::lanes].item(lane);
}

Datum laneAny(const Operands& operands) {
  const Datum& x = operands[&op::LaneAny::operand];
  return operands.step.lanes == 0 ? x : Datum::ofInteger(std::ranges::any_of(x.items(), &Datum::integer));
}

Datum laneMean(const Operands& operands) {
  const Step& step = operands.step;
  const Datum& x = operands[&op::LaneMean::operand];
  if (step.lanes == 0) return x;
  if (!isReal(step.scalar)) throw Fault{"it takes the mean of lanes that are not floating-point"};
  Datum sum;
  for (const Datum& lane : x.items()) sum = add(sum, lane);
  return rounded(step.scalar, divide(sum, Datum::ofReal(step.lanes)));
}

Datum sumOf(TypeKind kind, const Datum& a, const Datum& b) {
  if (isReal(kind)) return rounded(kind, add(a, b));
  return Datum::ofInteger(static_cast<int64_t>(static_cast<uint64_t>(a.integer()) + b.integer()));
}

Datum combineLanes(const Operands& operands) {
  const Step& step = operands.step;
  const Datum& x = operands.all().front();
  auto combine = [&](const Datum& a, const Datum& b) {
    if (step.op == Op::LaneSum) return sumOf(step.scalar, a, b);
    if (isReal(step.scalar)) return evaluate(step.function, a, b);
    return Datum::ofInteger(evaluateOnInts(step.function, a.integer(), b.integer()));
  };
  Datum result = x.item(0);
  for (unsigned lane = 1; lane < step.lanes; ++lane) result = combine(result, x.item(lane));
  return result;
}

Datum matrixProduct(const Operands& operands) {
  const Step& step = operands.step;
  size_t rows = operands[&op::MatrixProduct::rows].integer();
  size_t columns = operands[&op::MatrixProduct::columns].integer();
  size_t inner = operands[&op::MatrixProduct::inner].integer();
  Datum result = operands.take(&op::MatrixProduct::sum);
  Data& sums = result.ownItems();
  Factor::requireShape(sums, rows, columns);
  Factor left(operands, &op::MatrixProduct::left, rows, inner, TransposeLeft);
  Factor right(operands, &op::MatrixProduct::right, inner, columns, TransposeRight);
  Type element = step.inst->result()->type.element();
  TypeKind kind = scalarOf(element).kind();

  auto accumulate = [&](Datum sum, size_t position, unsigned lane) {
    for (size_t row = position / columns, column = position % columns, k = 0; k < inner; ++k) {
      const Datum& a = left.at(row, k, lane);
      const Datum& b = right.at(k, column, lane);
      sum = isReal(kind)
                ? add(sum, multiply(a, b))
                : Datum::ofInteger(integerOperation(step, Op::Add, sum.integer(),
                                                    integerOperation(step, Op::Multiply, a.integer(), b.integer())));
    }
    return rounded(kind, std::move(sum));
  };
  for (size_t at = 0; at < rows * columns; ++at) {
    if (step.inst->has(Initializes)) sums[at] = Datum();
    auto inLane = [&](unsigned lane) { return accumulate(sums[at].item(lane), at, lane); };
    sums[at] = laneCount(element) == 0 ? accumulate(sums[at], at, 0) : eachLane(laneCount(element), inLane);
  }
  return result;
}

} // namespace talus::interpret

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

int64_t integerMath(MathFunction function, int64_t a, int64_t b) {
  if (function == MathFunction::Min) return std::min(a, b);
  if (function == MathFunction::Max) return std::max(a, b);
  if (function == MathFunction::Sign) return (a > 0) - (a < 0);
  return a < 0 ? static_cast<int64_t>(-static_cast<uint64_t>(a)) : a;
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
  default: return integerMath(step.inst->math(), a, b);
  }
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
  default: return rounded(step.scalar, evaluate(step.inst->math(), a, step.operands.size() == 2 ? b : Datum()));
  }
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

Datum laneMean(const Step& step, const Datum& x) {
  if (step.lanes == 0) return x;
  if (!isReal(step.scalar)) throw Fault{"it takes the mean of lanes that are not floating-point"};
  Datum sum;
  for (const Datum& lane : x.items()) sum = add(sum, lane);
  return rounded(step.scalar, divide(sum, Datum::ofReal(step.lanes)));
}

/// One factor of a `matrix_product`.
class Factor {
public:
  Factor(const Operands& operands, size_t position, size_t rows, size_t columns, Flag transposed)
      : elements(operands[position].items()),
        hasLanes(operands.step.inst->operands[position]->type.element().is(TypeKind::Lanes)),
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
  const Datum& a = operands[0];
  const Datum& b = operands[operands.size() - 1];
  if (step.lanes == 0) return scalarOperation(step, a, b);
  return eachLane(step.lanes, [&](unsigned lane) { return scalarOperation(step, a.item(lane), b.item(lane)); });
}

Datum constant(const Inst& inst) {
  Type type = inst.result()->type;
  if (type.is(TypeKind::String)) return Datum::ofText(inst.attributes.text);
  TypeKind kind = scalarOf(type).kind();
  Datum x =
      isReal(kind) ? rounded(kind, Datum::ofReal(inst.attributes.real)) : Datum::ofInteger(inst.attributes.integer);
  return laneCount(type) == 0 ? x : Datum::ofItems(Data(laneCount(type), x));
}

Datum select(const Operands& operands) {
  unsigned lanes = laneCount(operands.step.inst->operands[0]->type);
  if (lanes == 0) return operands.take(operands[0].integer() ? 1 : 2);
  return eachLane(lanes, [&](unsigned lane) { return operands[operands[0].item(lane).integer() ? 1 : 2].item(lane); });
}

Datum laneOperation(const Operands& operands) {
  const Step& step = operands.step;
  unsigned lanes = laneCount(step.inst->result()->type);
  switch (step.op) {
  case Op::LaneSplat: return Datum::ofItems(Data(lanes, operands[0]));
  case Op::LaneIndices: return eachLane(lanes, Datum::ofInteger);
  case Op::LaneAny:
    return step.lanes == 0 ? operands[0] : Datum::ofInteger(std::ranges::any_of(operands[0].items(), &Datum::integer));
  case Op::LaneMean: return laneMean(step, operands[0]);
  default: break;
  }
  auto lane = static_cast<uint64_t>(operands[1].integer());
  if (lane >= laneCount(step.inst->operands[0]->type)) throw Fault{"there is no such lane"};
  return operands[0].item(lane);
}

Datum matrixProduct(const Operands& operands) {
  const Step& step = operands.step;
  size_t rows = operands[3].integer();
  size_t columns = operands[4].integer();
  size_t inner = operands[5].integer();
  Datum result = operands.take(0);
  Data& sums = result.ownItems();
  Factor::requireShape(sums, rows, columns);
  Factor left(operands, 1, rows, inner, TransposeLeft);
  Factor right(operands, 2, inner, columns, TransposeRight);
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

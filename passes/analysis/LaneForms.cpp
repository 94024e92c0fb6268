#include "passes/analysis/LaneForms.h"

#include "ir/Builder.h"

#include <algorithm>

namespace talus {
namespace {

constexpr unsigned mostStepsBack = 10;
/// The product of two such numbers cannot overflow.
constexpr int64_t largestStride = 1 << 20;

std::optional<int64_t> ifSmall(int64_t number) {
  return number >= -largestStride && number <= largestStride ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> product(int64_t stride, const Value* factor) {
  auto splat = factor->match<op::LaneSplat>();
  std::optional<int64_t> constant = splat ? integerConstant(splat->operand) : std::nullopt;
  return constant && ifSmall(*constant) ? ifSmall(stride * *constant) : std::nullopt;
}

std::optional<int64_t> strideOf(const Value* value, unsigned steps) {
  if (!value->type.is(TypeKind::Lanes) || value->definedBy(Op::LaneSplat)) return 0;
  if (!value->def || steps == 0) return std::nullopt;
  Op op = value->def->op;
  if (op == Op::LaneIndices) return 1;
  if (op != Op::Add && op != Op::Subtract && op != Op::Multiply) return std::nullopt;
  auto [left, right] = value->def->as<op::Binary>();
  std::optional<int64_t> a = strideOf(left, steps - 1);
  std::optional<int64_t> b = a ? strideOf(right, steps - 1) : std::nullopt;
  if (!a || !b) return std::nullopt;
  if (op != Op::Multiply) return ifSmall(op == Op::Add ? *a + *b : *a - *b);
  if (*a == 0 && *b == 0) return 0;
  return *a == 0 ? product(*b, left) : product(*a, right);
}

bool hasTerm(const Value* sum, const Value* term, unsigned steps) {
  if (sum == term) return true;
  bool isSum = sum->definedBy(Op::Add) || sum->definedBy(Op::Subtract) || sum->definedBy(Op::LaneSplat);
  return isSum && steps != 0 &&
         std::ranges::any_of(sum->def->operands, [&](const Value* part) { return hasTerm(part, term, steps - 1); });
}

} // namespace

bool stepsWith(const Value* subscript, const Value* index) { return hasTerm(subscript, index, mostStepsBack); }

std::optional<int64_t> laneStride(const Value* value) { return strideOf(value, mostStepsBack); }

bool isFullMask(const Value* mask) {
  auto splat = mask->match<op::LaneSplat>();
  return splat && booleanConstant(splat->operand) == true;
}

} // namespace talus

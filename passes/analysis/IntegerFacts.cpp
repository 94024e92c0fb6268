#include "passes/analysis/IntegerFacts.h"

#include "passes/analysis/Affine.h"

#include <algorithm>

namespace talus {
namespace {

constexpr int64_t smallestInt = std::numeric_limits<int64_t>::min();
constexpr int64_t largestInt = std::numeric_limits<int64_t>::max();
/// No address space holds a longer array.
constexpr int64_t largestCount = int64_t{1} << 56;
constexpr unsigned boundsTriedPerValue = 3;

} // namespace

IntegerFacts::Range IntegerFacts::range(const Value* value) const {
  if (auto constant = integerConstant(value)) return {*constant, *constant};
  return known.lookup(value).range;
}

IntegerFacts::Range IntegerFacts::fitted(Wide least, Wide most) {
  if (least < smallestInt || most > largestInt) return {};
  return {static_cast<int64_t>(least), static_cast<int64_t>(most)};
}

IntegerFacts::Range IntegerFacts::rangeOfResult(const Inst& inst) const {
  if (inst.op == Op::ArrayCount) return {0, largestCount};
  if (auto select = inst.match<op::Select>()) {
    Range a = range(select->ifTrue);
    Range b = range(select->ifFalse);
    return {std::min(a.least, b.least), std::max(a.most, b.most)};
  }
  auto binary = inst.match<op::Binary>();
  if (!binary) return {};
  Range a = range(binary->left);
  Range b = range(binary->right);
  switch (inst.op) {
  case Op::Add: return fitted(Wide{a.least} + b.least, Wide{a.most} + b.most);
  case Op::Subtract: return fitted(Wide{a.least} - b.most, Wide{a.most} - b.least);
  case Op::Multiply:
    return a.least >= 0 && b.least >= 0 ? fitted(Wide{a.least} * b.least, Wide{a.most} * b.most) : Range{};
  case Op::Divide: return a.least >= 0 && b.least > 0 ? Range{a.least / b.most, a.most / b.least} : Range{};
  case Op::Remainder: return a.least >= 0 && b.most > 0 && b.least >= 0 ? Range{0, b.most - 1} : Range{};
  case Op::And: return b.least >= 0 ? Range{0, b.most} : Range{};
  default: return {};
  }
}

void IntegerFacts::noteResult(const Inst& inst) {
  if (inst.results.size() == 1 && inst.result()->type.is(TypeKind::Int))
    known[inst.result()] = {.range = rangeOfResult(inst)};
}

void IntegerFacts::assume(Value* low, int gap, Value* high) {
  Range lowRange = range(low);
  Range highRange = range(high);
  Wide most = std::min<Wide>(lowRange.most, Wide{highRange.most} - gap);
  Wide least = std::max<Wide>(highRange.least, Wide{lowRange.least} + gap);
  // Code that cannot run needs no facts, and empty ranges would need care everywhere.
  if (most < lowRange.least || least > highRange.most) return;
  history.emplace_back(low, known[low]);
  history.emplace_back(high, known[high]);
  bounds.push_back({high, gap, known[low].upper});
  bounds.push_back({low, gap, known[high].lower});
  known[low].range.most = static_cast<int64_t>(most);
  known[high].range.least = static_cast<int64_t>(least);
  // The range already says all that a constant bound does.
  if (integerConstant(low) || integerConstant(high)) return;
  known[low].upper = static_cast<unsigned>(bounds.size() - 1);
  known[high].lower = static_cast<unsigned>(bounds.size());
}

void IntegerFacts::forgetSince(size_t mark) {
  for (; history.size() > mark; history.pop_back()) known[history.back().first] = history.back().second;
  bounds.resize(mark);
}

bool IntegerFacts::proves(Value* low, Wide gap, Value* high, unsigned depth) const {
  if (low == high) return gap <= 0;
  if (range(low).most + gap <= range(high).least) return true;
  return depth > 0 && (provesByArithmetic(low, gap, high, depth - 1) || provesByBounds(low, gap, high, depth - 1));
}

bool IntegerFacts::mayWrap(const op::Subtract& difference) const {
  Range a = range(difference.left);
  Range b = range(difference.right);
  return Wide{a.least} - b.most < smallestInt || Wide{a.most} - b.least > largestInt;
}

bool IntegerFacts::provesByArithmetic(Value* low, Wide gap, Value* high, unsigned depth) const {
  // A sum must not wrap so that `low` grows or `high` shrinks. Wrapping the other way leaves the claim true.
  if (Offset sum(low); sum.constant != 0 && Wide{range(sum.base).least} + sum.constant >= smallestInt)
    if (proves(sum.base, gap + sum.constant, high, depth)) return true;
  if (Offset sum(high); sum.constant != 0 && Wide{range(sum.base).most} + sum.constant <= largestInt)
    if (proves(low, gap - sum.constant, sum.base, depth)) return true;
  // a - b + gap ≤ high follows from a + gap - least(b) ≤ high.
  if (auto difference = low->match<op::Subtract>(); difference && !mayWrap(*difference))
    if (proves(difference->left, gap - range(difference->right).least, high, depth)) return true;
  // low + gap ≤ a - b follows from b + gap + most(low) ≤ a.
  if (auto difference = high->match<op::Subtract>(); difference && !mayWrap(*difference))
    return proves(difference->right, gap + range(low).most, difference->left, depth);
  return false;
}

bool IntegerFacts::provesByBounds(Value* low, Wide gap, Value* high, unsigned depth) const {
  unsigned upper = known.lookup(low).upper;
  for (unsigned tried = 0; upper != 0 && tried < boundsTriedPerValue; ++tried, upper = bounds[upper - 1].previous)
    if (proves(bounds[upper - 1].other, gap - bounds[upper - 1].gap, high, depth)) return true;
  unsigned lower = known.lookup(high).lower;
  return lower != 0 && proves(low, gap - bounds[lower - 1].gap, bounds[lower - 1].other, depth);
}

} // namespace talus

#include "passes/analysis/LaneRuns.h"

#include "ir/Builder.h"
#include "ir/Scalars.h"

#include <map>

namespace talus {
namespace {

constexpr size_t farthestMember = 400;
constexpr int64_t largestOffset = 1 << 20;

/// An access, as a number of scalars past a place that it shares with its neighbours.
struct Position {
  const Inst* inst;
  Indices path;
  /// The last one is split into its terms, less the constant.
  Values subscripts;
  Value* mask;
  Type scalar;
  int64_t offset = 0;

  bool isNear(const Position& other) const {
    return path == other.path && subscripts == other.subscripts && mask == other.mask && scalar == other.scalar;
  }
};

/// Appends the terms of a sum, and adds up those that are constant.
void splitSum(Value* value, Values& terms, int64_t& constant, unsigned depth = 0) {
  constexpr unsigned deepest = 12;
  constexpr size_t mostTerms = 16;
  if (auto splat = value->match<op::LaneSplat>()) value = splat->operand;
  std::optional<int64_t> number = integerConstant(value);
  auto sum = depth < deepest && terms.size() < mostTerms ? value->match<op::Add>() : std::nullopt;
  if (number && *number > -largestOffset && *number < largestOffset) {
    constant += *number;
  } else if (sum) {
    splitSum(sum->left, terms, constant, depth + 1);
    splitSum(sum->right, terms, constant, depth + 1);
  } else {
    terms.push_back(value);
  }
}

template <class Fields> std::optional<Position> positionOf(const Inst& inst, const Fields& access) {
  Position position{&inst, access.path, access.subscripts, access.mask, typeAtPath(access.base->type, access.path)};
  if (!position.scalar.isFloat() && !position.scalar.is(TypeKind::Int)) return std::nullopt;
  // Fields of one type that follow each other have no padding between them.
  if (position.path.back() != indexStep) {
    position.offset = position.path.back();
    position.path.pop_back();
    return position;
  }
  Values terms;
  splitSum(position.subscripts.back(), terms, position.offset);
  std::ranges::sort(terms, {}, &Value::id);
  position.subscripts.pop_back();
  append(position.subscripts, terms);
  return position;
}

std::optional<Position> positionOf(const Inst& inst) {
  if (auto write = inst.match<op::AnyLaneWrite>()) return positionOf(inst, *write);
  return inst.op == Op::LaneExtract ? positionOf(inst, inst.as<op::AnyLaneRead>()) : std::nullopt;
}

/// The instructions from the first on that reach its array, for as long as they may change places.
std::vector<const Inst*> movableWith(std::span<Inst* const> insts) {
  const Inst& first = *insts.front();
  std::vector<const Inst*> found;
  Value* array = first.operands.front();
  for (const Inst* inst : insts.first(std::min(insts.size(), farthestMember))) {
    bool takesArray = std::ranges::count(inst->operands, array) != 0;
    // A read may rely on the checks before it.
    bool blocks = !inst->regions.empty() || (first.op == Op::LaneExtract ? effectOf(inst->op) > Effect::Reads
                                                                         : takesArray && inst->op != first.op);
    if (blocks) break;
    if (!takesArray || inst->op != first.op) continue;
    found.push_back(inst);
    if (first.op != Op::LaneExtract) array = inst->result();
  }
  return found;
}

} // namespace

std::unordered_map<const Inst*, LaneRun> findLaneRuns(const Block& block) {
  std::unordered_map<const Inst*, LaneRun> runs;
  for (size_t start = 0; start < block.insts.size(); ++start) {
    std::optional<Position> first = runs.contains(block.insts[start]) ? std::nullopt : positionOf(*block.insts[start]);
    if (!first) continue;
    std::vector<const Inst*> candidates = movableWith(std::span(block.insts).subspan(start));
    std::map<int64_t, const Inst*> byOffset;
    for (const Inst* inst : candidates) {
      std::optional<Position> other = runs.contains(inst) ? std::nullopt : positionOf(*inst);
      bool isAdded = other && other->isNear(*first) && byOffset.try_emplace(other->offset, inst).second;
      // An update must not pass another, which may set the same scalar.
      if (!isAdded && inst->op == Op::LaneUpdate) break;
    }
    int64_t offset = first->offset;
    while (byOffset.contains(offset - 1)) --offset;
    LaneRun run{.place = first->inst};
    for (; byOffset.contains(offset); ++offset) run.members.push_back(byOffset[offset]);
    if (run.members.size() < 2) continue;
    for (const Inst* inst : first->inst->op == Op::LaneExtract ? std::span<const Inst*>() : candidates)
      if (std::ranges::count(run.members, inst) != 0) run.place = inst;
    for (const Inst* member : run.members) runs[member] = run;
  }
  return runs;
}

} // namespace talus

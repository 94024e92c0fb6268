// Moves an inner array out of its base, in place of a copy: when it is written back, swapped, or the last removed.
#include "ir/Builder.h"
#include "ir/Views.h"
#include "passes/analysis/ArrayCounts.h"
#include "passes/ownership/Ownership.h"

#include <algorithm>
#include <set>
#include <utility>

namespace talus::ownership {
namespace {

struct Use {
  Inst* user;
  const Block* block;
  unsigned position;
};

bool readsPart(const Inst& inst) { return inst.op == Op::Extract && !inst.result()->type.isTrivial(); }

bool isSamePlace(const Inst& first, const Inst& second) {
  return Access(first).path == Access(second).path &&
         std::ranges::equal(Access(first).subscripts, Access(second).subscripts);
}

/// A number as an `Int` or an array's count, plus a constant. The base of a constant is null.
std::pair<const Value*, uint64_t> splitOffset(Value* value, const ArrayCounts& counts) {
  constexpr int mostSteps = 64;
  uint64_t offset = 0;
  for (int step = 0; step < mostSteps; ++step) {
    if (value->type.isArray()) value = counts.origin(value);
    if (auto constant = integerConstant(value)) return {nullptr, offset + *constant};
    const Inst* def = value->def;
    if (!def) break;
    if (def->op == Op::ArrayLiteral) return {nullptr, offset + def->operands.size()};
    if (def->op == Op::ArrayAppend || def->op == Op::ArrayDropLast) {
      offset += def->op == Op::ArrayAppend ? 1 : -1;
    } else if ((def->op == Op::Add || def->op == Op::Subtract) && integerConstant(def->operands[1])) {
      uint64_t change = *integerConstant(def->operands[1]);
      offset += def->op == Op::Add ? change : -change;
    } else if (def->op != Op::ArrayCount) {
      break;
    }
    value = def->operands[0];
  }
  return {value, offset};
}

class PartTaker {
public:
  explicit PartTaker(Function& function) : function(function), counts(function) { findUses(function.entry()); }

  void run() {
    for (Value* base : bases) {
      const std::vector<Use> baseUses = uses[base];
      // While a part that was read earlier is in use, changing the base sooner would force a copy of that part.
      unsigned borrowedUntil = 0;
      for (size_t i = 0; i + 1 < baseUses.size(); ++i) {
        const Use& use = baseUses[i];
        if (!readsPart(*use.user)) continue;
        std::span<const Use> rest = std::span(baseUses).subspan(i);
        if (borrowedUntil < use.position && (trySwap(rest) || tryRemoved(rest) || tryReplaced(rest[0], rest[1])))
          continue;
        borrowedUntil = std::max(borrowedUntil, lastUseThroughParts(use.user->result()));
      }
    }
  }

private:
  void findUses(const Block& block) {
    for (Inst* inst : block.insts) {
      ++position;
      if (readsPart(*inst) && !std::exchange(isBase[inst->operands[0]], true)) bases.push_back(inst->operands[0]);
      for (size_t i = 0; i < inst->operands.size(); ++i) {
        Value* operand = inst->operands[i];
        if (operand->type.isTrivial()) continue;
        if (inst->op == Op::ArrayCount)
          isCounted[operand] = true;
        else
          uses[operand].push_back({inst, &block, position});
        if (consumesOperand(*inst, i)) isConsumed[operand] = true;
      }
      for (const Region& region : inst->regions) findUses(*region.front());
    }
  }

  unsigned lastUseThroughParts(const Value* part) {
    unsigned last = 0;
    for (const Use& use : uses.lookup(part))
      last = std::max({last, use.position, readsPart(*use.user) ? lastUseThroughParts(use.user->result()) : 0});
    return last;
  }

  /// `next` is the next user of the read's base, and gets what is left of it.
  void take(Inst& read, Inst& next) {
    Value* rest = function.addResult(read, read.operands[0]->type);
    read.op = Op::Take;
    std::swap(read.results[0], read.results[1]);
    std::swap(read.results[0]->index, read.results[1]->index);
    next.operands[0] = rest;
  }

  bool tryReplaced(const Use& read, const Use& change) {
    if (read.block != change.block || change.user->op != Op::Update) return false;
    if (change.user->operands[0] != read.user->operands[0] || !isSamePlace(*read.user, *change.user)) return false;
    Value* part = read.user->result();
    if (!isConsumed[part] && lastUseThroughParts(part) < change.position) return false;
    take(*read.user, *change.user);
    return true;
  }

  /// Reads of different leaves of the last element, and then `array_drop_last`.
  bool tryRemoved(std::span<const Use> next) {
    Access first(*next[0].user);
    if (first.subscripts.size() != 1 || !first.base->type.isArray()) return false;
    std::set<Indices> paths;
    auto drop = std::ranges::find_if_not(next, [&](const Use& use) {
      return use.block == next[0].block && use.user->op == Op::Extract &&
             std::ranges::equal(Access(*use.user).subscripts, first.subscripts) &&
             paths.insert(Access(*use.user).path).second;
    });
    if (drop == next.end() || drop->block != next[0].block || drop->user->op != Op::ArrayDropLast) return false;
    auto [index, offset] = splitOffset(first.subscripts[0], counts);
    if (splitOffset(first.base, counts) != std::pair(index, offset + 1)) return false;
    for (auto use = next.begin(); use != drop; ++use) {
      Inst& following = *std::next(use)->user;
      if (readsPart(*use->user))
        take(*use->user, following);
      else
        following.operands[0] = use->user->operands[0];
    }
    return true;
  }

  /// The only user of a part, if it is an `update` in `block`.
  Inst* onlyStoreOf(const Inst& read, const Block* block) {
    const std::vector<Use>& partUses = uses[read.result()];
    if (partUses.size() != 1 || isCounted.lookup(read.result()) || partUses[0].block != block) return nullptr;
    Inst* store = partUses[0].user;
    return store->op == Op::Update && Access(*store).element == read.result() ? store : nullptr;
  }

  bool trySwap(std::span<const Use> next) {
    if (next.size() < 3 || next[1].block != next[0].block || !readsPart(*next[1].user)) return false;
    Inst& first = *next[0].user;
    Inst& second = *next[1].user;
    Inst* storeOfFirst = onlyStoreOf(first, next[0].block);
    Inst* storeOfSecond = onlyStoreOf(second, next[0].block);
    if (!storeOfFirst || !storeOfSecond || Access(first).path != Access(second).path) return false;
    if (!isSamePlace(*storeOfFirst, second) || !isSamePlace(*storeOfSecond, first)) return false;
    Inst* earlier = next[2].user;
    Inst* later = earlier == storeOfFirst ? storeOfSecond : storeOfFirst;
    if ((earlier != storeOfFirst && earlier != storeOfSecond) || later->operands[0] != earlier->result()) return false;
    if (uses[earlier->result()].size() != 1) return false;
    // If the two places are one, the first `take` gets the part, which must therefore be stored last.
    if (earlier == storeOfFirst)
      std::swap_ranges(earlier->operands.begin() + 1, earlier->operands.end(), later->operands.begin() + 1);
    take(first, second);
    take(second, *earlier);
    return true;
  }

  Function& function;
  ArrayCounts counts;
  ValueTable<std::vector<Use>> uses;
  ValueTable<bool> isConsumed;
  ValueTable<bool> isCounted;
  ValueTable<bool> isBase;
  Values bases;
  unsigned position = 0;
};

} // namespace

void takeReplacedParts(Function& function) { PartTaker(function).run(); }

} // namespace talus::ownership

// Moves an inner array out of its base instead of copying it, where the base is about to lose that part anyway.
//
//   %row = extract %a[%i]                  %rest, %row = take %a[%i]
//   %longer = array_append %row, %x   =>   %longer = array_append %row, %x
//   %b = update %a[%i], %longer            %b = update %rest[%i], %longer
//
// The part must be replaced, as here, or swapped with another, or removed by `array_drop_last`. That must happen in
// the same block, with no other use of the base in between.
#include "ir/Builder.h"
#include "ir/Views.h"
#include "ir/edit/Results.h"
#include "ir/edit/Uses.h"
#include "passes/analysis/ArrayCounts.h"
#include "passes/analysis/Paths.h"
#include "passes/ownership/Ownership.h"

#include <algorithm>
#include <set>
#include <utility>

namespace talus::ownership {
namespace {

/// Whether it is an `extract` of something that owns memory.
bool readsPart(const Inst& inst) { return inst.op == Op::Extract && !inst.result()->type.isTrivial(); }

bool isSamePlace(const Inst& first, const Inst& second) { return Path(first) == Path(second); }

/// Splits an `Int`, or the count of an array, into a base and a constant that is added to it. The base is an `Int`, an
/// array that stands for its count, or null for zero. The sum wraps, as an `Int` does.
std::pair<const Value*, uint64_t> splitOffset(Value* value, const ArrayCounts& counts) {
  constexpr int mostSteps = 64;
  uint64_t offset = 0;
  for (int step = 0; step < mostSteps; ++step) {
    if (value->type.isArray()) value = counts.origin(value);
    if (auto constant = integerConstant(value)) return {nullptr, offset + *constant};
    if (auto literal = value->match<op::ArrayLiteral>()) return {nullptr, offset + literal->elements.size()};
    if (auto longer = value->match<op::ArrayAppend>()) {
      ++offset;
      value = longer->array;
    } else if (auto shorter = value->match<op::ArrayDropLast>()) {
      --offset;
      value = shorter->array;
    } else if (auto sum = value->match<op::Add>(); sum && integerConstant(sum->right)) {
      offset += *integerConstant(sum->right);
      value = sum->left;
    } else if (auto difference = value->match<op::Subtract>(); difference && integerConstant(difference->right)) {
      offset -= *integerConstant(difference->right);
      value = difference->left;
    } else if (auto count = value->match<op::ArrayCount>()) {
      value = count->array;
    } else {
      break;
    }
  }
  return {value, offset};
}

/// The values that parts are read from, in the order of their first such read.
Values basesIn(const Function& function) {
  Values bases;
  ValueTable<bool> isListed;
  walk(function, [&](const Inst& inst) {
    Value* base = readsPart(inst) ? Access(inst).base : nullptr;
    if (base && !std::exchange(isListed[base], true)) bases.push_back(base);
  });
  return bases;
}

/// Each `try` function gets uses of one base, of which the first reads a part. It gives whether it took that part.
class PartTaker {
public:
  explicit PartTaker(Function& function) : function(function), counts(function), uses(function.entry()) {}

  void takePartsOf(const Value* base) {
    std::vector<UseSite> baseUses = usesOfContent(base);
    // While a part that was read earlier is in use, changing the base sooner would force a copy of that part.
    unsigned borrowedUntil = 0;
    for (size_t i = 0; i + 1 < baseUses.size(); ++i) {
      const UseSite& use = baseUses[i];
      if (!readsPart(*use.user)) continue;
      std::span<const UseSite> rest = std::span(baseUses).subspan(i);
      if (borrowedUntil < use.position && (trySwap(rest) || tryRemoved(rest) || tryReplaced(use, baseUses[i + 1])))
        continue;
      borrowedUntil = std::max(borrowedUntil, lastUseThroughParts(use.user->result()));
    }
  }

private:
  /// Leaves out `array_count`s, which `prepareForMoves` has put before every other use.
  std::vector<UseSite> usesOfContent(const Value* value) const {
    std::vector<UseSite> sites;
    for (const UseSite& use : uses.of(value))
      if (use.user->op != Op::ArrayCount) sites.push_back(use);
    return sites;
  }

  bool isConsumed(const Value* value) const {
    return std::ranges::any_of(uses.of(value),
                               [](const UseSite& use) { return consumesOperand(*use.user, use.operand); });
  }

  /// The position of the last use of a part, or of a part of it at any depth.
  unsigned lastUseThroughParts(const Value* part) const {
    unsigned last = 0;
    for (const UseSite& use : usesOfContent(part))
      last = std::max({last, use.position, readsPart(*use.user) ? lastUseThroughParts(use.user->result()) : 0});
    return last;
  }

  static void redirect(const UseSite& use, Value* value) { use.user->operands[use.operand] = value; }

  /// Turns an `extract` into a `take`. The next use of its base gets what is left of that base.
  void take(Inst& read, const UseSite& next) {
    auto [base, path, subscripts] = read.as<op::Extract>();
    Value* part = read.result();
    Value* rest = function.addResult(read, base->type);
    read.become(op::Take{base, path, subscripts});
    setResults(read, {rest, part});
    redirect(next, rest);
  }

  /// A read, and then an `update` of the same place.
  bool tryReplaced(const UseSite& read, const UseSite& change) {
    if (read.block != change.block || change.user->op != Op::Update) return false;
    if (Access(*change.user).base != Access(*read.user).base || !isSamePlace(*read.user, *change.user)) return false;
    Value* part = read.user->result();
    // A part that is only looked at before the update needs no copy as it is.
    if (!isConsumed(part) && lastUseThroughParts(part) < change.position) return false;
    take(*read.user, change);
    return true;
  }

  /// Reads of different leaves of the last element, and then `array_drop_last`.
  bool tryRemoved(std::span<const UseSite> next) {
    Access first(*next[0].user);
    if (first.subscripts.size() != 1 || !first.base->type.isArray()) return false;
    std::set<Indices> paths;
    auto drop = std::ranges::find_if_not(next, [&](const UseSite& use) {
      auto read = use.user->match<op::Extract>();
      return use.block == next[0].block && read && read->subscripts == first.subscripts &&
             paths.emplace(read->path.begin(), read->path.end()).second;
    });
    if (drop == next.end() || drop->block != next[0].block || drop->user->op != Op::ArrayDropLast) return false;
    auto [index, offset] = splitOffset(first.subscripts.front(), counts);
    if (splitOffset(first.base, counts) != std::pair(index, offset + 1)) return false;
    for (auto use = next.begin(); use != drop; ++use) {
      if (readsPart(*use->user))
        take(*use->user, *std::next(use));
      else
        redirect(*std::next(use), Access(*use->user).base);
    }
    return true;
  }

  /// The only user of a part, if that is an `update` in `block` which stores it.
  Inst* onlyStoreOf(const Value* part, const Block* block) const {
    if (uses.count(part) != 1) return nullptr;
    const UseSite& use = uses.of(part).front();
    return use.block == block && use.user->op == Op::Update && Access(*use.user).element == part ? use.user : nullptr;
  }

  /// Makes each of two `update`s store what the other did, and where.
  static void exchangeStores(Inst& earlier, Inst& later) {
    auto storeOf = [](const Inst& model, const Inst& target) {
      auto update = model.as<op::Update>();
      update.base = target.as<op::Update>().base;
      return Operation(update);
    };
    Operation forLater = storeOf(earlier, later);
    earlier.become(storeOf(later, earlier));
    later.become(std::move(forLater));
  }

  /// Two reads, and then two `update`s that put each part in the place of the other.
  bool trySwap(std::span<const UseSite> next) {
    if (next.size() < 3 || next[1].block != next[0].block || !readsPart(*next[1].user)) return false;
    Inst& first = *next[0].user;
    Inst& second = *next[1].user;
    Inst* storeOfFirst = onlyStoreOf(first.result(), next[0].block);
    Inst* storeOfSecond = onlyStoreOf(second.result(), next[0].block);
    if (!storeOfFirst || !storeOfSecond || Access(first).path != Access(second).path) return false;
    if (!isSamePlace(*storeOfFirst, second) || !isSamePlace(*storeOfSecond, first)) return false;
    Inst* earlier = next[2].user;
    if (earlier != storeOfFirst && earlier != storeOfSecond) return false;
    Inst* later = earlier == storeOfFirst ? storeOfSecond : storeOfFirst;
    if (Access(*later).base != earlier->result() || usesOfContent(earlier->result()).size() != 1) return false;
    // The two places may be one at run time. The first `take` then gets the part and the second gets `default`, so
    // the first part must be stored last.
    if (earlier == storeOfFirst) exchangeStores(*earlier, *later);
    take(first, next[1]);
    take(second, next[2]);
    return true;
  }

  Function& function;
  ArrayCounts counts;
  /// As they were before any change.
  Uses uses;
};

} // namespace

void takeReplacedParts(Function& function) {
  Values bases = basesIn(function);
  if (bases.empty()) return;
  PartTaker taker(function);
  for (const Value* base : bases) taker.takePartsOf(base);
}

} // namespace talus::ownership

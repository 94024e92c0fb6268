#include "passes/analysis/CarriedArrays.h"

#include "ir/Views.h"
#include "ir/edit/Rewriter.h"
#include "passes/analysis/Paths.h"

#include <unordered_set>

namespace talus {
namespace {

constexpr unsigned mostSteps = 32;

Inst* unorderedSum(const Value* value) {
  Inst* sum = value->def;
  bool adds = sum && (sum->op == Op::Add || sum->op == Op::Subtract);
  return adds && (sum->has(Reassociate) || value->type.is(TypeKind::Int)) ? sum : nullptr;
}

bool readsFrom(const Value* value, const Value* array, const Path& path) {
  const Inst* read = value->definedBy(Op::Extract);
  return read && Access(*read).base == array && Path(*read) == path;
}

/// Whether the value is what the update is about to replace.
bool isOldElement(const Value* value, const Inst& update) {
  Path path(update);
  const Value* array = Access(update).base;
  for (unsigned step = 0; step < mostSteps && !readsFrom(value, array, path); ++step) {
    const Inst* earlier = array->definedBy(Op::Update);
    if (!earlier) return false;
    if (!path.isApartFrom(Path(*earlier))) return Path(*earlier) == path && Access(*earlier).element == value;
    array = Access(*earlier).base;
  }
  return readsFrom(value, array, path);
}

struct Term {
  Op op;
  Value* addend;
};

/// Finds the terms that `value` adds to the old element, first to last.
bool findTerms(const Value* value, const Inst& update, std::vector<Term>& terms, unsigned& steps) {
  if (isOldElement(value, update)) return true;
  const Inst* sum = unorderedSum(value);
  if (!sum || ++steps > mostSteps) return false;
  auto [left, right] = sum->as<op::Binary>();
  if (sum->op == Op::Add && isOldElement(right, update)) std::swap(left, right);
  if (!findTerms(left, update, terms, steps)) return false;
  terms.push_back({sum->op, right});
  return true;
}

/// The values that a branch or a loop chooses among for this result.
Values sourcesOf(const Value& result) {
  const Inst& inst = *result.def;
  if (inst.op == Op::If) return {Choice(inst).yielded(0, &result), Choice(inst).yielded(1, &result)};
  return {Loop(inst).initial[result.index], Loop(inst).next[result.index]};
}

} // namespace

std::optional<Addition> additionBy(const Inst& update, const Uses& uses) {
  Inst* sum = update.op == Op::Update ? unorderedSum(Access(update).element) : nullptr;
  if (!sum || uses.count(sum->result()) != 1) return std::nullopt;
  auto isRead = [&](const Value* value) {
    return readsFrom(value, Access(update).base, Path(update)) && uses.count(value) == 1;
  };
  auto [old, addend] = sum->as<op::Binary>();
  if (sum->op == Op::Add && isRead(addend)) std::swap(old, addend);
  return isRead(old) ? std::optional(Addition{old->def, sum, addend}) : std::nullopt;
}

bool separateAdditions(Function& function) {
  // Each is found before any changes, since one may start from the sum that another stores.
  std::unordered_map<const Inst*, std::vector<Term>> found;
  Uses uses(function.entry());
  walk(function, [&](const Inst& inst) {
    if (inst.op != Op::Update || !unorderedSum(Access(inst).element) || additionBy(inst, uses)) return;
    std::vector<Term> terms;
    unsigned steps = 0;
    if (findTerms(Access(inst).element, inst, terms, steps) && !terms.empty()) found[&inst] = std::move(terms);
  });
  if (found.empty()) return false;
  Rewriter(function).run([&](Builder& builder, Inst& inst) {
    auto terms = found.find(&inst);
    if (terms == found.end()) return true;
    Access access(inst);
    Flags flags = access.element->def->flags & Reassociate;
    auto [op, addend] = terms->second.front();
    for (const Term& term : std::span(terms->second).subspan(1))
      addend = builder.binary(term.op == op ? Op::Add : Op::Subtract, addend, term.addend, flags);
    Value* old = builder.extract(access.base, access.path, access.subscripts);
    inst.set(&op::Update::element, builder.binary(op, old, addend, flags));
    return true;
  });
  return true;
}

Values passedTo(const UseSite& use, const Inst& owner) {
  size_t first = use.user->operands.size() - owner.results.size();
  if (use.operand < first) return {};
  size_t position = use.operand - first;
  if (owner.op == Op::If) return {owner.results[position]};
  return {Loop(owner).carried[position], owner.results[position]};
}

std::optional<Values> followVersions(const Inst& loop, size_t position, const Uses& uses, VersionStep step) {
  std::unordered_set<const Value*> seen;
  Values versions;
  for (Values pending{Loop(loop).carried[position]}; !pending.empty();) {
    Value* version = pending.back();
    pending.pop_back();
    if (!seen.insert(version).second) continue;
    versions.push_back(version);
    for (const UseSite& use : uses.of(version)) {
      if (use.user->op != Op::Yield && !isLoop(*use.user)) {
        if (!step(use, pending)) return std::nullopt;
        continue;
      }
      const Inst* owner = use.user->op == Op::Yield ? use.owner : use.user;
      Values passed = passedTo(use, owner ? *owner : loop);
      if (passed.empty() || (!owner && passed.back() != loop.results[position])) return std::nullopt;
      if (owner) append(pending, passed);
    }
  }
  auto isVersion = [&](const Value* value) { return seen.contains(value); };
  auto isUnmixed = [&](const Value* version) {
    return !version->def || version->def->regions.empty() || std::ranges::all_of(sourcesOf(*version), isVersion);
  };
  if (!isVersion(Loop(loop).next[position]) || !std::ranges::all_of(versions, isUnmixed)) return std::nullopt;
  return versions;
}

std::optional<CarriedArray> followCarriedArray(const Inst& loop, size_t position, const Uses& uses) {
  CarriedArray array;
  Values rows;
  // Notes a read, and gives whether all that is done with a row is to read it in turn.
  auto noteRead = [&](auto& self, Inst& inst, ElementAccess access) -> bool {
    if (inst.op != Op::Extract) return inst.op == Op::ArrayCount;
    auto read = inst.as<op::Extract>();
    access.path.insert(access.path.end(), read.path.begin(), read.path.end());
    append(access.subscripts, read.subscripts);
    access.inst = &inst;
    std::span<const UseSite> later = uses.of(inst.result());
    if (inst.result()->type.isTrivial()) {
      std::span<const UseSite> sums = later.size() == 1 && later[0].user->results.size() == 1
                                          ? uses.of(later[0].user->result())
                                          : std::span<const UseSite>();
      std::optional<Addition> addition = sums.empty() ? std::nullopt : additionBy(*sums[0].user, uses);
      if (!addition || addition->read != &inst) array.accesses.push_back(access);
      return true;
    }
    rows.push_back(inst.result());
    return std::ranges::all_of(later, [&](const UseSite& use) { return self(self, *use.user, access); });
  };
  auto step = [&](const UseSite& use, Values& versions) {
    auto update = use.user->match<op::Update>();
    if (!update) return noteRead(noteRead, *use.user, {ElementAccess::Reads});
    ElementAccess::Kind kind = additionBy(*use.user, uses) ? ElementAccess::Adds : ElementAccess::Writes;
    array.accesses.push_back({kind, use.user, update->path, update->subscripts});
    versions.push_back(use.user->result());
    return update->element->type.isTrivial();
  };
  std::optional<Values> versions = followVersions(loop, position, uses, step);
  if (!versions) return std::nullopt;
  array.versions = joined(*versions, rows);
  return array;
}

} // namespace talus

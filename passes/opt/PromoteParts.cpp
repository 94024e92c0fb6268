// If every access to a carried array starts with the same invariant steps, as `sums[i] += …` and `m[i][j] = …` do in
// a loop over j, the loop can carry that part alone: a scalar in a register, or a row with a known address.
//
//                                           if 0 < %n {
//   for %j in 0 ..< %n (%sums) {              %total = for %j in 0 ..< %n (%s = %sums[%i]) { yield (add %s, %x) }
//     %sums[%i] += %x                 =>      update %sums[%i], %total
//   }                                       }
//
// Only in an innermost loop that surely reaches the part, since it is then read before the loop starts.
#include "ir/edit/Results.h"
#include "passes/analysis/Paths.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

bool readsOrUpdates(const Inst& inst) { return inst.op == Op::Extract || inst.op == Op::Update; }

/// The versions of one carried array within a loop.
struct Chain {
  Values versions;
  std::vector<Inst*> accesses;
  /// It has a use that needs the whole array.
  bool escapes = false;
  /// It is accessed in each iteration, before any check that might guard the access.
  bool isSurelyAccessed = false;
};

class PartPromoter {
public:
  PartPromoter(Function& function, EffectAnalysis& effects) : effects(effects), rewriter(function) {}

  bool run() {
    bool changed = false;
    rewriter.run([&](Builder& builder, Inst& inst) {
      if (!isInnermostFor(inst)) return true;
      std::vector<std::pair<size_t, Path>> parts = findParts(inst);
      if (parts.empty()) return true;
      guardLoop(rewriter, builder, inst, [&](Builder& guarded) { return promote(guarded, inst, parts); });
      changed = true;
      return false;
    });
    return changed;
  }

private:
  Chain* chainOf(const Value* value) {
    return interior.isInvariant(value) || positions.lookup(value) == 0 ? nullptr : &chains[positions.lookup(value) - 1];
  }

  void addVersion(Value* version, const Value* earlier) {
    unsigned position = positions.lookup(earlier);
    positions[version] = position;
    chains[position - 1].versions.push_back(version);
  }

  void trace(const Block& block, bool isSurelyRun) {
    for (Inst* inst : block.insts) {
      if (inst->op == Op::Yield) return;
      if (inst->op == Op::If) traceIf(*inst);
      for (const Value* operand : inst->operands) {
        Chain* chain = chainOf(operand);
        if (!chain) continue;
        chain->escapes |= !readsOrUpdates(*inst) || operand != Access(*inst).base;
        if (chain->escapes) continue;
        chain->accesses.push_back(inst);
        chain->isSurelyAccessed |= isSurelyRun;
        if (inst->op == Op::Update) addVersion(inst->result(), operand);
      }
      isSurelyRun = isSurelyRun && !effects.mayStop(*inst);
    }
  }

  void traceIf(const Inst& inst) {
    Choice choice(inst);
    for (const Block* arm : choice.arms) trace(*arm, false);
    for (Value* result : inst.results) {
      Value* ifTrue = choice.yielded(0, result);
      if (meet(chainOf(ifTrue), chainOf(choice.yielded(1, result)))) addVersion(result, ifTrue);
    }
  }

  /// Two values that flow to one place must belong to one chain, or neither can be promoted.
  static bool meet(Chain* left, Chain* right) {
    if (left == right) return left != nullptr;
    for (Chain* chain : {left, right})
      if (chain) chain->escapes = true;
    return false;
  }

  /// The longest invariant start of all the chain's paths that leads to an array or a scalar.
  Path sharedPath(const Chain& chain) const {
    Path first(*chain.accesses.front());
    for (size_t length = first.steps.size(); length > 0; --length) {
      Path part = first.first(length);
      auto startsSo = [&](const Inst* access) { return Path(*access).startsWith(part); };
      if (interior.areInvariant(part.subscripts) && !typeAtPath(chain.versions[0]->type, part.steps).isAggregate() &&
          std::ranges::all_of(chain.accesses, startsSo))
        return part;
    }
    return first.first(0);
  }

  /// The position of each carried array that can be promoted, and the path to its part.
  std::vector<std::pair<size_t, Path>> findParts(const Inst& inst) {
    Loop loop(inst);
    interior.enter(inst);
    chains.assign(loop.carried.size(), {});
    for (size_t i = 0; i < chains.size(); ++i) {
      if (!loop.carried[i]->type.isArray()) continue;
      positions[loop.carried[i]] = static_cast<unsigned>(i + 1);
      chains[i].versions = {loop.carried[i]};
    }
    trace(loop.body, true);
    for (size_t i = 0; i < chains.size(); ++i) meet(chainOf(loop.carried[i]), chainOf(loop.next[i]));
    std::vector<std::pair<size_t, Path>> parts;
    for (size_t i = 0; i < chains.size(); ++i) {
      if (chains[i].escapes || !chains[i].isSurelyAccessed) continue;
      auto initializes = [](const Inst* access) { return access->has(Initializes); };
      Path part = sharedPath(chains[i]);
      if (!part.isEmpty() && std::ranges::none_of(chains[i].accesses, initializes)) parts.emplace_back(i, part);
    }
    return parts;
  }

  Values promote(Builder& builder, Inst& inst, const std::vector<std::pair<size_t, Path>>& parts) {
    Values results = inst.results;
    // The arrays that wait for their parts.
    Values wholes = toValues(Loop(inst).initial);
    for (const auto& [position, path] : parts) {
      Value* part = takeOut(builder, wholes[position], path);
      setInitial(inst, position, part);
      renewResult(*builder.function, inst, position, part->type);
    }
    builder.insert(inst);
    for (const auto& [position, path] : parts) {
      Value* part = inst.results[position];
      results[position] = builder.update(wholes[position], path.steps, path.subscripts, part);
      shorten(chains[position], path.steps.size(), part->type);
    }
    return results;
  }

  /// Gives the part. One that owns memory is moved out of `whole`, so that the loop can change it in place.
  static Value* takeOut(Builder& builder, Value*& whole, Path path) {
    if (typeAtPath(whole->type, path.steps).isTrivial()) return builder.extract(whole, path.steps, path.subscripts);
    auto [rest, part] = builder.take(whole, path.steps, path.subscripts);
    whole = rest;
    return part;
  }

  /// Makes the chain's versions stand for the part, by dropping the first steps of each access. An access to the whole
  /// part is left with an empty path, which `simplify` folds.
  static void shorten(const Chain& chain, size_t stepCount, Type type) {
    for (Value* version : chain.versions) version->type = type;
    for (Inst* inst : chain.accesses) {
      Access access(*inst);
      Path rest = Path(*inst).after(stepCount);
      if (inst->op == Op::Update)
        inst->become(op::Update{access.base, rest.steps, rest.subscripts, access.element});
      else
        inst->become(op::Extract{access.base, rest.steps, rest.subscripts});
    }
  }

  EffectAnalysis& effects;
  Rewriter rewriter;
  LoopInterior interior;
  /// One for each carried value of the current loop.
  std::vector<Chain> chains;
  /// For each version, the position of its chain, counted from 1.
  ValueTable<unsigned> positions;
};

} // namespace

bool promoteParts(Function& function, EffectAnalysis& effects) { return PartPromoter(function, effects).run(); }

} // namespace talus

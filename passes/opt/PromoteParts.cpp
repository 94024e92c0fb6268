// If every access to a carried array starts with the same invariant steps, as `sums[i] += …` and `m[i][j] = …` do in
// a loop over j, the loop can carry that part alone: a scalar in a register, or a row with a known address.
#include "passes/analysis/Paths.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

namespace talus {
namespace {

bool isAccess(const Inst& inst) { return inst.op == Op::Extract || inst.op == Op::Update; }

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
      for (size_t i = 0; i < inst->operands.size(); ++i) {
        Chain* chain = chainOf(inst->operands[i]);
        if (!chain) continue;
        chain->escapes |= i != 0 || !isAccess(*inst);
        if (chain->escapes) continue;
        chain->accesses.push_back(inst);
        chain->isSurelyAccessed |= isSurelyRun;
        if (inst->op == Op::Update) addVersion(inst->result(), inst->operands[0]);
      }
      isSurelyRun = isSurelyRun && !effects.mayStop(*inst);
    }
  }

  void traceIf(const Inst& inst) {
    for (size_t arm : {0, 1}) trace(inst.body(arm), false);
    for (Value* result : inst.results) {
      Value* ifTrue = inst.body(0).terminator().operands[result->index];
      if (meet(chainOf(ifTrue), chainOf(inst.body(1).terminator().operands[result->index]))) addVersion(result, ifTrue);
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
      if (interior.areInvariant(part.subscripts) &&
          !typeAtPath(chain.versions[0]->type, part.indices()).isAggregate() &&
          std::ranges::all_of(chain.accesses, startsSo))
        return part;
    }
    return first.first(0);
  }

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
    Block afterLoop;
    Builder after = builder.in(afterLoop);
    Values results = inst.results;
    for (const auto& [position, path] : parts) {
      Value*& initial = inst.operands[2 + position];
      Value* whole = initial;
      if (typeAtPath(whole->type, path.indices()).isTrivial()) {
        initial = builder.extract(whole, path.indices(), path.subscripts);
      } else {
        const Inst* take = builder.take(whole, path.indices(), path.subscripts);
        whole = take->results[0];
        initial = take->results[1];
      }
      inst.results[position] = replacementResult(*builder.function, inst, position, initial->type);
      results[position] = after.update(whole, path.indices(), path.subscripts, inst.results[position]);
      shorten(chains[position], path.steps.size(), initial->type);
    }
    builder.block->insts.push_back(&inst);
    builder.block->insts.insert(builder.block->insts.end(), afterLoop.insts.begin(), afterLoop.insts.end());
    return results;
  }

  static Value* replacementResult(Function& function, Inst& inst, size_t position, Type type) {
    Value* result = function.addResult(inst, type);
    inst.results.pop_back();
    result->index = static_cast<unsigned>(position);
    return result;
  }

  /// Makes the chain one of the part. An access to the whole part is left with an empty path, which `simplify` folds.
  static void shorten(const Chain& chain, size_t stepCount, Type type) {
    for (Value* version : chain.versions) version->type = type;
    for (Inst* access : chain.accesses) {
      Path rest = Path(*access).after(stepCount);
      Values operands{access->operands[0]};
      append(operands, rest.subscripts);
      if (access->op == Op::Update) operands.push_back(access->operands.back());
      access->attributes.indices = rest.indices();
      access->operands = std::move(operands);
    }
  }

  EffectAnalysis& effects;
  Rewriter rewriter;
  LoopInterior interior;
  /// One for each carried value of the current loop, and for each version its chain's position, counted from 1.
  std::vector<Chain> chains;
  ValueTable<unsigned> positions;
};

} // namespace

bool promoteParts(Function& function, EffectAnalysis& effects) { return PartPromoter(function, effects).run(); }

} // namespace talus

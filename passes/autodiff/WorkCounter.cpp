#include "passes/autodiff/WorkCounter.h"

#include "ir/Cloner.h"
#include "ir/RuntimeFunctions.h"
#include "ir/Views.h"
#include "passes/analysis/Checkpoints.h"
#include "passes/autodiff/Differentiator.h"
#include "passes/autodiff/Forward.h"
#include "passes/autodiff/OutsideCalls.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/reverse/Arrange.h"
#include "passes/ownership/Moves.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

/// Larger costs are left to run time, so that products of them cannot overflow here.
constexpr int64_t largestFixedCost = 1 << 30;
/// Each test of the budget nests the rest of its block one level deeper. After this many, a copy just gives up.
constexpr unsigned deepestTests = 200;

bool hasArrays(ValueSpan values) { return std::ranges::any_of(typesOf(values), &Type::isArray); }

bool runsCallee(const Inst& inst) { return isCall(inst.op) && inst.op != Op::CanDifferentiate; }

/// Whether the instruction calls a function that has no body here.
bool callsOut(const Inst& inst) {
  return runsCallee(inst) && (!Call(inst).direct() || Call(inst).direct()->isDeclaration());
}

/// A copy of the function in which each move of an array is plain to see.
std::unique_ptr<Function> arranged(Differentiator& differentiator, Function& original) {
  differentiator.settleQueries(original);
  auto copy = std::make_unique<Function>(FunctionHeader(original));
  adoptBody(*copy, original.entry());
  arrangeArrays(*copy);
  return copy;
}

/// An array that is both stored and taken over by another instruction is copied by the first of the two.
bool storesCopiesItself(Function& function) {
  ownership::Moves moves(function);
  std::unordered_set<const Value*> stored;
  std::unordered_set<const Value*> copied;
  walk(function, [&](const Inst& inst) {
    for (size_t i = 0; i < inst.operands.size(); ++i) {
      if (!inst.operands[i]->type.isArray() || !consumesOperand(inst, i)) continue;
      if (inst.op == Op::TapeStore) stored.insert(inst.operands[i]);
      if (!moves.moves(inst, i)) copied.insert(inst.operands[i]);
    }
  });
  return std::ranges::any_of(stored, [&](const Value* array) { return copied.contains(array); });
}

} // namespace

/// What the instructions of one function cost.
class WorkCounter::Costs {
public:
  Costs(WorkCounter& counter, Function& original)
      : function(arranged(counter.differentiator, original)), counter(counter), moves(*function) {
    walk(*function, [&](const Inst& inst) {
      if (inst.op != Op::If || inst.results.empty() || !moves.isBorrowed(inst.result())) return;
      for (const Block* arm : Choice(inst).arms) lendingYields.insert(&arm->terminator());
    });
  }

  /// Nothing if it is known only at run time.
  std::optional<int64_t> fixed(const Inst& inst) {
    if (auto known = costs.find(&inst); known != costs.end()) return known->second;
    std::optional<int64_t> cost = findFixed(inst);
    return costs[&inst] = cost > largestFixedCost ? std::nullopt : cost;
  }

  std::optional<int64_t> fixed(const Block& block) {
    bool isFixed = std::ranges::all_of(block.insts, [&](const Inst* inst) { return fixed(*inst).has_value(); });
    return isFixed ? std::optional(fixedPart(block)) : std::nullopt;
  }

  /// At least 1, so that no loop or recursion is free.
  int64_t fixedPart(const Block& block) {
    int64_t sum = 0;
    for (const Inst* inst : block.insts) sum += fixed(*inst).value_or(1);
    return std::max<int64_t>(sum, 1);
  }

  /// The arrays that the instruction or its reverse copies, stores or goes through.
  Values wholeOperands(const Inst& inst) const {
    Values arrays;
    for (size_t i = 0; i < inst.operands.size(); ++i)
      if (inst.operands[i]->type.isArray() && isUsedWhole(inst, i)) arrays.push_back(inst.operands[i]);
    return arrays;
  }

  /// Whether it makes its array results in a way that only their sizes tell of.
  static bool hasWholeResults(const Inst& inst) {
    if (auto repeat = inst.match<op::ArrayRepeat>()) return !repeat->element->type.isTrivial();
    return (callsOut(inst) || isDerivativeCall(inst.op)) && hasArrays(inst.results);
  }

  /// Whether it uses up any budget.
  bool isUnknown(const Inst& inst) const {
    if (!runsCallee(inst)) return false;
    bool mustStop = counter.counting == Counting::WithinBudget;
    // Such a call is counted by a run of its own, so the effects of the real one are not looked at.
    if (!callsOut(inst)) return mustStop && inst.op != Op::Apply && counter.differentiator.effects.mayWrite(inst);
    const Function* callee = Call(inst).direct();
    if (callee && callee->convention == Convention::C) return mustStop && isOutsideCall(inst);
    auto holdsFloats = [](ValueSpan values) { return std::ranges::any_of(typesOf(values), &Type::holdsFloats); };
    bool mayStore = holdsFloats(inst.operands) && holdsFloats(inst.results);
    if (!callee || (callee->convention == Convention::Talus && !callee->isLibrary)) return mustStop || mayStore;
    // A copy that may give up must write no file, and open none of the journal's brackets, which it might leave open.
    if (inst.results.empty() && callee->name != symbolOf(RuntimeFunction::Print)) return mustStop && !callee->isPure;
    // The library's work follows the sizes of its arrays. What reads the clock or a file takes no numbers.
    return mustStop && !callee->isPure && !inst.results.empty() && !holdsFloats(inst.operands);
  }

  std::unique_ptr<Function> function;

private:
  std::optional<int64_t> findFixed(const Inst& inst) {
    if (isUnknown(inst) || hasWholeResults(inst) || !wholeOperands(inst).empty()) return std::nullopt;
    if (inst.op == Op::ArrayAllocate || inst.op == Op::ArrayRepeat || inst.op == Op::MatrixProduct ||
        inst.op == Op::While || inst.is<op::AnyMap>())
      return std::nullopt;
    if (inst.op == Op::If) {
      std::optional<int64_t> first = fixed(inst.body(0));
      std::optional<int64_t> second = fixed(inst.body(1));
      return first && second ? std::max(first, second) : std::nullopt;
    }
    if (auto loop = inst.match<op::For>()) {
      std::optional<int64_t> end = integerConstant(loop->end);
      std::optional<int64_t> pass = fixed(inst.body());
      if (!end || !pass || integerConstant(loop->begin) != 0 || std::max(*end, *pass) > largestFixedCost) return {};
      return std::max<int64_t>(*end, 0) * *pass;
    }
    if (runsCallee(inst) && !callsOut(inst)) return counter.fixedCost(*Call(inst).direct());
    return inst.operands.empty() ? 0 : 1;
  }

  bool isUsedWhole(const Inst& inst, size_t operand) const {
    Value* array = inst.operands[operand];
    if (auto rule = inst.match<op::WithRule>()) return std::ranges::count(rule->arguments, array) != 0;
    const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
    if (callee) {
      int source = sourceParameterOf(*callee, operand - 1);
      auto hasAdjoint = [&](const Rule& rule) { return contains(rule.parameters, source); };
      if (std::ranges::any_of(callee->rules, hasAdjoint)) return true;
      if (callee->isDeclaration() && (callee->isLibrary || callee->convention == Convention::Runtime)) return true;
    }
    if (!consumesOperand(inst, operand) || inst.op == Op::Closure || lendingYields.contains(&inst)) return false;
    // What is run again keeps its arguments, even those that it takes over.
    bool runsAgain = (callee && callee->recompute) || (isLoop(inst) && checkpointOf(inst.body()));
    return runsAgain || !moves.moves(inst, operand);
  }

  WorkCounter& counter;
  ownership::Moves moves;
  std::unordered_set<const Inst*> lendingYields;
  std::unordered_map<const Inst*, std::optional<int64_t>> costs;
};

/// Each of its methods that copies a block gives the block's outputs, and then the budget that is left.
class WorkCounter::Copier : public Cloner {
public:
  Copier(WorkCounter& counter, Costs& costs) : counter(counter), costs(costs) {}

  /// If `isPaid`, the fixed part of its cost has been subtracted already.
  Values copyBlock(Builder& builder, const Block& block, ValueSpan arguments, Value* budget, bool isPaid = false) {
    map(block.arguments, arguments);
    if (!isPaid) budget = builder.subtract(budget, builder.integer(costs.fixedPart(block)));
    return ifInBudget(builder, block, budget, [&](Builder& inner) { return copyFrom(inner, block, 0, budget); });
  }

private:
  bool stopsEarly() const { return counter.counting == Counting::WithinBudget; }

  static Values giveUp(Builder& builder, const Block& block) {
    Values outputs;
    for (const Value* output : block.outputs()) outputs.push_back(builder.defaultOf(output->type));
    outputs.push_back(builder.integer(-1));
    return outputs;
  }

  Values ifInBudget(Builder& builder, const Block& block, Value* budget, Builder::Arm rest) {
    if (!stopsEarly()) return rest(builder);
    if (depth == deepestTests) return giveUp(builder, block);
    ++depth;
    Values outputs = builder.ifThenElse(builder.compare(Op::LessEqual, builder.integer(0), budget), rest,
                                        [&](Builder& inner) { return giveUp(inner, block); });
    --depth;
    return outputs;
  }

  /// `isPaid` tells that `payBefore` has been done for the first instruction.
  Values copyFrom(Builder& builder, const Block& block, size_t first, Value* budget, bool isPaid = false) {
    auto testAndGoOn = [&](size_t next, bool isNextPaid) {
      return ifInBudget(builder, block, budget,
                        [&](Builder& inner) { return copyFrom(inner, block, next, budget, isNextPaid); });
    };
    for (size_t i = first; i + 1 < block.insts.size(); ++i) {
      const Inst& inst = *block.insts[i];
      if (costs.fixed(inst)) {
        clone(builder, inst);
        continue;
      }
      builder.location = inst.location;
      if (stopsEarly() && costs.isUnknown(inst)) return giveUp(builder, block);
      Value* before = budget;
      if (!(isPaid && i == first)) budget = payBefore(builder, inst, budget);
      if (stopsEarly() && budget != before) return testAndGoOn(i, true);
      before = budget;
      budget = copyCounting(builder, inst, budget);
      if (stopsEarly() && budget != before) return testAndGoOn(i + 1, false);
    }
    budget = payBefore(builder, block.terminator(), budget);
    return joined(mapped(block.outputs()), {&budget, 1});
  }

  Value* payForArrays(Builder& builder, const Values& arrays, Value* budget) {
    if (arrays.empty()) return budget;
    Value* limit = builder.add(budget, builder.integer(1));
    return builder.subtract(budget, counter.differentiator.sizes.of(builder, mapped(arrays), limit));
  }

  /// Subtracts all that is known before the instruction runs.
  Value* payBefore(Builder& builder, const Inst& inst, Value* budget) {
    if (costs.isUnknown(inst)) return builder.integer(-1);
    budget = payForArrays(builder, costs.wholeOperands(inst), budget);
    auto pay = [&](Value* count, Value* each) { return builder.subtract(budget, builder.multiply(count, each)); };
    if (inst.op == Op::ArrayAllocate || inst.op == Op::ArrayRepeat) {
      Value* count = inst.op == Op::ArrayRepeat ? inst.as<op::ArrayRepeat>().count : inst.as<op::ArrayAllocate>().count;
      return pay(mapped(count), builder.integer(std::ssize(leafTypes(inst.result()->type.element()))));
    }
    if (auto product = inst.match<op::MatrixProduct>())
      return pay(builder.multiply(mapped(product->rows), mapped(product->columns)), mapped(product->inner));
    if (auto loop = inst.match<op::For>()) {
      Value* begin = mapped(loop->begin);
      Value* end = mapped(loop->end);
      Value* passes =
          builder.select(builder.compare(Op::Less, begin, end), builder.subtract(end, begin), builder.integer(0));
      return pay(passes, builder.integer(costs.fixedPart(inst.body())));
    }
    if (!runsCallee(inst) || callsOut(inst) || inst.op == Op::Apply) return budget;
    // A map or an operator has no place for a budget. So its callee runs once more, for as long as the budget lasts.
    WorkCounter& trials = counter.differentiator.trialCounter;
    Function& callee = *Call(inst).direct();
    if (auto each = inst.match<op::AnyMap>())
      return trials.countMap(builder, callee, mapped(each->count), mapped(each->arguments), budget);
    return builder.call(trials.counted(callee), joined(mapped(Call(inst).arguments), {&budget, 1})).back();
  }

  /// Copies the instruction, and subtracts what becomes known as it runs.
  Value* copyCounting(Builder& builder, const Inst& inst, Value* budget) {
    Values results;
    if (inst.op == Op::If) {
      results = builder.ifThenElse(
          mapped(Choice(inst).condition), [&](Builder& inner) { return copyBlock(inner, inst.body(0), {}, budget); },
          [&](Builder& inner) { return copyBlock(inner, inst.body(1), {}, budget); });
    } else if (inst.op == Op::While || (inst.op == Op::For && !costs.fixed(inst.body()))) {
      results = copyLoop(builder, inst, budget);
    } else if (inst.op == Op::Apply && !callsOut(inst)) {
      Function& callee = counter.counted(*Call(inst).direct());
      results = builder.call(callee, joined(mapped(Call(inst).arguments), {&budget, 1}));
    } else {
      clone(builder, inst);
      return Costs::hasWholeResults(inst) ? payForArrays(builder, inst.results, budget) : budget;
    }
    map(inst.results, results);
    return results.back();
  }

  Values copyLoop(Builder& builder, const Inst& inst, Value* budget) {
    Loop loop(inst);
    Values initial = joined(mapped(loop.initial), {&budget, 1});
    if (!loop.isCounted)
      return builder.whileLoop(initial, [&](Builder& inner, const Values& carried) {
        return copyBlock(inner, loop.body, carried, carried.back());
      });
    return builder.forLoop(
        mapped(loop.begin), mapped(loop.end), initial,
        [&](Builder& inner, Value* index, const Values& carried) {
          return copyBlock(inner, loop.body, joined({&index, 1}, carried), carried.back(), /*isPaid=*/true);
        },
        inst.flags & Reversed);
  }

  WorkCounter& counter;
  Costs& costs;
  unsigned depth = 0;
};

std::optional<int64_t> WorkCounter::fixedCost(Function& function) {
  // A recursive call finds the empty entry.
  if (auto [known, isNew] = fixedCosts.try_emplace(&function); !isNew) return known->second;
  Costs costs(*this, function);
  return fixedCosts[&function] = costs.fixed(costs.function->entry());
}

Function& WorkCounter::counted(Function& original) {
  if (auto known = copies.find(&original); known != copies.end()) return *known->second;
  Costs costs(*this, original);
  std::vector<Parameter> parameters = original.parameters;
  std::vector<Type> results = original.results;
  parameters.push_back({Type::integer()});
  results.push_back(Type::integer());
  Function& copy =
      differentiator.createFunction(original.name + (counting == Counting::ToTheEnd ? ".$counted" : ".$trial"),
                                    Type::function(FunctionKind::Thin, parameters, results), original);
  copies[&original] = &copy;
  Builder builder(copy, copy.entry());
  const Values& arguments = copy.entry().arguments;
  builder.returnValues(Copier(*this, costs).copyBlock(builder, costs.function->entry(), arguments, arguments.back()));
  return copy;
}

Value* WorkCounter::countMap(Builder& builder, Function& body, Value* count, ValueSpan arguments, Value* budget) {
  Function& copy = counted(body);
  auto call = [&](Builder& inner, Value* index, const Values& left) {
    return Values{inner.call(copy, joined(joined({&index, 1}, arguments), left)).back()};
  };
  return builder.forLoop(builder.integer(0), count, {&budget, 1}, call).front();
}

bool storesCopies(Differentiator& differentiator, Function& sweeps) {
  std::unordered_set<const Function*> seen;
  for (std::vector<Function*> pending{&sweeps}; !pending.empty();) {
    Function& function = *pending.back();
    pending.pop_back();
    if (function.isDeclaration() || !seen.insert(&function).second) continue;
    if (storesCopiesItself(*arranged(differentiator, function))) return true;
    walk(function, [&](const Inst& inst) {
      Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
      if (callee && std::ranges::count(callee->results, Type::tape()) != 0) pending.push_back(callee);
    });
  }
  return false;
}

} // namespace talus::autodiff

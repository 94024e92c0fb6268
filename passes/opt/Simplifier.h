#pragma once

#include "ir/Builder.h"
#include "ir/Views.h"
#include "passes/analysis/ArrayCounts.h"
#include "passes/analysis/Effects.h"
#include "passes/analysis/IntegerFacts.h"
#include "passes/opt/ValueNumbering.h"

namespace talus {

/// Decides whether the body of `callee` takes the place of a direct call inside `loopDepth` loops.
using InlinePolicy = FunctionRef<bool(Function& callee, unsigned loopDepth)>;

/// Sweeps and removes dead code until nothing changes, or for a fixed number of rounds.
bool simplifyAndInline(Function& function, EffectAnalysis& effects, InlinePolicy shouldInline);

/// A member of a differentiable function, if the instruction that makes the bundle shows it; or else null.
Value* bundleMember(const Value* bundle, DerivativeKind member);

/// One forward sweep that folds each instruction, or merges it with an earlier one, or keeps it.
/// It leaves the scalar constants at the start of the function, and each `array_count` just after its array.
class Simplifier {
public:
  Simplifier(Function& function, EffectAnalysis& effects, InlinePolicy shouldInline)
      : function(function), effects(effects), shouldInline(shouldInline), counts(function) {}

  bool run();

private:
  /// Forgets, at its end, what was learned during its life.
  class Scope {
  public:
    explicit Scope(Simplifier& owner);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

  private:
    Simplifier& owner;
    size_t numberingMark, factsMark, assumptionMark;
  };

  // The sweep: Simplifier.cpp
  void visitBlock(Block& block);
  void visit(Inst& inst);
  /// Visits the block's instructions as part of the current one, and gives what it yields.
  Values splice(Block& block);
  void keep(Inst& inst);
  void keepOrMerge(Inst& inst);
  bool canMerge(const Inst& inst);
  /// What stands for the value here, after the replacements and the assumptions.
  Value* resolved(Value* value) const;
  void replace(Value* value, Value* replacement);
  void replace(ValueSpan values, ValueSpan replacementValues);
  void visitCall(Inst& inst);
  /// Adds a new instruction before the one being visited, and simplifies it too. Gives what stands for its result.
  Value* make(Operation operation, Type type);
  /// The function's one `constant` with the value of this `constant` or `default`. Null unless that is a scalar.
  Value* pooled(Inst& constant);
  Value* constant(Type type, Literal literal);
  Value* integer(int64_t number) { return constant(Type::integer(), Literal::ofInteger(number)); }
  Value* boolean(bool truth) { return constant(Type::boolean(), Literal::ofInteger(truth)); }
  Value* real(Type type, double number) { return constant(type, Literal::ofReal(number)); }

  // Each `fold` gives a value that can stand for the result, or null. FoldScalars.cpp
  Value* fold(Inst& inst);
  Value* foldInteger(Inst& inst);
  Value* foldIntegerSum(Value* left, Value* right);
  Value* foldIntegerDifference(Value* left, Value* right);
  Value* foldReal(Inst& inst);
  Value* foldNegatedTerm(const Inst& sum);
  Value* power(Value* base, unsigned exponent);
  Value* foldMath(const op::Math& math);
  Value* foldScale(const Inst& inst);
  Value* foldLogic(Inst& inst);
  Value* foldNot(Value* operand);
  Value* foldComparison(Inst& inst);
  Value* foldSelect(const op::Select& select);
  Value* foldConvert(Value* operand, Type type);
  Value* negation(Value* condition) { return make(op::Not{condition}, condition->type); }

  // FoldArrays.cpp
  Value* foldExtract(const Inst& inst);
  Value* foldUpdate(Inst& inst);
  bool isOverwritten(const Inst& earlier, const Inst& update) const;
  Value* foldCount(Inst& inst);
  void placeCounts(Block& block);

  // FoldControl.cpp
  void visitIf(Inst& inst);
  bool separateFailingArm(Inst& inst);
  void foldIfResults(Inst& inst, unsigned firstInside);
  void visitLoop(Inst& inst);
  bool foldShortLoop(Inst& inst);
  void dropUnchangingValues(Inst& inst);
  void visitCheck(Inst& inst);
  void visitIndexCheck(Inst& inst);
  void assume(Value* condition, bool truth, unsigned depth = 0);
  void assumeComparison(const Inst& comparison, bool truth);
  void assumeEqual(Value* left, Value* right);

  Function& function;
  EffectAnalysis& effects;
  InlinePolicy shouldInline;
  ArrayCounts counts;
  IntegerFacts facts;
  ValueNumbering numbering;
  ValueNumbering constantPool;
  std::vector<Inst*> constants;
  ValueTable<Value*> replacements;
  /// Replacements that hold only in the current scope, and their keys in order.
  ValueTable<Value*> assumptions;
  Values assumed;
  /// The `array_count` to be placed after each array that has one.
  ValueTable<Inst*> countOf;
  /// The order in which the values are defined. Constants have 0.
  ValueTable<unsigned> positions;
  unsigned position = 0;
  /// The last position before the current block.
  unsigned blockStart = 0;
  /// How often each value was used when the sweep began. One that has since replaced another counts as used often.
  ValueTable<unsigned> uses;
  Block* current = nullptr;
  const Inst* visited = nullptr;
  unsigned loopDepth = 0;
  bool changed = false;
};

} // namespace talus

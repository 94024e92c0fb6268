// Keeps the elements of a short array of constant length in values of their own.
//
//   %a = array_literal %x, %y                       for %i in 0 ..< %n (%p = %x, %q = %y) {
//   for %i in 0 ..< %n (%b = %a) {            =>      yield %q, %q
//     yield (update %b[0], %b[1])                   }
//   }
//
// The versions of one array, linked by updates, branches and loops, form a family. If all its updates have constant
// subscripts, each version becomes an `array_literal` of its elements. `simplify` then reads the elements straight from
// the literals, and removes those that nothing else needs.
#include "ir/edit/Results.h"
#include "passes/analysis/ArrayCounts.h"
#include "passes/analysis/Paths.h"
#include "passes/opt/Loops.h"
#include "passes/opt/OptimizerPasses.h"

#include <limits>

namespace talus {
namespace {

constexpr int64_t longestArray = 16;

bool isArrayOfScalars(Type type) {
  return type.isArray() && type.element().isTrivial() && !type.element().isAggregate();
}

std::optional<int64_t> constantLength(const Inst& maker) {
  if (auto literal = maker.match<op::ArrayLiteral>()) return std::ssize(literal->elements);
  const Value* count = requestedCount(maker);
  return count ? integerConstant(count) : std::nullopt;
}

/// A union-find over the arrays of scalars.
class Families {
public:
  explicit Families(const Function& function) {
    for (Value* parameter : function.entry().arguments)
      if (isArrayOfScalars(parameter->type)) add(parameter, {.isSpoiled = true});
    scan(function.entry(), nullptr, 0);
  }

  /// The length of the array if its family qualifies, or else 0.
  size_t length(Value* value) {
    if (!links.lookup(value)) return 0;
    const Family& family = of(value);
    // A literal for each use in a loop would cost more than updates in place.
    bool isCopiedOften = family.isUpdated && family.deepestEscape > family.depth;
    bool gains = family.isRead && family.isRebuilt;
    return gains && !family.isSpoiled && !isCopiedOften && family.lastSubscript < family.length ? family.length : 0;
  }

private:
  struct Family {
    /// 0 until it is known.
    int64_t length = 0;
    int64_t lastSubscript = 0;
    /// The number of loops around the place where it is made, and around the deepest one where it is used as a whole.
    unsigned depth = std::numeric_limits<unsigned>::max();
    unsigned deepestEscape = 0;
    /// Its length is unknown, varies or is too great, or an update's subscript is not a constant.
    bool isSpoiled = false;
    bool isUpdated = false;
    bool isRead = false;
    /// Some version is not a literal already.
    bool isRebuilt = false;
  };

  Value* root(Value* value) {
    while (links[value] != value) value = links[value] = links[links[value]];
    return value;
  }
  Family& of(Value* value) { return families[root(value)]; }

  void add(Value* value, Family family) {
    links[value] = value;
    families[value] = family;
  }

  void join(Value* left, Value* right) {
    if (!isArrayOfScalars(left->type) || root(left) == root(right)) return;
    Family other = of(left);
    links[root(left)] = root(right);
    Family& family = of(right);
    family.isSpoiled |= other.isSpoiled || (family.length != 0 && other.length != 0 && family.length != other.length);
    family.length = std::max(family.length, other.length);
    family.lastSubscript = std::max(family.lastSubscript, other.lastSubscript);
    family.depth = std::min(family.depth, other.depth);
    family.deepestEscape = std::max(family.deepestEscape, other.deepestEscape);
    family.isUpdated |= other.isUpdated;
    family.isRead |= other.isRead;
    family.isRebuilt = true;
  }

  void addResult(const Inst& inst, Value* result, unsigned depth) {
    if (inst.op == Op::Update || !inst.regions.empty()) return add(result, {});
    int64_t length = constantLength(inst).value_or(0);
    add(result, {.length = length, .depth = depth, .isSpoiled = length <= 0 || length > longestArray});
  }

  void scan(const Block& block, const Inst* owner, unsigned depth) {
    for (const Inst* inst : block.insts) {
      for (Value* result : inst->results)
        if (isArrayOfScalars(result->type)) addResult(*inst, result, depth);
      if (isLoop(*inst)) {
        scanLoop(*inst, depth);
      } else if (inst->op == Op::If) {
        for (const Block* arm : Choice(*inst).arms) scan(*arm, inst, depth);
      } else if (inst->op == Op::Yield) {
        ValueSpan yielded = isLoop(*owner) ? Loop(*owner).next : block.outputs();
        for (Value* result : owner->results) join(yielded[result->index], result);
      } else {
        scanUses(*inst, depth);
      }
    }
  }

  void scanLoop(const Inst& inst, unsigned depth) {
    Loop loop(inst);
    for (Value* result : inst.results) {
      if (!isArrayOfScalars(result->type)) continue;
      add(loop.carried[result->index], {});
      join(loop.carried[result->index], result);
      join(loop.initial[result->index], result);
    }
    scan(loop.body, &inst, depth + 1);
  }

  void scanUses(const Inst& inst, unsigned depth) {
    Value* array = inst.op == Op::Extract || inst.op == Op::Update ? Access(inst).base : nullptr;
    int64_t subscript = -1;
    if (array && isArrayOfScalars(array->type)) {
      if (const Value* index = elementSubscript(inst)) subscript = integerConstant(index).value_or(-1);
      if (inst.op == Op::Update) join(inst.result(), array);
      Family& family = of(array);
      family.lastSubscript = std::max(family.lastSubscript, subscript);
      family.isUpdated |= inst.op == Op::Update;
      family.isSpoiled |= inst.op == Op::Update && subscript < 0;
      family.isRead |= inst.op == Op::Extract && subscript >= 0;
    }
    if (subscript >= 0) return;
    for (Value* operand : inst.operands)
      if (isArrayOfScalars(operand->type)) of(operand).deepestEscape = std::max(of(operand).deepestEscape, depth);
  }

  ValueTable<Value*> links;
  ValueTable<Family> families;
};

class Scalarizer {
public:
  explicit Scalarizer(Function& function) : function(function), families(function), rewriter(function) {}

  bool run() {
    rewriter.run([&](Builder& builder, Inst& inst) {
      if (inst.op == Op::Update) rebuildUpdate(builder, inst);
      if (!inst.regions.empty()) splitResults(builder, inst);
      return true;
    });
    if (changed) rewriter.applyReplacements();
    return changed;
  }

private:
  static Value* element(Builder& builder, Value* array, size_t index) {
    if (auto literal = array->match<op::ArrayLiteral>()) return literal->elements[index];
    if (array->definedBy(Op::ArrayAllocate)) return builder.defaultOf(array->type.element());
    return builder.elementAt(array, builder.integer(static_cast<int64_t>(index)));
  }

  void rebuildUpdate(Builder& builder, Inst& inst) {
    size_t length = families.length(inst.result());
    if (length == 0) return;
    Access update(inst);
    auto changedIndex = static_cast<size_t>(*integerConstant(elementSubscript(inst)));
    Values elements;
    for (size_t i = 0; i < length; ++i)
      elements.push_back(i == changedIndex ? update.element : element(builder, update.base, i));
    inst.become(op::ArrayLiteral{elements});
    inst.flags = 0;
    changed = true;
  }

  static Values elementsOf(Builder builder, Value* array, size_t length) {
    Values elements;
    for (size_t i = 0; i < length; ++i) elements.push_back(element(builder, array, i));
    return elements;
  }

  /// Passes the elements through a branch or loop beside their array, which is then left unused.
  void splitResults(Builder& before, Inst& inst) {
    for (Value* result : Values(inst.results)) {
      size_t length = families.length(result);
      if (length == 0) continue;
      Values elements =
          isLoop(inst) ? splitCarried(before, inst, result->index, length) : splitYielded(before, inst, result, length);
      rewriter.replace(result, rewriter.after(before).value(op::ArrayLiteral{elements}, result->type));
      changed = true;
    }
  }

  // These two give the new results.

  Values splitCarried(Builder& before, Inst& inst, size_t position, size_t length) {
    Value* carried = Loop(inst).carried[position];
    Values arguments;
    Values results;
    for (Value* initial : elementsOf(before, Loop(inst).initial[position], length)) {
      Carried added = addCarried(function, inst, initial);
      arguments.push_back(added.argument);
      results.push_back(added.result);
    }
    rewriter.replace(carried, before.atStartOf(inst.body()).value(op::ArrayLiteral{arguments}, carried->type));
    Values next = elementsOf(before.beforeTerminatorOf(inst.body()), Loop(inst).next[position], length);
    for (size_t i = 0; i < length; ++i) setNext(inst, results[i]->index, next[i]);
    return results;
  }

  Values splitYielded(Builder& before, Inst& inst, const Value* result, size_t length) {
    Choice choice(inst);
    Values ifTrue = elementsOf(before.beforeTerminatorOf(*choice.arms[0]), choice.yielded(0, result), length);
    Values ifFalse = elementsOf(before.beforeTerminatorOf(*choice.arms[1]), choice.yielded(1, result), length);
    Values results;
    for (size_t i = 0; i < length; ++i) results.push_back(addYielded(function, inst, ifTrue[i], ifFalse[i]));
    return results;
  }

  Function& function;
  Families families;
  Rewriter rewriter;
  bool changed = false;
};

} // namespace

bool scalarizeArrays(Function& function, EffectAnalysis&) { return Scalarizer(function).run(); }

} // namespace talus

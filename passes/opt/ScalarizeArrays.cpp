// The versions of one array, linked by updates, branches and loops, form a family. In a family that qualifies, each
// version becomes an `array_literal` of its elements. `simplify` then reads the elements straight from the literals,
// and removes those that nothing else needs.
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
  if (maker.op == Op::ArrayLiteral) return std::ssize(maker.operands);
  if (maker.op == Op::ArrayRepeat || maker.op == Op::ArrayAllocate) return integerConstant(maker.operands.back());
  return std::nullopt;
}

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
    /// In loops: where it is made, and where it is used as a whole.
    unsigned depth = std::numeric_limits<unsigned>::max();
    unsigned deepestEscape = 0;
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
        for (size_t arm : {0, 1}) scan(inst->body(arm), inst, depth);
      } else if (inst->op == Op::Yield) {
        ValueSpan yielded = ValueSpan(inst->operands).last(owner->results.size());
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
    bool isAccess = (inst.op == Op::Extract || inst.op == Op::Update) && isArrayOfScalars(inst.operands[0]->type);
    int64_t subscript = isAccess ? integerConstant(inst.operands[1]).value_or(-1) : -1;
    if (isAccess) {
      if (inst.op == Op::Update) join(inst.result(), inst.operands[0]);
      Family& family = of(inst.operands[0]);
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
      if (inst.regions.empty()) {
        if (inst.op == Op::Update) rebuildUpdate(builder, inst);
        return true;
      }
      splitResults(builder, inst);
      return false;
    });
    if (changed) rewriter.applyReplacements();
    return changed;
  }

private:
  static Value* element(Builder& builder, Value* array, size_t index) {
    if (array->definedBy(Op::ArrayLiteral)) return array->def->operands[index];
    if (array->definedBy(Op::ArrayAllocate)) return builder.defaultOf(array->type.element());
    return builder.elementAt(array, builder.integer(static_cast<int64_t>(index)));
  }

  void rebuildUpdate(Builder& builder, Inst& inst) {
    size_t length = families.length(inst.result());
    if (length == 0) return;
    Access update(inst);
    auto changedIndex = static_cast<size_t>(*integerConstant(update.subscripts[0]));
    Values elements;
    for (size_t i = 0; i < length; ++i)
      elements.push_back(i == changedIndex ? update.element : element(builder, update.base, i));
    inst.op = Op::ArrayLiteral;
    inst.operands = std::move(elements);
    inst.attributes = {};
    changed = true;
  }

  static Values elementsOf(Builder builder, Value* array, size_t length) {
    Values elements;
    for (size_t i = 0; i < length; ++i) elements.push_back(element(builder, array, i));
    return elements;
  }

  void splitResults(Builder& builder, Inst& inst) {
    size_t resultCount = inst.results.size();
    Block after;
    for (size_t position = 0; position < resultCount; ++position) {
      Value* result = inst.results[position];
      size_t length = families.length(result);
      if (length == 0) continue;
      if (isLoop(inst)) splitCarried(builder, inst, position, length);
      for (const Region& region : inst.regions)
        splitYield(builder.in(*region.front()), inst.results.size() - position, length);
      Values elements;
      for (size_t i = 0; i < length; ++i) elements.push_back(function.addResult(inst, result->type.element()));
      rewriter.replace(result, builder.in(after).value(Op::ArrayLiteral, std::move(elements), result->type));
      changed = true;
    }
    builder.block->insts.push_back(&inst);
    builder.block->insts.insert(builder.block->insts.end(), after.insts.begin(), after.insts.end());
  }

  void splitCarried(Builder& builder, Inst& inst, size_t position, size_t length) {
    Value* carried = Loop(inst).carried[position];
    append(inst.operands, elementsOf(builder, Loop(inst).initial[position], length));
    Values elements;
    for (size_t i = 0; i < length; ++i) elements.push_back(function.addArgument(inst.body(), carried->type.element()));
    Block prefix;
    rewriter.replace(carried, builder.in(prefix).value(Op::ArrayLiteral, std::move(elements), carried->type));
    prepend(inst.body(), prefix);
  }

  static void splitYield(Builder builder, size_t fromEnd, size_t length) {
    Inst& yield = builder.block->terminator();
    builder.block->insts.pop_back();
    append(yield.operands, elementsOf(builder, yield.operands[yield.operands.size() - fromEnd], length));
    builder.block->insts.push_back(&yield);
  }

  Function& function;
  Families families;
  Rewriter rewriter;
  bool changed = false;
};

} // namespace

bool scalarizeArrays(Function& function, EffectAnalysis&) { return Scalarizer(function).run(); }

} // namespace talus

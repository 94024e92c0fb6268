// Each `if` and loop is first given a result for everything that it assigns. Only those that turn out to be used are
// kept, so that a dead variable never keeps an array alive.
#include "passes/lower/PromoteVariables.h"

#include "ir/Builder.h"
#include "passes/lower/Scopes.h"

#include <utility>

namespace talus {
namespace {

/// A variable's way through one `if` or loop. A null input stands for `default`.
struct Merge {
  Value* result;
  /// In a loop's body; null for an `if`.
  Value* argument;
  /// What the two arms yield, or a loop's initial and next values.
  Value* inputs[2];
};

bool isCell(const Value* value) { return value->type.is(TypeKind::Cell); }
Type contentType(const Value* variable) { return isCell(variable) ? variable->type.element() : variable->type; }
std::optional<bool> knownTruth(const Value* value) { return value ? booleanConstant(value) : false; }

void adopt(Value* value, Values& owner) {
  value->index = static_cast<unsigned>(owner.size());
  owner.push_back(value);
}

class Promoter {
public:
  explicit Promoter(Function& function) : function(function), scopes(function) {}

  void run() {
    for (Inst* inst : scopes.hoisted()) define(inst->result());
    rename(function.entry());
    std::vector<Inst*>& insts = function.entry().insts;
    insts.insert(insts.begin(), scopes.hoisted().begin(), scopes.hoisted().end());
    markInputsOfUsedMerges();
    finish(function.entry());
  }

private:
  struct Facts {
    /// What a variable holds, or what a value stands for, at the instruction that is being renamed.
    Value* current = nullptr;
    unsigned depth = 0;
    bool isUsed = false;
    const Merge* merge = nullptr;
  };

  Value* define(Value* value) {
    facts[value].depth = depth;
    return facts[value].current = value;
  }

  Value* current(Value* variable) { return facts[variable].current; }
  void assign(Value* variable, Value* content) { facts[variable].current = content; }

  void use(Value* value) {
    if (value && !std::exchange(facts[value].isUsed, true) && facts[value].merge) usedMergeValues.push_back(value);
  }

  Value* read(Value* variable, Builder& builder) {
    Value* content = current(variable);
    return content ? content : define(builder.defaultOf(contentType(variable)));
  }

  void rename(Block& block) {
    for (Value* argument : block.arguments) define(argument);
    Builder builder(function, block);
    for (Inst* inst : std::exchange(block.insts, {})) {
      builder.location = inst->location;
      if (inst->op == Op::Variable) {
        assign(inst->result(), nullptr);
      } else if (inst->op == Op::Load) {
        assign(inst->result(), named(read(inst->operands[0], builder), inst->result()));
      } else if (inst->op == Op::Store) {
        assign(inst->operands[0], named(read(inst->operands[1], builder), inst->operands[0]));
      } else if (!scopes.isHoisted(*inst) && !marksNoLoop(*inst)) {
        renameInst(*inst, builder);
      }
    }
  }

  /// A loop that always leaves in its first round is no loop any more, and its marker must not pass to another.
  bool marksNoLoop(const Inst& inst) {
    if (inst.op != Op::Checkpoint) return false;
    Value* slots = current(inst.operands[0]);
    return !slots || facts[slots].depth >= loopDepth;
  }

  static Value* named(Value* value, const Value* variable) {
    if (value->name.empty()) value->name = variable->name;
    return value;
  }

  void renameInst(Inst& inst, Builder& builder) {
    for (Value*& operand : inst.operands) use(operand = read(operand, builder));
    builder.block->insts.push_back(&inst);
    if (inst.op == Op::If) {
      renameIf(inst, builder);
    } else if (!inst.regions.empty()) {
      renameLoop(inst);
    }
    for (Value* result : inst.results) define(result);
  }

  /// Gives what the variables hold at the end of the body, and leaves them as they were.
  Values renameBody(Block& body, const Values& variables) {
    Values contents;
    for (Value* variable : variables) contents.push_back(current(variable));
    ++depth;
    rename(body);
    --depth;
    for (size_t i = 0; i < variables.size(); ++i) std::swap(contents[i], facts[variables[i]].current);
    return contents;
  }

  void renameIf(Inst& inst, Builder& after) {
    const Values& variables = scopes.assignedBy(inst);
    Values ifTrue = renameBody(inst.body(0), variables);
    Values ifFalse = renameBody(inst.body(1), variables);
    for (size_t i = 0; i < variables.size(); ++i)
      assign(variables[i], join(inst, variables[i], ifTrue[i], ifFalse[i], after));
  }

  Value* join(Inst& inst, Value* variable, Value* ifTrue, Value* ifFalse, Builder& after) {
    if (ifTrue == ifFalse) return ifTrue;
    // A value is never used after the arm that does not define it.
    Value* only = ifTrue ? ifTrue : ifFalse;
    if (!isCell(variable) && facts[only].depth <= depth) return only;
    if (contentType(variable).is(TypeKind::Bool)) {
      Value* condition = inst.operands[0];
      if (knownTruth(ifTrue) == true && knownTruth(ifFalse) == false) return condition;
      if (knownTruth(ifTrue) == false && knownTruth(ifFalse) == true) return define(after.unary(Op::Not, condition));
    }
    return addMerge(inst, variable, {.inputs = {ifTrue, ifFalse}});
  }

  void renameLoop(Inst& inst) {
    const Values& variables = scopes.assignedBy(inst);
    Block& body = inst.body();
    Values initial;
    for (Value* variable : variables) {
      initial.push_back(current(variable));
      Value* argument = named(function.addArgument(body, contentType(variable)), variable);
      body.arguments.pop_back();
      facts[argument].depth = depth + 1;
      assign(variable, argument);
    }
    unsigned outerLoopDepth = std::exchange(loopDepth, depth + 1);
    Values next = renameBody(body, variables);
    loopDepth = outerLoopDepth;
    for (size_t i = 0; i < variables.size(); ++i) {
      Merge merge{.argument = current(variables[i]), .inputs = {initial[i], next[i]}};
      assign(variables[i], addMerge(inst, variables[i], merge));
    }
  }

  /// The result stays off the instruction until it is known to be used.
  Value* addMerge(Inst& inst, Value* variable, Merge merge) {
    merge.result = define(named(function.addResult(inst, contentType(variable)), variable));
    inst.results.pop_back();
    const Merge* stored = &mergeStorage.emplace_back(merge);
    merges[&inst].push_back(stored);
    facts[merge.result].merge = stored;
    if (merge.argument) {
      facts[merge.argument].merge = stored;
      if (facts[merge.argument].isUsed) usedMergeValues.push_back(merge.argument);
    }
    return merge.result;
  }

  /// A `while` runs at least once, so its result alone does not need the initial value.
  bool needsFirstInput(const Merge& merge) {
    return merge.result->def->op != Op::While || facts[merge.argument].isUsed;
  }

  void markInputsOfUsedMerges() {
    while (!usedMergeValues.empty()) {
      const Merge& merge = *facts[usedMergeValues.back()].merge;
      usedMergeValues.pop_back();
      if (needsFirstInput(merge)) use(merge.inputs[0]);
      use(merge.inputs[1]);
    }
  }

  void finish(Block& block) {
    for (Inst* inst : std::exchange(block.insts, {})) {
      if (isLiteral(*inst) && !facts[inst->result()].isUsed) continue;
      for (const Region& region : inst->regions) finish(*region.front());
      if (auto found = inst->regions.empty() ? merges.end() : merges.find(inst); found != merges.end())
        for (const Merge* merge : found->second) attach(*merge, *inst, block);
      bool isEmptyIf =
          inst->op == Op::If && inst->results.empty() && inst->body(0).insts.size() + inst->body(1).insts.size() == 2;
      if (!isEmptyIf) block.insts.push_back(inst);
    }
  }

  void attach(const Merge& merge, Inst& inst, Block& before) {
    if (!facts[merge.result].isUsed && !(merge.argument && facts[merge.argument].isUsed)) return;
    Type type = merge.result->type;
    adopt(merge.result, inst.results);
    if (inst.op == Op::If) {
      for (size_t arm : {0, 1}) addYield(inst.body(arm), merge.inputs[arm], type);
      return;
    }
    Value* initial = needsFirstInput(merge) ? merge.inputs[0] : nullptr;
    inst.operands.push_back(initial ? initial : Builder(function, before, inst.location).defaultOf(type));
    adopt(merge.argument, inst.body().arguments);
    addYield(inst.body(), merge.inputs[1], type);
  }

  void addYield(Block& block, Value* value, Type type) {
    Inst* yield = block.insts.back();
    block.insts.pop_back();
    yield->operands.push_back(value ? value : Builder(function, block, yield->location).defaultOf(type));
    block.insts.push_back(yield);
  }

  Function& function;
  Scopes scopes;
  ValueTable<Facts> facts;
  unsigned depth = 0;
  /// The depth of the innermost loop's body, or 0.
  unsigned loopDepth = 0;
  std::deque<Merge> mergeStorage;
  std::unordered_map<const Inst*, std::vector<const Merge*>> merges;
  /// Results and arguments of merges whose inputs are yet to be marked as used.
  Values usedMergeValues;
};

} // namespace

void promoteVariables(Function& function) { Promoter(function).run(); }

} // namespace talus

// Replaces variables by values. What an `if` or a loop assigns becomes one of its results.
//
//   store %v, %a                       %b = if %c : Double {
//   if %c {                              yield %x
//     store %v, %x             =>      } else {
//   } else { … }                         yield %a
//   %b = load %v                       }
//
// `rename` walks forward, and tracks what each variable holds. It plans a `Merge` for each variable that an `if` or
// a loop assigns. `finish` then adds only the merges that are used, so that a dead variable keeps no array alive.
#include "passes/lower/PromoteVariables.h"

#include "ir/edit/Results.h"
#include "ir/edit/Rewriter.h"
#include "passes/lower/Scopes.h"

#include <utility>

namespace talus {
namespace {

/// The planned result of one `if` or loop for one variable. A null input stands for `default`.
struct Merge {
  Value* result;
  /// In a loop's body; null for an `if`.
  Value* argument;
  /// What the two arms yield, or a loop's initial and next values.
  Value* inputs[2];
};

bool isCell(const Value* value) { return value->type.is(TypeKind::Cell); }
Type contentType(const Value* variable) { return isCell(variable) ? variable->type.element() : variable->type; }
bool onlyYields(const Block& block) { return block.insts.size() == 1; }
std::optional<bool> knownTruth(const Value* value) { return value ? booleanConstant(value) : false; }

class Promoter {
public:
  explicit Promoter(Function& function) : function(function), scopes(function) {}

  void run() {
    for (Inst* inst : scopes.hoisted()) define(inst->result());
    rename(function.entry());
    Builder(function, function.entry()).atStartOf(function.entry()).insert(scopes.hoisted());
    markInputsOfUsedMerges();
    Rewriter(function).run([&](Builder& before, Inst& inst) { return finish(inst, before); });
  }

private:
  struct Facts {
    /// What a variable holds, or what a value stands for, at the instruction that is being renamed.
    Value* current = nullptr;
    /// How many regions are around its definition.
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
      } else if (auto load = inst->match<op::Load>()) {
        assign(inst->result(), named(read(load->cell, builder), inst->result()));
      } else if (auto store = inst->match<op::Store>()) {
        assign(store->cell, named(read(store->value, builder), store->cell));
      } else if (!scopes.isHoisted(*inst) && !marksNoLoop(*inst)) {
        renameInst(*inst, builder);
      }
    }
  }

  /// Whether it is a `checkpoint` whose loop is gone, because that loop never repeated. The slots are then not defined
  /// outside the innermost loop. Such a marker is dropped, or it would mark a loop further out.
  bool marksNoLoop(const Inst& inst) {
    if (inst.op != Op::Checkpoint) return false;
    Value* slots = current(inst.as<op::Checkpoint>().slots);
    return !slots || facts[slots].depth >= loopDepth;
  }

  static Value* named(Value* value, const Value* variable) {
    if (value->name.empty()) value->name = variable->name;
    return value;
  }

  void renameInst(Inst& inst, Builder& builder) {
    for (Value*& operand : inst.operands) use(operand = read(operand, builder));
    builder.insert(inst);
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

  /// What a variable holds after the `if`, given what it holds at the end of each arm.
  Value* join(Inst& inst, Value* variable, Value* ifTrue, Value* ifFalse, Builder& after) {
    if (ifTrue == ifFalse) return ifTrue;
    // A value, unlike a variable, is used only if the arm that defines it has run. So if it stands for something from
    // outside the `if`, it needs no merge.
    Value* only = ifTrue ? ifTrue : ifFalse;
    if (!isCell(variable) && facts[only].depth <= depth) return only;
    if (contentType(variable).is(TypeKind::Bool)) {
      Value* condition = inst.as<op::If>().condition;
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

  /// Later code can use the result at once, but only `attach` lists it among the instruction's.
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

  /// Gives whether the instruction stays.
  bool finish(Inst& inst, Builder& before) {
    if (isLiteral(inst)) return facts[inst.result()].isUsed;
    if (auto found = inst.regions.empty() ? merges.end() : merges.find(&inst); found != merges.end())
      attach(found->second, inst, before);
    bool isEmptyIf = inst.op == Op::If && inst.results.empty() && onlyYields(inst.body(0)) && onlyYields(inst.body(1));
    return !isEmptyIf;
  }

  /// Adds the merges that are used. Their values are already in use, so `addCarried`, which makes new ones, cannot.
  void attach(const std::vector<const Merge*>& planned, Inst& inst, Builder& before) {
    Values results = inst.results;
    Values arguments = inst.body().arguments;
    for (const Merge* merge : planned) {
      if (!facts[merge->result].isUsed && !(merge->argument && facts[merge->argument].isUsed)) continue;
      Type type = merge->result->type;
      results.push_back(merge->result);
      if (inst.op == Op::If) {
        for (size_t arm : {0, 1}) alsoYield(inst.body(arm), merge->inputs[arm], type);
        continue;
      }
      Value* initial = needsFirstInput(*merge) ? merge->inputs[0] : nullptr;
      inst.operands.push_back(initial ? initial : before.defaultOf(type));
      arguments.push_back(merge->argument);
      alsoYield(inst.body(), merge->inputs[1], type);
    }
    setResults(inst, std::move(results));
    setArguments(inst.body(), std::move(arguments));
  }

  void alsoYield(Block& block, Value* value, Type type) {
    Builder atEnd = Builder(function, block, block.terminator().location).beforeTerminatorOf(block);
    block.outputs().push_back(value ? value : atEnd.defaultOf(type));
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

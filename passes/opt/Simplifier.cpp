#include "passes/opt/Simplifier.h"

#include "ir/Cloner.h"
#include "ir/Scalars.h"
#include "passes/Passes.h"
#include "passes/opt/FunctionPasses.h"
#include "passes/opt/Rewriting.h"

#include <algorithm>
#include <utility>

namespace talus {
namespace {

constexpr unsigned mostRounds = 8;

} // namespace

Simplifier::Scope::Scope(Simplifier& owner)
    : owner(owner), numberingMark(owner.numbering.mark()), factsMark(owner.facts.mark()),
      assumptionMark(owner.assumed.size()) {}

Simplifier::Scope::~Scope() {
  owner.numbering.forgetSince(numberingMark);
  owner.facts.forgetSince(factsMark);
  for (; owner.assumed.size() > assumptionMark; owner.assumed.pop_back())
    owner.assumptions[owner.assumed.back()] = nullptr;
}

bool Simplifier::run() {
  counts.forgetOrigins();
  uses = countUses(function);
  Block& entry = function.entry();
  visitBlock(entry);
  placeCounts(entry);
  entry.insts.insert(entry.insts.begin(), constants.begin(), constants.end());
  return changed;
}

void Simplifier::visitBlock(Block& block) {
  Block* outer = std::exchange(current, &block);
  unsigned outerStart = std::exchange(blockStart, position);
  for (Value* argument : block.arguments) positions[argument] = ++position;
  std::vector<Inst*> insts = std::exchange(block.insts, {});
  block.insts.reserve(insts.size());
  for (Inst* inst : insts) visit(*inst);
  current = outer;
  blockStart = outerStart;
}

Values Simplifier::splice(Block& block) {
  changed = true;
  for (size_t i = 0; i + 1 < block.insts.size(); ++i) visit(*block.insts[i]);
  Values yielded = block.terminator().operands;
  for (Value*& value : yielded) value = resolved(value);
  return yielded;
}

void Simplifier::visit(Inst& inst) {
  const Inst* outer = std::exchange(visited, &inst);
  for (Value*& operand : inst.operands) operand = resolved(operand);
  if (inst.op == Op::If) {
    visitIf(inst);
  } else if (inst.op == Op::For || inst.op == Op::While) {
    visitLoop(inst);
  } else if (inst.op == Op::Check) {
    visitCheck(inst);
  } else if (inst.op == Op::CheckIndex) {
    visitIndexCheck(inst);
  } else if (isCall(inst.op)) {
    visitCall(inst);
  } else if (Value* folded = fold(inst)) {
    replace(inst.result(), folded);
  } else {
    keepOrMerge(inst);
  }
  visited = outer;
}

void Simplifier::keep(Inst& inst) {
  current->insts.push_back(&inst);
  for (Value* result : inst.results) positions[result] = ++position;
  facts.noteResult(inst);
  counts.noteResults(inst);
}

void Simplifier::keepOrMerge(Inst& inst) {
  Inst* earlier = canMerge(inst) ? numbering.findOrAdd(inst) : nullptr;
  if (!earlier) return keep(inst);
  // The repetition that the flag promised may be this very instruction.
  if (!inst.has(Repeated)) earlier->attributes.flags &= ~Repeated;
  replace(inst.results, earlier->results);
  changed = true;
}

bool Simplifier::canMerge(const Inst& inst) {
  if (effectOf(inst.op) == Effect::Terminator || inst.op == Op::WithRule) return false;
  Effects does = effects.ofItself(inst);
  if (does.writes || does.reads) return false;
  // An owned value with two consumers would have to be copied.
  bool borrows = inst.op == Op::Extract || inst.op == Op::GlobalGet;
  return borrows || std::ranges::all_of(inst.results, [](const Value* result) { return result->type.isTrivial(); });
}

Value* Simplifier::resolved(Value* value) const {
  if (Value* replacement = replacements.lookup(value)) value = replacement;
  while (Value* assumption = assumptions.lookup(value)) value = assumption;
  return value;
}

void Simplifier::replace(Value* value, Value* replacement) {
  if (value == replacement) return;
  replacements[value] = replacement;
  uses[replacement] += 2;
  if (replacement->name.empty() && positions.lookup(replacement) != 0) replacement->name = value->name;
  changed = true;
}

void Simplifier::replace(ValueSpan values, ValueSpan replacementValues) {
  for (size_t i = 0; i < values.size(); ++i) replace(values[i], replacementValues[i]);
}

/// The function that a call's result always refers to, if the callee's body shows one.
static Function* alwaysReturned(const Value& result) {
  const Inst* call = result.definedBy(Op::Apply);
  const Function* source = call ? Call(*call).direct() : nullptr;
  if (!source || source->blocks.size() != 1 || source->entry().insts.empty()) return nullptr;
  const Inst& exit = source->entry().terminator();
  const Inst* reference = exit.op == Op::Return ? exit.operands[result.index]->definedBy(Op::FunctionRef) : nullptr;
  return reference && reference->attributes.types.empty() ? reference->attributes.function : nullptr;
}

void Simplifier::visitCall(Inst& inst) {
  Value*& callee = inst.operands[0];
  if (Function* returned = alwaysReturned(*callee)) {
    callee = make(Op::FunctionRef, {}, callee->type, {.function = returned});
    changed = true;
  }
  if (callee->definedBy(Op::DifferentiableFunction)) {
    callee = callee->def->operands[0];
    changed = true;
  }
  if (const Inst* closure = callee->definedBy(Op::Closure)) {
    auto afterArguments = inst.operands.begin() + 1 + std::ssize(callee->type.parameters());
    callee = closure->operands[0];
    inst.operands.insert(afterArguments, closure->operands.begin() + 1, closure->operands.end());
    changed = true;
  }
  Function* target = Call(inst).direct();
  if (inst.op != Op::Apply || !target || target == &function || !shouldInline(*target, loopDepth))
    return keepOrMerge(inst);
  Builder builder(function, *function.createBlock(), inst.location);
  builder.yield(inlineBody(builder, *target, inst.operandsFrom(1)));
  replace(inst.results, splice(*builder.block));
}

Value* Simplifier::make(Op op, Values operands, Type type, Attributes attributes) {
  attributes.flags |= visited->attributes.flags & (InForwardMode | InReverseMode);
  Inst* inst = function.createInst(op, std::move(operands), {type}, std::move(attributes));
  inst->location = visited->location;
  visit(*inst);
  return resolved(inst->result());
}

Value* Simplifier::pooled(Inst& constant) {
  if (!isScalar(constant.result()->type)) return nullptr;
  constant.op = Op::Constant;
  constant.location = {};
  constant.attributes.flags = 0;
  if (Inst* earlier = constantPool.findOrAdd(constant)) {
    // One variable's name would mislead at the other uses.
    if (earlier->result()->name != constant.result()->name) earlier->result()->name = {};
    return earlier->result();
  }
  constants.push_back(&constant);
  return constant.result();
}

Value* Simplifier::constant(Type type, Attributes attributes) {
  return pooled(*function.createInst(Op::Constant, {}, {type}, std::move(attributes)));
}

Value* Simplifier::real(Type type, double number) {
  return constant(type, {.real = type.is(TypeKind::Float) ? static_cast<float>(number) : number});
}

bool simplifyAndInline(Function& function, EffectAnalysis& effects, InlinePolicy shouldInline) {
  if (function.isDeclaration()) return false;
  // Summarized now, since a sweep takes the body apart.
  effects.of(function);
  // First, because folding loses the `repeated` flags that let dead code go.
  bool changed = removeDeadCode(function, effects);
  for (unsigned round = 0; round < mostRounds; ++round) {
    bool swept = Simplifier(function, effects, shouldInline).run();
    removeDeadCode(function, effects);
    if (!swept) break;
    changed = true;
  }
  return changed;
}

bool simplifyFunction(Function& function, EffectAnalysis& effects) {
  return simplifyAndInline(function, effects, [](Function&, unsigned) { return false; });
}

bool simplifyFunction(Function& function) {
  EffectAnalysis effects;
  return simplifyFunction(function, effects);
}

bool simplify(Module& module, PassContext&) {
  EffectAnalysis effects;
  bool changed = false;
  for (Function* function : structuredFunctions(module)) changed |= simplifyFunction(*function, effects);
  return changed;
}

} // namespace talus

// `simplify`: folds constants and identities, merges equal instructions, and drops the checks that cannot fail.
//
//   for %i in 0 ..< %n {
//     check_index %i, %n                  for %i in 0 ..< %n {
//     %a = multiply %x, 1.0                 %s = math [sin] %x
//     %s = math [sin] %a            =>      %y = add %s, %s
//     %t = math [sin] %x
//     %y = add %s, %t
//
// This file holds the sweep, which also inlines the calls that its policy chooses. The folds are in Fold*.cpp.
#include "passes/opt/Simplifier.h"

#include "ir/Cloner.h"
#include "ir/DerivedNames.h"
#include "ir/Scalars.h"
#include "ir/edit/Uses.h"
#include "passes/Passes.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"

#include <algorithm>
#include <utility>

namespace talus {
namespace {

constexpr unsigned mostRounds = 8;

/// The function that a call's result always refers to, if the callee's body shows one.
Function* alwaysReturned(const Value& result) {
  auto call = result.match<op::Apply>();
  const Function* source = call ? directFunction(call->callee) : nullptr;
  if (!source || source->blocks.size() != 1 || source->entry().insts.empty()) return nullptr;
  auto exit = source->entry().terminator().match<op::Return>();
  auto reference = exit ? exit->values[result.index]->match<op::FunctionRef>() : std::nullopt;
  return reference && reference->genericArguments.empty() ? reference->function : nullptr;
}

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
  Builder(function, entry).atStartOf(entry).insert(constants);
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
  Values yielded = block.outputs();
  for (Value*& value : yielded) value = resolved(value);
  return yielded;
}

void Simplifier::visit(Inst& inst) {
  const Inst* outer = std::exchange(visited, &inst);
  for (Value*& operand : inst.operands) operand = resolved(operand);
  if (inst.op == Op::If) {
    visitIf(inst);
  } else if (isLoop(inst)) {
    visitLoop(inst);
  } else if (inst.is<op::AnyCheck>()) {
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
  // `earlier` may be `repeated` because this very instruction stops where it would. Merged, it must do so itself.
  if (!inst.has(Repeated)) earlier->setFlag(Repeated, false);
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
  // It gains uses that were not counted, so it must never pass for a value that is used once.
  constexpr unsigned moreThanOnce = 2;
  uses[replacement] += moreThanOnce;
  bool isBetterName = replacement->name.empty() ||
                      (isDerivedName(replacement->name) && !value->name.empty() && !isDerivedName(value->name));
  if (isBetterName && positions.lookup(replacement) != 0) replacement->name = value->name;
  changed = true;
}

void Simplifier::replace(ValueSpan values, ValueSpan replacementValues) {
  for (size_t i = 0; i < values.size(); ++i) replace(values[i], replacementValues[i]);
}

void Simplifier::visitCall(Inst& inst) {
  Call call(inst);
  Value* callee = call.callee;
  ValueSpan captures;
  if (Function* returned = alwaysReturned(*callee)) callee = make(op::FunctionRef{returned}, callee->type);
  if (Value* original = bundleMember(callee, DerivativeKind::Original)) callee = original;
  if (auto closure = callee->match<op::Closure>()) {
    callee = closure->code;
    captures = closure->captures;
  }
  if (callee != call.callee) {
    inst.become(withCallee(inst, callee, joined(call.arguments, captures)));
    changed = true;
  }
  Function* target = directFunction(callee);
  if (inst.op != Op::Apply || !target || target == &function || !shouldInline(*target, loopDepth))
    return keepOrMerge(inst);
  Builder builder(function, *function.createBlock(), inst.location);
  builder.yield(inlineBody(builder, *target, inst.as<op::Apply>().arguments));
  replace(inst.results, splice(*builder.block));
}

Value* Simplifier::make(Operation operation, Type type) {
  operation.flags |= visited->flags & modeFlags;
  Inst* inst = function.createInst(std::move(operation), {type});
  inst->location = visited->location;
  visit(*inst);
  return resolved(inst->result());
}

Value* Simplifier::pooled(Inst& constant) {
  Type type = constant.result()->type;
  if (!isScalar(type)) return nullptr;
  if (constant.op == Op::Default) constant.become(op::Constant{Literal().as(type)});
  constant.location = {};
  constant.flags = 0;
  if (Inst* earlier = constantPool.findOrAdd(constant)) {
    // One variable's name would mislead at the other uses.
    if (earlier->result()->name != constant.result()->name) earlier->result()->name = {};
    return earlier->result();
  }
  constants.push_back(&constant);
  return constant.result();
}

Value* Simplifier::constant(Type type, Literal literal) {
  return pooled(*function.createInst(op::Constant{literal.as(type)}, {type}));
}

bool simplifyAndInline(Function& function, EffectAnalysis& effects, InlinePolicy shouldInline) {
  if (function.isDeclaration()) return false;
  // Makes the function's summary while its body is whole. A recursive call may ask for it halfway through a sweep.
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

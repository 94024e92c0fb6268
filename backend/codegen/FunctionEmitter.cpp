#include "backend/codegen/FunctionEmitter.h"

#include "backend/codegen/Arithmetic.h"
#include "backend/codegen/DebugInfo.h"
#include "ir/Views.h"
#include "runtime/Abi.h"
#include "support/Diagnostics.h"

namespace talus::codegen {
namespace {

using runtime::ThreadHeader;

/// A phi for each part, with its first incoming value.
Parts startPhis(CodeBuilder& code, PartsRef parts, llvm::BasicBlock* from) {
  Parts phis;
  for (llvm::Value* part : parts) {
    llvm::PHINode* phi = code.CreatePHI(part->getType(), 2);
    phi->addIncoming(part, from);
    phis.push_back(phi);
  }
  return phis;
}

void addIncoming(PartsRef phis, PartsRef parts, llvm::BasicBlock* from) {
  for (auto [phi, part] : llvm::zip_equal(phis, parts)) llvm::cast<llvm::PHINode>(phi)->addIncoming(part, from);
}

/// Unrolling a loop that calls the allocator or a function gains nothing, and costs much time to compile.
bool callsOut(const Block& body) {
  constexpr Op calls[] = {Op::Apply, Op::ParallelMap, Op::MatrixProduct, Op::Copy, Op::Destroy, Op::TapeAllocate};
  bool found = false;
  walk(body, [&](const Inst& inst) { found |= llvm::is_contained(calls, inst.op); });
  return found;
}

bool canMakeNan(const Inst& inst) {
  if (inst.op == Op::Apply) return Call(inst).direct() && Call(inst).direct()->convention == Convention::C;
  constexpr Op arithmetic[] = {Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::Scale, Op::Math};
  return inst.op == Op::MatrixProduct ||
         (llvm::is_contained(arithmetic, inst.op) && scalarOf(inst.result()->type).isFloat());
}

bool callsMathLibrary(const Block& body) {
  return llvm::any_of(body.insts,
                      [](const Inst* inst) { return inst->op == Op::Math && hasVectorRoutine(inst->math()); });
}

/// Calls gain nothing by it, and a short loop would fall to the scalar remainder.
void forbidInterleaving(llvm::BranchInst& latch) {
  llvm::LLVMContext& context = latch.getContext();
  auto* one = llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), 1));
  auto* hint = llvm::MDNode::get(context, {llvm::MDString::get(context, "llvm.loop.interleave.count"), one});
  llvm::MDNode* identity = llvm::MDNode::getDistinct(context, {nullptr, hint});
  identity->replaceOperandWith(0, identity);
  latch.setMetadata(llvm::LLVMContext::MD_loop, identity);
}

} // namespace

FunctionEmitter::FunctionEmitter(Unit& unit, const Function& source, DebugInfo* debugInfo)
    : unit(unit), source(source), debugInfo(debugInfo), code(unit, *unit.codeOf(source)), values(source.valueCount()) {}

void FunctionEmitter::emit() {
  if (debugInfo) debugInfo->beginFunction(source, code);
  const Values& parameters = source.entry().arguments;
  std::vector<TypedParts> arguments = code.split(code.arguments(), typesOf(parameters));
  for (const Value* parameter : parameters) {
    values[parameter->id] = arguments[parameter->index].parts;
    if (debugInfo) debugInfo->assign(*parameter, partsOf(parameter), code, parameter->index + 1);
  }
  code.returnParts(emitBlock(source.entry()));
}

const Parts& FunctionEmitter::partsOf(const Value* value) {
  Parts& parts = values[value->id];
  // Made only on demand, since the address of a foreign function is that of an adapter.
  if (parts.empty() && value->definedBy(Op::FunctionRef)) parts = {code.addressOf(*value->def->attributes.function)};
  if (parts.empty() && !value->type.isAggregate())
    internalError("a value of " + source.name + " is used before it is made");
  return parts;
}

Parts FunctionEmitter::partsOf(ValueSpan list) {
  Parts parts;
  for (const Value* value : list) parts.append(partsOf(value));
  return parts;
}

std::vector<TypedParts> FunctionEmitter::typed(ValueSpan list) {
  std::vector<TypedParts> result;
  for (const Value* value : list) result.push_back({value->type, partsOf(value)});
  return result;
}

void FunctionEmitter::define(const Value* value, Parts parts) {
  if (debugInfo) debugInfo->assign(*value, parts, code);
  values[value->id] = std::move(parts);
}

void FunctionEmitter::define(ValueSpan list, PartsRef parts) {
  for (const Value* value : list) {
    size_t count = unit.layouts.of(value->type).slots.size();
    define(value, Parts(parts.take_front(count)));
    parts = parts.drop_front(count);
  }
}

void FunctionEmitter::locate(Location location) {
  code.setSite(location);
  if (debugInfo) debugInfo->setLocation(location, code);
}

Parts FunctionEmitter::emitBlock(const Block& block) {
  for (const Inst* inst : block.insts) {
    locate(inst->location);
    if (unit.options.trapNan && canMakeNan(*inst))
      emitCheckingNan(*inst);
    else
      emitInst(*inst);
  }
  return partsOf(block.terminator().operands);
}

void FunctionEmitter::emitCheckingNan(const Inst& inst) {
  llvm::Value* hadNan = holdsNan(code, typed(inst.operandsFrom(inst.op == Op::Apply ? 1 : 0)));
  emitInst(inst);
  trapNewNan(code, inst, hadNan, holdsNan(code, typed(inst.results)));
}

void FunctionEmitter::emitInst(const Inst& inst) {
  const Value* first = inst.operands.empty() ? nullptr : inst.operands[0];
  switch (inst.op) {
  case Op::Constant: return define(inst.result(), constant(inst));
  case Op::Default: return define(inst.result(), code.defaultOf(inst.result()->type));
#define SCALAR_OP(Name, Spelling, Effect) case Op::Name:
#include "ir/Ops.def"
  case Op::LaneSplat:
  case Op::LaneIndices:
  case Op::LaneGet:
  case Op::LaneAny:
  case Op::LaneMean: return define(inst.result(), {emitArithmetic(code, inst, partsOf(inst.operands))});
  case Op::Select: return emitSelect(inst);
  case Op::Aggregate: return define(inst.result(), partsOf(inst.operands));
  case Op::Extract:
  case Op::Update:
  case Op::Take: return emitAccess(inst);
  case Op::ArrayLiteral: return emitArrayLiteral(inst);
  case Op::ArrayRepeat: return emitArrayRepeat(inst);
  case Op::ArrayAllocate: return emitArrayAllocate(inst);
  case Op::ArrayCount: return define(inst.result(), {partsOf(first)[Count]});
  case Op::ArrayAppend: return emitArrayAppend(inst);
  case Op::ArrayDropLast: return emitArrayDropLast(inst);
  case Op::MatrixProduct: return emitMatrixProduct(inst);
  case Op::Check: return emitCheck(inst);
  case Op::CheckIndex: return emitCheckIndex(inst);
  case Op::GlobalGet: return emitGlobalGet(inst);
  case Op::GlobalSet: return emitGlobalSet(inst);
  case Op::Closure:
    return define(inst.result(), code.makeClosure(inst.result()->type, calleeOf(first), typed(inst.operandsFrom(1))));
  case Op::Apply: return emitApply(inst);
  case Op::ParallelMap: return emitParallelMap(inst);
  case Op::WitnessFunction: return emitWitnessFunction(inst);
  case Op::DifferentiableFunction: {
    Parts bundle = partsOf(inst.operands);
    bundle.resize(unit.layouts.of(inst.result()->type).slots.size(), llvm::ConstantPointerNull::get(unit.pointerType));
    return define(inst.result(), bundle);
  }
  case Op::DifferentiableFunctionExtract:
    return define(inst.results, PartsRef(partsOf(first)).drop_front(inst.attributes.integer * ClosurePartCount));
  case Op::Mute: {
    llvm::Value* count = code.loadFromThread(offsetof(ThreadHeader, muteCount), unit.wordType);
    return code.storeInThread(offsetof(ThreadHeader, muteCount),
                              code.CreateAdd(count, code.word(inst.attributes.integer)));
  }
  case Op::TapeAllocate: return emitTapeAllocate(inst);
  case Op::TapeStore:
  case Op::TapeLoad: return emitTapeAccess(inst);
  case Op::TapeMark:
    return define(inst.result(), {code.loadFromThread(offsetof(ThreadHeader, tapeCursor), unit.pointerType)});
  case Op::TapeRelease: code.callRoutine(Routine::TapeRelease, {scalar(first), code.thread}); return;
  case Op::Copy: return define(inst.result(), code.copy(first->type, partsOf(first)));
  case Op::Destroy: return code.destroy(first->type, partsOf(first));
  case Op::If: return emitIf(inst);
  case Op::For:
  case Op::While: return emitLoop(inst);
  case Op::FunctionRef:
  case Op::Yield:
  case Op::Return: return;
  case Op::Variable:
  case Op::Load:
  case Op::Store:
  case Op::RequirementRef:
  case Op::LaneMap:
  case Op::Derived:
  case Op::IsConstant:
  case Op::Jvp:
  case Op::Vjp:
  case Op::CanDifferentiate:
  case Op::WithoutDerivative:
  case Op::WithRule:
  case Op::Checkpoint:
  case Op::Branch:
  case Op::CondBranch:
  case Op::Unreachable: break;
  }
  internalError(format("'{}' in {} reached code generation", spelling(inst.op), source.name));
}

Parts FunctionEmitter::constant(const Inst& inst) {
  Type type = inst.result()->type;
  const Attributes& attributes = inst.attributes;
  if (type.is(TypeKind::String))
    return {unit.text(attributes.text), code.getInt64(attributes.text.size()), code.word(0)};
  llvm::Type* registerType = unit.layouts.registerType(type);
  if (scalarOf(type).isFloat()) return {llvm::ConstantFP::get(registerType, attributes.real)};
  return {llvm::ConstantInt::get(registerType, attributes.integer, scalarOf(type).is(TypeKind::Int))};
}

void FunctionEmitter::emitSelect(const Inst& inst) {
  if (!inst.result()->type.isTrivial()) internalError("a 'select' of owned values reached code generation");
  Parts chosen;
  for (auto [ifTrue, ifFalse] : llvm::zip_equal(partsOf(inst.operands[1]), partsOf(inst.operands[2])))
    chosen.push_back(code.CreateSelect(scalar(inst.operands[0]), ifTrue, ifFalse));
  define(inst.result(), chosen);
}

void FunctionEmitter::emitCheck(const Inst& inst) {
  code.check(scalar(inst.operands[0]), inst.attributes.text, typed(inst.operandsFrom(1)));
}

void FunctionEmitter::emitCheckIndex(const Inst& inst) {
  llvm::Value* index = scalar(inst.operands[0]);
  llvm::Value* count = scalar(inst.operands[1]);
  llvm::Value* bound = inst.operands[1]->definedBy(Op::ArrayCount) ? count : code.notNegative(count);
  code.stopUnless(code.CreateICmpULT(index, bound),
                  [&] { code.callRoutine(Routine::StopIndex, {code.site(), index, count}); });
}

void FunctionEmitter::emitIf(const Inst& inst) {
  llvm::BasicBlock* arms[] = {code.createBlock("then"), code.createBlock("else")};
  llvm::BasicBlock* after = code.createBlock("endif");
  code.CreateCondBr(scalar(inst.operands[0]), arms[0], arms[1]);
  Parts yielded[2];
  for (size_t arm : {0, 1}) {
    code.enter(arms[arm]);
    yielded[arm] = emitBlock(inst.body(arm));
    arms[arm] = code.GetInsertBlock();
    code.CreateBr(after);
  }
  code.enter(after);
  locate(inst.location);
  Parts results = startPhis(code, yielded[0], arms[0]);
  addIncoming(results, yielded[1], arms[1]);
  define(inst.results, results);
}

void FunctionEmitter::emitLoop(const Inst& inst) {
  Loop loop(inst);
  bool isReversed = inst.has(Reversed);
  llvm::BasicBlock* body = code.createBlock("loop");
  llvm::BasicBlock* after = code.createBlock("endloop");
  beginScopes(inst);
  llvm::BasicBlock* before = code.GetInsertBlock();
  Parts initial = partsOf(loop.initial);
  if (loop.isCounted)
    code.CreateCondBr(code.CreateICmpSLT(scalar(loop.begin), scalar(loop.end)), body, after);
  else
    code.CreateBr(body);

  code.enter(body);
  Parts carried = startPhis(code, initial, before);
  Parts counter;
  if (loop.isCounted) {
    counter = startPhis(code, scalar(isReversed ? loop.end : loop.begin), before);
    define(loop.index, {isReversed ? code.CreateNSWSub(counter[0], code.word(1)) : counter[0]});
  }
  define(loop.carried, carried);
  emitBlock(loop.body);
  loops.pop_back();

  locate(inst.location);
  llvm::BasicBlock* latch = code.GetInsertBlock();
  Parts next = partsOf(loop.next);
  addIncoming(carried, next, latch);
  if (loop.isCounted) {
    llvm::Value* stepped = isReversed ? scalar(loop.index) : code.CreateNSWAdd(counter[0], code.word(1));
    addIncoming(counter, stepped, latch);
    llvm::Value* again =
        isReversed ? code.CreateICmpSGT(stepped, scalar(loop.begin)) : code.CreateICmpSLT(stepped, scalar(loop.end));
    llvm::BranchInst* branch = code.CreateCondBr(again, body, after);
    if (callsMathLibrary(loop.body)) forbidInterleaving(*branch);
  } else {
    code.CreateCondBr(scalar(loop.again), body, after);
  }
  if (unit.options.optimize && callsOut(loop.body)) code.forbidUnrolling(*latch);
  code.enter(after);
  Parts results = startPhis(code, next, latch);
  if (loop.isCounted) addIncoming(results, initial, before);
  define(inst.results, results);
}

CodeBuilder::Callee FunctionEmitter::calleeOf(const Value* value) {
  if (const Inst* reference = value->definedBy(Op::FunctionRef))
    return {{reference->attributes.function->type()}, reference->attributes.function};
  return {{value->type, partsOf(value)}};
}

void FunctionEmitter::emitApply(const Inst& inst) {
  std::vector<TypedParts> arguments = typed(Call(inst).arguments);
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i].isOwned = consumesOperand(inst, i + 1);
  CodeBuilder::Callee callee = calleeOf(Call(inst).callee);
  std::vector<TypedParts> results = code.split(code.call(callee, arguments), typesOf(inst.results));
  for (const Value* result : inst.results) {
    auto parameter = callee.known ? unit.inPlaceResults.parameterOf(*callee.known, result->index) : std::nullopt;
    define(result,
           parameter && arguments[*parameter].isOwned ? arguments[*parameter].parts : results[result->index].parts);
  }
}

void FunctionEmitter::emitParallelMap(const Inst& inst) {
  std::vector<Parts> arrays =
      code.parallelMap(calleeOf(inst.operands[0]), scalar(inst.operands[1]), typed(inst.operandsFrom(2)));
  for (const Value* result : inst.results) define(result, arrays[result->index]);
}

void FunctionEmitter::emitWitnessFunction(const Inst& inst) {
  const Attributes& key = inst.attributes;
  Witness witness{.original = key.function->name,
                  .home = std::string(key.text),
                  .parameters = key.indices,
                  .order = static_cast<unsigned>(key.real)};
  llvm::Value* entry = code.CreateConstInBoundsGEP1_64(unit.pointerType, unit.tableOf(witness),
                                                       inst.derivativeKind() == DerivativeKind::Jvp ? 0 : 1);
  define(inst.result(), {code.CreateLoad(unit.pointerType, entry)});
}

} // namespace talus::codegen

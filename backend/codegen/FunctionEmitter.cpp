#include "backend/codegen/FunctionEmitter.h"

#include "backend/codegen/Arithmetic.h"
#include "backend/codegen/DebugInfo.h"
#include "backend/codegen/NanTraps.h"
#include "runtime/Abi.h"
#include "support/Diagnostics.h"

#include <llvm/IR/MDBuilder.h>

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

} // namespace

FunctionEmitter::FunctionEmitter(Unit& unit, const Function& source, DebugInfo* debugInfo)
    : unit(unit), source(source), debugInfo(debugInfo), code(unit, *unit.codeOf(source)), values(source.valueCount()) {}

void FunctionEmitter::emit() {
  if (debugInfo) debugInfo->beginFunction(source, code);
  const Values& parameters = source.entry().arguments;
  std::vector<TypedParts> arguments =
      code.split(code.takeArguments(unit.signatureOf(source.type())), typesOf(parameters));
  for (const Value* parameter : parameters) {
    values[parameter->id] = arguments[parameter->index].parts;
    if (debugInfo) debugInfo->assign(*parameter, partsOf(parameter), code, parameter->index + 1);
  }
  code.returnParts(emitBlock(source.entry()));
}

const Parts& FunctionEmitter::partsOf(const Value* value) {
  Parts& parts = values[value->id];
  // A `function_ref` is emitted only if it is used as a value, since a foreign function then needs an adapter.
  if (parts.empty() && directFunction(value)) parts = {code.addressOf(*directFunction(value))};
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
  laneRuns.merge(findLaneRuns(block));
  for (const Inst* inst : block.insts) {
    locate(inst->location);
    if (unit.options.trapNan && canMakeNan(*inst))
      emitCheckingNan(*inst);
    else
      emitInst(*inst);
  }
  return partsOf(block.outputs());
}

void FunctionEmitter::emitCheckingNan(const Inst& inst) {
  ValueSpan inputs = inst.op == Op::Apply ? Call(inst).arguments : inst.operands;
  llvm::Value* hadNan = holdsNan(code, typed(inputs));
  emitInst(inst);
  trapNewNan(code, inst, hadNan, holdsNan(code, typed(inst.results)));
}

void FunctionEmitter::emitInst(const Inst& inst) {
  switch (inst.op) {
  case Op::Constant: return define(inst.result(), constant(inst.as<op::Constant>().value, inst.result()->type));
  case Op::Default: return define(inst.result(), code.defaultOf(inst.result()->type));
  case SCALAR_OPS:
  case LANE_OPS: return define(inst.result(), {emitArithmetic(code, inst, partsOf(inst.operands))});
  case Op::Select: return emitSelect(inst);

  case Op::Aggregate: return define(inst.result(), partsOf(inst.as<op::Aggregate>().fields));
  case Op::Extract:
  case Op::Update:
  case Op::Take: return emitAccess(inst);
  case Op::ArrayLiteral: return emitArrayLiteral(inst);
  case Op::ArrayRepeat: return emitArrayRepeat(inst);
  case Op::ArrayAllocate: return emitArrayAllocate(inst);
  case Op::ArrayCount: return define(inst.result(), {partsOf(inst.as<op::ArrayCount>().array)[Count]});
  case Op::ArrayAppend: return emitArrayAppend(inst);
  case Op::ArrayDropLast: return emitArrayDropLast(inst);
  case Op::MatrixProduct: return emitMatrixProduct(inst);

  case Op::LaneExtract:
  case Op::LaneCount: return emitLaneRead(inst);
  case Op::LaneUpdate:
  case Op::LaneAdd: return emitLaneWrite(inst);
  case Op::LaneTapeAllocate: return emitLaneTapeAllocate(inst);
  case Op::LaneTapeStore:
  case Op::LaneTapeLoad: return emitLaneTapeAccess(inst);

  case Op::Check:
  case Op::StaticCheck: return emitCheck(inst.as<op::AnyCheck>());
  case Op::CheckIndex: return emitCheckIndex(inst.as<op::CheckIndex>());
  case Op::GlobalGet: return emitGlobalGet(inst);
  case Op::GlobalSet: return emitGlobalSet(inst.as<op::GlobalSet>());

  case Op::Closure: return emitClosure(inst);
  case Op::Apply: return emitApply(inst);
  case Op::ParallelMap: return emitParallelMap(inst);
  case Op::WitnessFunction: return emitWitnessFunction(inst);
  case Op::DifferentiableFunction: return define(inst.result(), partsOf(inst.operands));
  case Op::DifferentiableFunctionExtract: {
    auto [bundle, member] = inst.as<op::DifferentiableFunctionExtract>();
    return define(inst.results, PartsRef(partsOf(bundle)).drop_front(static_cast<size_t>(member) * ClosurePartCount));
  }
  case Op::BeginMute: return addToMuteCount(1);
  case Op::EndMute: return addToMuteCount(-1);

  case Op::TapeAllocate: return emitTapeAllocate(inst);
  case Op::TapeStore:
  case Op::TapeLoad: return emitTapeAccess(inst);
  case Op::TapeMark:
    return define(inst.result(), {code.loadFromThread(offsetof(ThreadHeader, tapeCursor), unit.pointerType)});
  case Op::TapeRelease:
    code.callRoutine(Routine::TapeRelease, {scalar(inst.as<op::TapeRelease>().mark), code.thread});
    return;
  case Op::TapeOpen: return define(inst.result(), {code.callRoutine(Routine::TapeOpen, {code.thread, code.site()})});
  case Op::TapeKeep: {
    auto [opening, root, maker] = inst.as<op::TapeKeep>();
    return define(inst.result(),
                  {code.callRoutine(Routine::TapeKeep, {scalar(opening), scalar(root), scalar(maker), code.thread})});
  }
  case Op::TapeMaker: {
    // An empty tape is null. Its maker is read from a zero on the stack, which saves a branch.
    llvm::Value* tape = scalar(inst.as<op::TapeMaker>().operand);
    llvm::Value* zero = code.stackRoom(sizeof(int64_t));
    code.CreateStore(code.word(0), zero);
    llvm::Value* field = code.CreateSelect(
        code.CreateIsNull(tape), zero, code.CreatePtrAdd(tape, code.word(offsetof(runtime::KeptTapeHeader, maker))));
    return define(inst.result(), {code.CreateLoad(unit.wordType, field)});
  }
  case Op::TapeRoot: {
    llvm::Value* field =
        code.offsetBy(scalar(inst.as<op::TapeRoot>().operand), offsetof(runtime::KeptTapeHeader, root));
    return define(inst.result(), {code.CreateLoad(unit.pointerType, field)});
  }

  case Op::Copy: return define(inst.result(), code.copy(inst.result()->type, partsOf(inst.as<op::Copy>().operand)));
  case Op::Destroy: {
    const Value* value = inst.as<op::Destroy>().value;
    return code.destroy(value->type, partsOf(value));
  }

  case Op::If: return emitIf(inst);
  case Op::For:
  case Op::While: return emitLoop(inst);
  // `partsOf` emits a `function_ref` where it is used, and `emitBlock` gives what a terminator passes on.
  case Op::FunctionRef:
  case Op::Yield:
  case Op::Return: return;

  case LOWERED_OPS: break;
  }
  internalError(format("'{}' in {} reached code generation", spelling(inst.op), source.name));
}

Parts FunctionEmitter::constant(Literal literal, Type type) {
  if (type.is(TypeKind::String)) return {unit.text(literal.text()), code.getInt64(literal.text().size()), code.word(0)};
  llvm::Type* registerType = unit.layouts.registerType(type);
  if (scalarOf(type).isFloat()) return {llvm::ConstantFP::get(registerType, literal.real())};
  return {llvm::ConstantInt::get(registerType, literal.integer(), scalarOf(type).is(TypeKind::Int))};
}

void FunctionEmitter::emitSelect(const Inst& inst) {
  if (!inst.result()->type.isTrivial()) internalError("a 'select' of owned values reached code generation");
  auto select = inst.as<op::Select>();
  Parts chosen;
  for (auto [ifTrue, ifFalse] : llvm::zip_equal(partsOf(select.ifTrue), partsOf(select.ifFalse)))
    chosen.push_back(code.CreateSelect(scalar(select.condition), ifTrue, ifFalse));
  define(inst.result(), chosen);
}

void FunctionEmitter::addToMuteCount(int64_t change) {
  llvm::Value* count = code.loadFromThread(offsetof(ThreadHeader, muteCount), unit.wordType);
  code.storeInThread(offsetof(ThreadHeader, muteCount), code.CreateAdd(count, code.word(change)));
}

void FunctionEmitter::emitCheck(op::AnyCheck check) {
  code.check(scalar(check.condition), check.message, typed(check.details));
}

void FunctionEmitter::emitCheckIndex(op::CheckIndex check) {
  llvm::Value* index = scalar(check.index);
  llvm::Value* count = scalar(check.count);
  // One unsigned comparison tests both ends, if the bound is not negative.
  llvm::Value* bound = check.count->definedBy(Op::ArrayCount) ? count : code.notNegative(count);
  code.stopUnless(code.CreateICmpULT(index, bound),
                  [&] { code.callRoutine(Routine::StopIndex, {code.site(), index, count}); });
}

void FunctionEmitter::emitIf(const Inst& inst) {
  llvm::BasicBlock* arms[] = {code.createBlock("then"), code.createBlock("else")};
  llvm::BasicBlock* after = code.createBlock("endif");
  code.CreateCondBr(scalar(inst.as<op::If>().condition), arms[0], arms[1],
                    inst.has(Rare) ? llvm::MDBuilder(unit.context).createUnlikelyBranchWeights() : nullptr);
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

/// The test is at the bottom, and a `for` has one more before it starts:
///
///   if (begin < end) do { body } while (++counter < end)
///
/// In a reversed loop the counter starts at `end`, and is one above the index.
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
    code.CreateCondBr(again, body, after);
  } else {
    code.CreateCondBr(scalar(loop.again), body, after);
  }
  // With more vectors in each iteration, all of a short loop would be left to the scalar code for the remainder.
  if (loop.isCounted) {
    bool sums = llvm::any_of(loop.carried, [](const Value* value) { return value->type.isFloat(); });
    code.setLoopHint(*latch, "llvm.loop.interleave.count", code.getInt32(sums ? 2 : 1));
  }
  if (unit.options.optimize && callsOut(loop.body)) code.setLoopHint(*latch, "llvm.loop.unroll.disable");
  if (inst.has(Final)) code.setLoopHint(*latch, "llvm.loop.disable_nonforced");
  code.enter(after);
  Parts results = startPhis(code, next, latch);
  if (loop.isCounted) addIncoming(results, initial, before);
  define(inst.results, results);
}

CodeBuilder::Callee FunctionEmitter::calleeOf(const Value* value) {
  if (const Function* known = directFunction(value)) return {{known->type()}, known};
  return {{value->type, partsOf(value)}};
}

void FunctionEmitter::emitClosure(const Inst& inst) {
  auto closure = inst.as<op::Closure>();
  define(inst.result(), code.makeClosure(inst.result()->type, calleeOf(closure.code), typed(closure.captures)));
}

void FunctionEmitter::emitApply(const Inst& inst) {
  auto apply = inst.as<op::Apply>();
  std::vector<TypedParts> arguments = typed(apply.arguments);
  for (auto [argument, parameter] : llvm::zip_equal(arguments, apply.callee->type.parameters()))
    argument.isOwned = parameter.owned;
  CodeBuilder::Callee callee = calleeOf(apply.callee);
  std::vector<TypedParts> results = code.split(code.call(callee, arguments), typesOf(inst.results));
  // An array that comes back changed in place keeps the parts that went in: see `InPlaceResults`.
  for (const Value* result : inst.results) {
    auto parameter = callee.known ? unit.facts.inPlaceResults.parameterOf(*callee.known, result->index) : std::nullopt;
    define(result,
           parameter && arguments[*parameter].isOwned ? arguments[*parameter].parts : results[result->index].parts);
  }
}

void FunctionEmitter::emitParallelMap(const Inst& inst) {
  auto map = inst.as<op::ParallelMap>();
  std::vector<Parts> arrays = code.parallelMap(calleeOf(map.callee), scalar(map.count), typed(map.arguments));
  for (const Value* result : inst.results) define(result, arrays[result->index]);
}

void FunctionEmitter::emitWitnessFunction(const Inst& inst) {
  auto key = inst.as<op::WitnessFunction>();
  Witness witness{
      .original = key.original->name, .home = std::string(key.home), .parameters = key.wrt, .order = key.order};
  int slot = static_cast<int>(key.mode) - static_cast<int>(DerivativeKind::Jvp);
  llvm::Value* entry = code.CreateConstInBoundsGEP1_64(unit.pointerType, unit.tableOf(witness), slot);
  define(inst.result(), {code.CreateLoad(unit.pointerType, entry)});
}

} // namespace talus::codegen

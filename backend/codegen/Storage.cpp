// The instructions that read and write arrays, globals and the tape.
#include "backend/codegen/FunctionEmitter.h"

#include "ir/GlobalNames.h"
#include "ir/Views.h"
#include "runtime/Abi.h"
#include "runtime/linalg/Product.h"
#include "support/Format.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace talus::codegen {
namespace {

using runtime::ThreadHeader;

constexpr int64_t firstCapacity = 4;
constexpr uint64_t arenaAlignment = 8;
/// Each access lists the scopes of the loops around it, so these bound the size of that list.
constexpr size_t mostScopesInLoop = 48;
constexpr size_t deepestScopedLoop = 8;

} // namespace

void FunctionEmitter::beginScopes(const Inst& loop) {
  LoopScopes& own = loops.emplace_back();
  if (!unit.options.optimize || loops.size() > deepestScopedLoop) return;
  own.families = ArrayFamilies(loop);
  llvm::MDBuilder metadata(unit.context);
  llvm::MDNode* domain = metadata.createAnonymousAliasScopeDomain();
  while (own.scopes.size() < std::min(own.families.writtenCount(), mostScopesInLoop)) {
    own.scopes.push_back(metadata.createAnonymousAliasScope(domain));
    code.CreateNoAliasScopeDeclaration(llvm::MDNode::get(unit.context, own.scopes.back()));
  }
}

Aliasing FunctionEmitter::aliasingOf(const Value* array) {
  std::vector<llvm::Metadata*> own;
  std::vector<llvm::Metadata*> others;
  for (LoopScopes& loop : loops) {
    size_t family = loop.families.writtenIndexOf(array);
    for (size_t i = 0; i < loop.scopes.size(); ++i) (i == family ? own : others).push_back(loop.scopes[i]);
  }
  return {.scopes = own.empty() ? nullptr : llvm::MDNode::get(unit.context, own),
          .otherScopes = others.empty() ? nullptr : llvm::MDNode::get(unit.context, others)};
}

FunctionEmitter::Place FunctionEmitter::placeOf(const Inst& inst) {
  Access access(inst);
  Place place{access.base->type};
  auto subscript = access.subscripts.begin();
  for (int step : access.path) {
    if (step == indexStep) {
      llvm::Value* data = place.address ? code.load(place.type, place.address, aliasingOf(access.base))[Data]
                                        : partsOf(access.base)[place.firstPart + Data];
      place.type = place.type.element();
      place.address = code.elementAddress(place.type, data, scalar(*subscript++));
      continue;
    }
    const Layout::Field& field = unit.layouts.of(place.type).fields[step];
    place.type = place.type.fields()[step];
    place.firstPart += field.firstSlot;
    if (place.address) place.address = code.offsetBy(place.address, field.offset);
  }
  return place;
}

void FunctionEmitter::emitAccess(const Inst& inst) {
  Access access(inst);
  Place place = placeOf(inst);
  Aliasing aliasing = aliasingOf(access.base);
  Parts base = partsOf(access.base);
  auto read = [&] {
    if (place.address) return code.load(place.type, place.address, aliasing);
    return Parts(PartsRef(base).slice(place.firstPart, unit.layouts.of(place.type).slots.size()));
  };
  if (inst.op != Op::Update)
    define(access.element, read());
  else if (!place.type.isTrivial() && !inst.has(Initializes))
    code.destroy(place.type, read());
  if (inst.op == Op::Extract) return;

  Parts replacement = inst.op == Op::Take ? code.defaultOf(place.type) : partsOf(access.element);
  if (place.address)
    code.store(place.type, replacement, place.address, aliasing);
  else
    llvm::copy(replacement, base.begin() + place.firstPart);
  define(inst.result(), base);
}

void FunctionEmitter::emitArrayLiteral(const Inst& inst) {
  Type element = inst.result()->type.element();
  llvm::Value* count = code.getInt64(inst.operands.size());
  llvm::Value* data = code.allocate(element, count);
  define(inst.result(), {data, count, count});
  constexpr size_t tableFrom = 16;
  auto isNumber = [&](const Value* operand) {
    return (element.isFloat() || element.is(TypeKind::Int)) && llvm::isa<llvm::Constant>(scalar(operand));
  };
  if (inst.operands.size() >= tableFrom && llvm::all_of(inst.operands, isNumber)) {
    llvm::Align alignment(unit.layouts.of(element).alignment);
    llvm::Constant* table = unit.table(partsOf(inst.operands));
    code.CreateMemCpy(data, alignment, table, alignment, inst.operands.size() * unit.layouts.of(element).size);
    return;
  }
  for (size_t i = 0; i < inst.operands.size(); ++i)
    code.store(element, partsOf(inst.operands[i]), code.elementAddress(element, data, code.getInt64(i)));
}

void FunctionEmitter::clear(Type element, llvm::Value* data, llvm::Value* count) {
  const Layout& layout = unit.layouts.of(element);
  code.CreateMemSet(data, code.getInt8(0), code.CreateNUWMul(count, code.getInt64(layout.size)),
                    llvm::Align(layout.alignment));
}

void FunctionEmitter::emitArrayRepeat(const Inst& inst) {
  Type element = inst.result()->type.element();
  const Parts& repeated = partsOf(inst.operands[0]);
  llvm::Value* count = scalar(inst.operands[1]);
  llvm::Value* data = code.allocate(element, count);
  if (repeated == code.defaultOf(element)) {
    clear(element, data, count);
  } else {
    code.forEach(code.word(0), count, [&](llvm::Value* index) {
      Parts copied = code.copy(element, repeated);
      code.store(element, copied, code.elementAddress(element, data, index));
    });
  }
  define(inst.result(), {data, count, count});
}

void FunctionEmitter::emitArrayAllocate(const Inst& inst) {
  Type element = inst.result()->type.element();
  llvm::Value* count = scalar(inst.operands[0]);
  llvm::Value* data = code.allocate(element, count);
  if (!element.isTrivial()) clear(element, data, count);
  define(inst.result(), {data, count, count});
}

void FunctionEmitter::emitArrayAppend(const Inst& inst) {
  Type element = inst.result()->type.element();
  const Parts& array = partsOf(inst.operands[0]);
  llvm::Value* count = array[Count];
  Parts room = code.unlessRarely(code.CreateICmpEQ(count, array[Capacity]), {array[Data], array[Capacity]}, [&] {
    llvm::Value* capacity =
        code.CreateBinaryIntrinsic(llvm::Intrinsic::umax, code.CreateShl(count, 1), code.word(firstCapacity));
    llvm::Value* size = code.getInt64(unit.layouts.of(element).size);
    return Parts{code.callRoutine(Routine::Reallocate, {array[Data], count, capacity, size, code.thread, code.site()}),
                 capacity};
  });
  code.store(element, partsOf(inst.operands[1]), code.elementAddress(element, room[0], count),
             aliasingOf(inst.operands[0]));
  define(inst.result(), {room[0], code.CreateAdd(count, code.word(1), "", true, true), room[1]});
}

void FunctionEmitter::emitArrayDropLast(const Inst& inst) {
  Type element = inst.result()->type.element();
  Parts array = partsOf(inst.operands[0]);
  array[Count] = code.CreateNSWSub(array[Count], code.word(1));
  if (!element.isTrivial()) code.destroyAt(element, code.elementAddress(element, array[Data], array[Count]));
  define(inst.result(), array);
}

void FunctionEmitter::emitMatrixProduct(const Inst& inst) {
  MatrixProduct product(inst);
  auto option = [&](Flag flag, runtime::ProductOption bit) { return inst.has(flag) ? static_cast<unsigned>(bit) : 0U; };
  Parts arguments = {partsOf(product.sum)[Data],
                     partsOf(product.left)[Data],
                     partsOf(product.right)[Data],
                     scalar(product.rows),
                     scalar(product.columns),
                     scalar(product.inner),
                     code.word(laneCountOf(product.left->type.element())),
                     code.word(laneCountOf(product.right->type.element())),
                     code.word(option(TransposeLeft, runtime::ProductOption::TransposeLeft) |
                               option(TransposeRight, runtime::ProductOption::TransposeRight) |
                               option(Initializes, runtime::ProductOption::Overwrite))};
  std::vector<llvm::Type*> types;
  for (llvm::Value* argument : arguments) types.push_back(argument->getType());
  bool isSingle = scalarOf(product.sum->type.element()).is(TypeKind::Float);
  llvm::FunctionCallee routine =
      unit.output.getOrInsertFunction(isSingle ? "talus_matrix_product_f32" : "talus_matrix_product_f64",
                                      llvm::FunctionType::get(unit.voidType, types, false));
  code.storeInThread(offsetof(ThreadHeader, site), code.site());
  llvm::CallInst* call = code.CreateCall(routine, arguments);
  call->setDoesNotThrow();
  for (unsigned matrix : {0, 1, 2}) {
    call->addParamAttr(matrix, llvm::Attribute::NoCapture);
    call->addParamAttr(matrix, llvm::Attribute::NoFree);
  }
  define(inst.result(), partsOf(product.sum));
}

void FunctionEmitter::emitGlobalGet(const Inst& inst) {
  Type type = inst.result()->type;
  llvm::Value* storage = unit.storageOf(inst.attributes.text, type);
  Aliasing aliasing{unit.layouts.aliasTag("global")};
  llvm::Value* isSet = code.load(Type::boolean(), code.offsetBy(storage, unit.layouts.of(type).size), aliasing)[0];
  code.check(isSet, format("'{}' is read before it is set", sourceNameOfGlobal(inst.attributes.text)));
  define(inst.result(), code.load(type, storage, aliasing));
}

void FunctionEmitter::emitGlobalSet(const Inst& inst) {
  Type type = inst.operands[0]->type;
  llvm::Value* storage = unit.storageOf(inst.attributes.text, type);
  Aliasing aliasing{unit.layouts.aliasTag("global")};
  code.store(type, partsOf(inst.operands[0]), storage, aliasing);
  code.store(Type::boolean(), code.getTrue(), code.offsetBy(storage, unit.layouts.of(type).size), aliasing);
  if (!type.isTrivial()) code.callRoutine(Routine::RegisterGlobal, {storage, code.destroyerOf(type)});
}

void FunctionEmitter::emitTapeAllocate(const Inst& inst) {
  uint64_t recordSize = std::max<uint64_t>(1, unit.layouts.of(Type::tuple(inst.attributes.types)).size);
  llvm::Value* size = code.getInt64(recordSize);
  llvm::Value* count = code.notNegative(scalar(inst.operands[0]));
  llvm::Value* cursor = code.loadFromThread(offsetof(ThreadHeader, tapeCursor), unit.pointerType);
  llvm::Value* limit = code.loadFromThread(offsetof(ThreadHeader, tapeLimit), unit.pointerType);
  llvm::Value* room = code.CreatePtrDiff(code.getInt8Ty(), limit, cursor);
  llvm::Value* bytes = code.CreateMul(count, size);
  if (recordSize % arenaAlignment != 0)
    bytes = code.CreateAnd(code.CreateAdd(bytes, code.getInt64(arenaAlignment - 1)), code.getInt64(-arenaAlignment));
  llvm::Value* isFull = code.CreateICmpUGT(count, code.CreateUDiv(room, size));
  Parts taken = code.unlessRarely(isFull, {cursor}, [&] {
    return Parts{code.callRoutine(Routine::TapeGrow, {count, size, code.thread, code.site()})};
  });
  code.storeInThread(offsetof(ThreadHeader, tapeCursor), code.CreatePtrAdd(taken[0], bytes));
  define(inst.result(), taken);
}

void FunctionEmitter::emitTapeAccess(const Inst& inst) {
  TapeAccess access(inst);
  Type record = Type::tuple(typesOf(access.record));
  llvm::Value* address = code.elementAddress(record, scalar(access.tape), scalar(access.index));
  Aliasing aliasing{unit.layouts.aliasTag(format("tape {}", inst.attributes.integer))};
  if (inst.op == Op::TapeLoad) return define(access.record, code.load(record, address, aliasing));
  code.store(record, partsOf(access.record), address, aliasing);

  Values owners = toValues(access.record);
  std::erase_if(owners, [](const Value* field) { return field->type.isTrivial(); });
  if (owners.empty()) return;
  Type adopted = Type::tuple(typesOf(owners));
  llvm::Value* size = code.getInt64(unit.layouts.of(adopted).size);
  code.store(adopted, partsOf(owners),
             code.callRoutine(Routine::TapeAdopt, {size, code.destroyerOf(adopted), code.thread, code.site()}));
}

} // namespace talus::codegen

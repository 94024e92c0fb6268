// The instructions that read and write arrays, globals and the tape.
#include "backend/codegen/FunctionEmitter.h"

#include "backend/codegen/SmallProduct.h"
#include "ir/CFunctions.h"
#include "ir/GlobalNames.h"
#include "runtime/Abi.h"
#include "runtime/linalg/Product.h"
#include "support/Format.h"

#include <llvm/IR/MDBuilder.h>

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
  own.index = Loop(loop).index;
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

FunctionEmitter::Place FunctionEmitter::placeOf(const Value* base, op::Path path, PartsRef subscripts) {
  Place place{base->type};
  const auto* subscript = subscripts.begin();
  for (int step : path) {
    if (step == indexStep) {
      llvm::Value* data = place.address ? code.load(place.type, place.address, aliasingOf(base))[Data]
                                        : partsOf(base)[place.firstPart + Data];
      place.type = place.type.element();
      place.address = code.elementAddress(place.type, data, *subscript++);
      continue;
    }
    // Its one field has the same parts, but not the width of an `Int` in memory.
    if (isInt32(place.type)) break;
    const Layout::Field& field = unit.layouts.of(place.type).fields[step];
    place.type = place.type.fields()[step];
    place.firstPart += field.firstSlot;
    if (place.address) place.address = code.offsetBy(place.address, field.offset);
  }
  return place;
}

void FunctionEmitter::emitAccess(const Inst& inst) {
  Access access(inst);
  Place place = placeOf(access.base, access.path, partsOf(access.subscripts));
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
  ValueSpan elements = inst.as<op::ArrayLiteral>().elements;
  Type element = inst.result()->type.element();
  llvm::Value* count = code.getInt64(elements.size());
  llvm::Value* data = code.allocate(element, count);
  define(inst.result(), {data, count, count});
  // A long list of numbers is copied from a table, which compiles much faster than a store for each.
  constexpr size_t tableFrom = 16;
  auto isNumber = [&](const Value* operand) {
    return (element.isFloat() || element.is(TypeKind::Int)) && llvm::isa<llvm::Constant>(scalar(operand));
  };
  if (elements.size() >= tableFrom && llvm::all_of(elements, isNumber)) {
    llvm::Align alignment(unit.layouts.of(element).alignment);
    llvm::Constant* table = unit.table(partsOf(elements));
    code.CreateMemCpy(data, alignment, table, alignment, elements.size() * unit.layouts.of(element).size);
    return;
  }
  for (size_t i = 0; i < elements.size(); ++i)
    code.store(element, partsOf(elements[i]), code.elementAddress(element, data, code.getInt64(i)));
}

void FunctionEmitter::clear(Type element, llvm::Value* data, llvm::Value* count) {
  const Layout& layout = unit.layouts.of(element);
  code.CreateMemSet(data, code.getInt8(0), code.CreateNUWMul(count, code.getInt64(layout.size)),
                    llvm::Align(layout.alignment));
}

void FunctionEmitter::emitArrayRepeat(const Inst& inst) {
  Type element = inst.result()->type.element();
  auto repeat = inst.as<op::ArrayRepeat>();
  const Parts& repeated = partsOf(repeat.element);
  llvm::Value* count = scalar(repeat.count);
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
  llvm::Value* count = scalar(inst.as<op::ArrayAllocate>().count);
  llvm::Value* data = code.allocate(element, count);
  if (!element.isTrivial()) clear(element, data, count);
  define(inst.result(), {data, count, count});
}

void FunctionEmitter::emitArrayAppend(const Inst& inst) {
  Type element = inst.result()->type.element();
  auto append = inst.as<op::ArrayAppend>();
  const Parts& array = partsOf(append.array);
  llvm::Value* count = array[Count];
  Parts room = code.unlessRarely(code.CreateICmpEQ(count, array[Capacity]), {array[Data], array[Capacity]}, [&] {
    llvm::Value* capacity =
        code.CreateBinaryIntrinsic(llvm::Intrinsic::umax, code.CreateShl(count, 1), code.word(firstCapacity));
    llvm::Value* size = code.getInt64(unit.layouts.of(element).size);
    return Parts{code.callRoutine(Routine::Reallocate, {array[Data], count, capacity, size, code.thread, code.site()}),
                 capacity};
  });
  llvm::Value* data = room.front();
  llvm::Value* capacity = room.back();
  code.store(element, partsOf(append.element), code.elementAddress(element, data, count), aliasingOf(append.array));
  define(inst.result(), {data, code.CreateAdd(count, code.word(1), "", /*HasNUW=*/true, /*HasNSW=*/true), capacity});
}

void FunctionEmitter::emitArrayDropLast(const Inst& inst) {
  Type element = inst.result()->type.element();
  Parts array = partsOf(inst.as<op::ArrayDropLast>().array);
  array[Count] = code.CreateNSWSub(array[Count], code.word(1));
  if (!element.isTrivial()) code.destroyAt(element, code.elementAddress(element, array[Data], array[Count]));
  define(inst.result(), array);
}

void FunctionEmitter::emitMatrixProduct(const Inst& inst) {
  auto product = inst.as<op::MatrixProduct>();
  define(inst.result(), partsOf(product.sum));
  llvm::Value* rows = scalar(product.rows);
  llvm::Value* columns = scalar(product.columns);
  llvm::Value* inner = scalar(product.inner);
  auto view = [&](const Value* array, llvm::Value* height, llvm::Value* width, bool isTransposed) {
    llvm::Value* one = code.word(1);
    return MatrixView{partsOf(array)[Data], isTransposed ? one : width, isTransposed ? height : one, aliasingOf(array)};
  };
  Type element = product.sum->type.element();
  if (unit.options.optimize && element.isFloat() &&
      emitSmallProduct(code, {element, view(product.sum, rows, columns, false),
                              view(product.left, rows, inner, inst.has(TransposeLeft)),
                              view(product.right, inner, columns, inst.has(TransposeRight)), rows, columns, inner,
                              inst.has(Initializes)}))
    return;
  auto option = [&](Flag flag, runtime::ProductOption bit) { return inst.has(flag) ? static_cast<unsigned>(bit) : 0U; };
  Parts arguments = {partsOf(product.sum)[Data],
                     partsOf(product.left)[Data],
                     partsOf(product.right)[Data],
                     rows,
                     columns,
                     inner,
                     code.word(laneCountOf(product.left->type.element())),
                     code.word(laneCountOf(product.right->type.element())),
                     code.word(option(TransposeLeft, runtime::ProductOption::TransposeLeft) |
                               option(TransposeRight, runtime::ProductOption::TransposeRight) |
                               option(Initializes, runtime::ProductOption::Overwrite))};
  bool isSingle = scalarOf(element).is(TypeKind::Float);
  code.storeInThread(offsetof(ThreadHeader, site), code.site());
  code.callRoutine(isSingle ? Routine::MatrixProductF32 : Routine::MatrixProductF64, arguments);
}

void FunctionEmitter::emitGlobalGet(const Inst& inst) {
  Type type = inst.result()->type;
  std::string_view global = inst.as<op::GlobalGet>().global;
  llvm::Value* storage = unit.storageOf(global, type);
  Aliasing aliasing{unit.layouts.aliasTag("global")};
  llvm::Value* isSet = code.load(Type::boolean(), code.offsetBy(storage, unit.layouts.of(type).size), aliasing)[0];
  code.check(isSet, format("'{}' is read before it is set", sourceNameOfGlobal(global)));
  define(inst.result(), code.load(type, storage, aliasing));
}

void FunctionEmitter::emitGlobalSet(op::GlobalSet set) {
  Type type = set.value->type;
  llvm::Value* storage = unit.storageOf(set.global, type);
  Aliasing aliasing{unit.layouts.aliasTag("global")};
  code.store(type, partsOf(set.value), storage, aliasing);
  code.store(Type::boolean(), code.getTrue(), code.offsetBy(storage, unit.layouts.of(type).size), aliasing);
  if (!type.isTrivial()) code.callRoutine(Routine::RegisterGlobal, {storage, code.destroyerOf(type)});
}

void FunctionEmitter::emitTapeAllocate(const Inst& inst) {
  auto allocation = inst.as<op::TapeAllocate>();
  define(inst.result(), {allocateRecords(Type::tuple(allocation.fields), code.notNegative(scalar(allocation.count)))});
}

/// Moves the cursor on in the arena's newest chunk, and calls the runtime only if that has too little room.
llvm::Value* FunctionEmitter::allocateRecords(Type record, llvm::Value* count) {
  uint64_t recordSize = std::max<uint64_t>(1, unit.layouts.of(record).size);
  llvm::Value* size = code.getInt64(recordSize);
  llvm::Value* cursor = code.loadFromThread(offsetof(ThreadHeader, tapeCursor), unit.pointerType);
  llvm::Value* limit = code.loadFromThread(offsetof(ThreadHeader, tapeLimit), unit.pointerType);
  llvm::Value* room = code.CreatePtrDiff(code.getInt8Ty(), limit, cursor);
  llvm::Value* bytes = code.CreateMul(count, size);
  if (recordSize % arenaAlignment != 0)
    bytes = code.CreateAnd(code.CreateAdd(bytes, code.getInt64(arenaAlignment - 1)), code.getInt64(-arenaAlignment));
  // Compares counts and not bytes, since `bytes` may have overflowed.
  llvm::Value* isFull = code.CreateICmpUGT(count, code.CreateUDiv(room, size));
  Parts taken = code.unlessRarely(isFull, {cursor}, [&] {
    return Parts{code.callRoutine(Routine::TapeGrow, {count, size, code.thread, code.site()})};
  });
  code.storeInThread(offsetof(ThreadHeader, tapeCursor), code.CreatePtrAdd(taken[0], bytes));
  return taken[0];
}

Aliasing FunctionEmitter::aliasingOfTape(int64_t layout) {
  return {unit.layouts.aliasTag(format("tape {}", unit.numberOfTape(layout)))};
}

void FunctionEmitter::emitTapeAccess(const Inst& inst) {
  TapeAccess access(inst);
  Type record = Type::tuple(typesOf(access.record));
  llvm::Value* address = code.elementAddress(record, scalar(access.tape), scalar(access.index));
  Aliasing aliasing = aliasingOfTape(access.layout);
  if (inst.op == Op::TapeLoad) return define(access.record, code.load(record, address, aliasing));
  code.store(record, partsOf(access.record), address, aliasing);

  // The arena gets a second copy of the bits of the fields that own memory, and destroys those on release.
  Values owners = toValues(access.record);
  std::erase_if(owners, [](const Value* field) { return field->type.isTrivial(); });
  if (owners.empty()) return;
  Type adopted = Type::tuple(typesOf(owners));
  llvm::Value* size = code.getInt64(unit.layouts.of(adopted).size);
  code.store(adopted, partsOf(owners),
             code.callRoutine(Routine::TapeAdopt, {size, code.destroyerOf(adopted), code.thread, code.site()}));
}

} // namespace talus::codegen

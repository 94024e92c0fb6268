// The instructions with which each lane reaches a place of its own, in an array or on the tape.
#include "backend/codegen/FunctionEmitter.h"
#include "backend/codegen/LanePlaces.h"
#include "ir/CFunctions.h"
#include "passes/analysis/LaneForms.h"

namespace talus::codegen {
namespace {

LaneMask maskFor(CodeBuilder& code, const Value* mask, llvm::Value* bits) {
  return {code, isFullMask(mask) ? nullptr : bits, mask->type.number()};
}

/// The address of an element that may lie outside its array, as that of a masked lane may.
llvm::Value* looseAddress(CodeBuilder& code, Type element, llvm::Value* data, llvm::Value* index) {
  return code.CreateGEP(llvm::ArrayType::get(code.getInt8Ty(), code.unit.layouts.of(element).size), data, index);
}

/// How the scalar at the end of the path lies in memory: as its own type, unless it is the field of an `Int32`.
Type storedType(Type scalar, const Value* base, op::Path path) {
  Type holder = typeAtPath(base->type, path.first(path.size() - 1));
  return isInt32(holder) ? holder : scalar;
}

} // namespace

/// One lane of a subscript or a tape. Arithmetic with what is the same in all lanes is done again on the scalar. So
/// a[3k] and b[k + 1] take k out of its vector only once, and LLVM can move work out of inner loops.
llvm::Value* FunctionEmitter::laneOf(const Value* value, unsigned lane, const LaneMask& mask) {
  if (!value->type.is(TypeKind::Lanes)) return scalar(value);
  if (auto splat = value->match<op::LaneSplat>()) return scalar(splat->operand);
  if (auto known = laneScalars.find({value, mask.bits}); known != laneScalars.end()) return known->second[lane];
  if (value->definedBy(Op::Add) || value->definedBy(Op::Subtract) || value->definedBy(Op::Multiply)) {
    auto [left, right] = value->def->as<op::Binary>();
    if (laneStride(value) || laneStride(left) == 0 || laneStride(right) == 0) {
      llvm::Value* a = laneOf(left, lane, mask);
      llvm::Value* b = laneOf(right, lane, mask);
      Op op = value->def->op;
      return op == Op::Add ? code.CreateAdd(a, b) : op == Op::Subtract ? code.CreateSub(a, b) : code.CreateMul(a, b);
    }
  }
  return code.CreateExtractElement(mask.filled(scalar(value)), lane);
}

LaneRun FunctionEmitter::runOf(const Inst& inst) const {
  auto found = laneRuns.find(&inst);
  return found == laneRuns.end() ? LaneRun{{&inst}, &inst} : found->second;
}

LanePlaces FunctionEmitter::placesOf(const Value* base, op::Path path, ValueSpan subscripts, const Value* mask) {
  // The path is: the way to the innermost array, one subscript, and then only fields.
  size_t last = std::find(path.rbegin(), path.rend(), indexStep).base() - path.begin() - 1;
  Type element = typeAtPath(base->type, path.first(last + 1));
  Type part = element;
  uint64_t offset = 0;
  for (int field : path.subspan(last + 1)) {
    offset += unit.layouts.of(part).fields[field].offset;
    part = part.fields()[field];
  }
  auto laneSize = static_cast<int64_t>(part.is(TypeKind::Lanes) ? unit.layouts.of(part.element()).size : 0);

  std::optional<int64_t> spacing = laneStride(subscripts.back());
  if (spacing) spacing = *spacing * static_cast<int64_t>(unit.layouts.of(element).size) + laneSize;
  if (!llvm::all_of(subscripts.first(subscripts.size() - 1), [](const Value* row) { return laneStride(row) == 0; }))
    spacing.reset();

  LaneMask active = maskFor(code, mask, scalar(mask));
  auto address = [=, this](unsigned lane, bool isFilled) {
    LaneMask used(code, isFilled ? active.bits : nullptr, active.width);
    Parts indices;
    for (const Value* subscript : subscripts) indices.push_back(laneOf(subscript, lane, used));
    Place array = placeOf(base, path.first(last), indices);
    llvm::Value* data =
        array.address ? code.load(array.type, array.address, aliasingOf(base))[Data] : partsOf(base)[Data];
    llvm::Value* within = code.getInt64(offset);
    if (laneSize != 0) {
      llvm::Value* numbers = code.CreateStepVector(llvm::FixedVectorType::get(unit.wordType, used.width));
      within = code.CreateAdd(
          within, code.CreateMul(code.CreateExtractElement(used.filled(numbers), lane), code.word(laneSize)));
    }
    return code.CreatePtrAdd(looseAddress(code, element, data, indices.back()), within);
  };
  return {active, address, spacing, aliasingOf(base)};
}

void FunctionEmitter::emitLaneRead(const Inst& inst) {
  LaneRun run = runOf(inst);
  if (run.place != &inst) return;
  auto read = inst.as<op::AnyLaneRead>();
  LanePlaces places = placesOf(read.base, read.path, read.subscripts, read.mask);
  if (inst.op == Op::LaneCount) return define(inst.result(), {places.loadCounts()});
  const Value* pass = loops.empty() ? nullptr : loops.back().index;
  if (pass && read.mask->type.number() > 1 && stepsWith(ValueSpan(read.subscripts).back(), pass))
    places.prefetchRows(scalar(pass));
  Type type = storedType(inst.result()->type.element(), read.base, read.path);
  auto size = static_cast<int64_t>(unit.layouts.of(type).size);
  int64_t offset = -size * (llvm::find(run.members, &inst) - run.members.begin());
  Parts vectors = places.load(type, run.members.size(), offset);
  for (auto [member, vector] : llvm::zip_equal(run.members, vectors)) {
    define(member->result(), {vector});
    // A load is quicker than taking a subscript out of a vector. LLVM drops those that nothing needs.
    if (type.is(TypeKind::Int))
      laneScalars[{member->result(), maskFor(code, read.mask, scalar(read.mask)).bits}] =
          places.loadScalars(type, offset);
    offset += size;
  }
}

void FunctionEmitter::emitLaneWrite(const Inst& inst) {
  auto write = inst.as<op::AnyLaneWrite>();
  define(inst.result(), partsOf(write.base));
  LaneRun run = runOf(inst);
  if (run.place != &inst) return;
  Parts vectors;
  for (const Inst* member : run.members) vectors.push_back(scalar(member->as<op::AnyLaneWrite>().element));
  Type type = storedType(write.element->type.element(), write.base, write.path);
  int64_t offset =
      -static_cast<int64_t>(unit.layouts.of(type).size) * (llvm::find(run.members, &inst) - run.members.begin());
  LanePlaces places = placesOf(write.base, write.path, write.subscripts, write.mask);
  inst.op == Op::LaneAdd ? places.add(type, vectors, offset) : places.store(type, vectors, offset);
}

/// One allocation holds the records of all the lanes, one lane after another.
void FunctionEmitter::emitLaneTapeAllocate(const Inst& inst) {
  // No memory holds so many records, and the sum over the lanes cannot overflow.
  constexpr int64_t mostRecords = int64_t{1} << 52;
  auto allocation = inst.as<op::LaneTapeAllocate>();
  Type record = Type::tuple(allocation.fields);
  unsigned width = inst.result()->type.number();
  llvm::Value* starts = llvm::PoisonValue::get(scalar(allocation.counts)->getType());
  llvm::Value* total = code.word(0);
  for (unsigned lane = 0; lane < width; ++lane) {
    starts = code.CreateInsertElement(starts, total, lane);
    llvm::Value* count = code.notNegative(code.CreateExtractElement(scalar(allocation.counts), lane));
    total = code.CreateAdd(total, code.CreateBinaryIntrinsic(llvm::Intrinsic::smin, count, code.word(mostRecords)));
  }
  define(inst.result(), {looseAddress(code, record, allocateRecords(record, total), starts)});
}

void FunctionEmitter::emitLaneTapeAccess(const Inst& inst) {
  auto store = inst.match<op::LaneTapeStore>();
  op::LaneTapeLoad access =
      store ? op::LaneTapeLoad{store->tape, store->index, store->mask, store->layout} : inst.as<op::LaneTapeLoad>();
  ValueSpan fields = store ? ValueSpan(store->record) : inst.results;
  std::vector<Type> types;
  for (const Value* field : fields) types.push_back(field->type.element());
  Type record = Type::tuple(types);
  const Layout& layout = unit.layouts.of(record);

  std::optional<int64_t> spacing = laneStride(access.tape) == 0 ? laneStride(access.index) : std::nullopt;
  if (spacing) *spacing *= static_cast<int64_t>(layout.size);
  LaneMask active = maskFor(code, access.mask, scalar(access.mask));
  auto address = [&](unsigned lane, bool isFilled) {
    LaneMask used(code, isFilled ? active.bits : nullptr, active.width);
    llvm::Value* tape = laneOf(access.tape, lane, used);
    return looseAddress(code, record, tape, laneOf(access.index, lane, used));
  };
  LanePlaces places(active, address, spacing, aliasingOfTape(access.layout));
  // The arena is written upwards and read downwards. But each loop's own records may be read upwards, which hides that
  // from the processor.
  constexpr int64_t bytesAhead = 2048;
  places.prefetch(store ? bytesAhead : -bytesAhead);
  for (size_t first = 0, end = 0; first < fields.size(); first = end) {
    Type type = types[first];
    for (end = first + 1; end < fields.size() && types[end] == type && !type.is(TypeKind::Bool);) ++end;
    ValueSpan run = fields.subspan(first, end - first);
    auto offset = static_cast<int64_t>(layout.fields[first].offset);
    store ? places.store(type, partsOf(run), offset) : define(run, places.load(type, run.size(), offset));
  }
}

} // namespace talus::codegen

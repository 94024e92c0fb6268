#include "backend/codegen/LanePlaces.h"

#include "backend/codegen/Arithmetic.h"
#include "ir/CFunctions.h"
#include "passes/analysis/LaneForms.h"

#include <llvm/Analysis/VectorUtils.h>

namespace talus::codegen {
namespace {

constexpr int64_t cacheLine = 64;

/// What adds nothing.
llvm::Value* nothingLike(llvm::Value* value) {
  llvm::Type* type = value->getType();
  return type->isFPOrFPVectorTy() ? llvm::ConstantFP::getNegativeZero(type) : llvm::Constant::getNullValue(type);
}

} // namespace

llvm::Value* LaneMask::filled(llvm::Value* lanes) const {
  if (!bits) return lanes;
  llvm::Value* number = code.CreateBitCast(bits, code.getIntNTy(width));
  llvm::Value* first = code.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, number, code.getTrue());
  return code.CreateSelect(bits, lanes, code.CreateVectorSplat(width, code.CreateExtractElement(lanes, first)));
}

int64_t LanePlaces::sizeOf(Type scalar) const { return static_cast<int64_t>(code.unit.layouts.of(scalar).size); }

int64_t LanePlaces::strideOf(Type scalar) const {
  // No vector has its layout, so each lane takes its own.
  if (isInt32(scalar)) return 0;
  return spacing && *spacing % sizeOf(scalar) == 0 && !(mask.bits && scalar.is(TypeKind::Bool))
             ? *spacing / sizeOf(scalar)
             : 0;
}

llvm::Value* LanePlaces::addressOf(unsigned lane, int64_t offset) {
  addresses.resize(mask.width);
  if (!addresses[lane]) addresses[lane] = address(lane, true);
  return code.CreatePtrAdd(addresses[lane], code.word(offset));
}

llvm::Value* LanePlaces::vectorOf(PartsRef scalars) {
  llvm::Value* lanes = llvm::PoisonValue::get(llvm::FixedVectorType::get(scalars.front()->getType(), mask.width));
  for (unsigned lane = 0; lane < mask.width; ++lane) lanes = code.CreateInsertElement(lanes, scalars[lane], lane);
  return lanes;
}

llvm::Value* LanePlaces::loadAt(Type scalar, llvm::Value* place, unsigned length) {
  return code.load(length == 1 ? scalar : Type::lanes(scalar, length), place, aliasing).front();
}

llvm::Value* LanePlaces::sum(llvm::Value* left, llvm::Value* right) {
  if (!left->getType()->isFPOrFPVectorTy()) return code.CreateAdd(left, right);
  llvm::IRBuilderBase::FastMathFlagGuard guard(code);
  code.getFastMathFlags().setAllowContract();
  return code.CreateFAdd(left, right);
}

void LanePlaces::changeAt(Change change, Type scalar, llvm::Value* place, llvm::Value* value) {
  auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  unsigned length = vector ? vector->getNumElements() : 1;
  if (change == Change::Adds) value = sum(loadAt(scalar, place, length), value);
  code.store(vector ? Type::lanes(scalar, length) : scalar, value, place, aliasing);
}

Parts LanePlaces::loadScalars(Type scalar, int64_t offset) {
  Parts scalars;
  for (unsigned lane = 0; lane < mask.width; ++lane) scalars.push_back(loadAt(scalar, addressOf(lane, offset), 1));
  return scalars;
}

void LanePlaces::prefetchAt(llvm::Value* place) {
  // For reading, into every level of the cache, as data.
  code.CreateIntrinsic(llvm::Intrinsic::prefetch, {place->getType()},
                       {place, code.getInt32(0), code.getInt32(3), code.getInt32(1)});
}

void LanePlaces::prefetch(int64_t offset) {
  constexpr int64_t mostLines = 8;
  for (int64_t line = 0; line < mostLines && line * cacheLine < spacing.value_or(0) * mask.width; ++line)
    prefetchAt(code.CreatePtrAdd(address(0, false), code.word(offset + line * cacheLine)));
}

void LanePlaces::prefetchRows(llvm::Value* pass) {
  if (spacing && std::abs(*spacing) <= cacheLine) return;
  llvm::Value* apart = code.CreatePtrDiff(code.getInt8Ty(), addressOf(1, 0), addressOf(0, 0));
  llvm::Value* row = code.CreateOr(code.CreateAnd(pass, mask.width - 1), mask.width);
  prefetchAt(code.CreatePtrAdd(addressOf(0, 0), code.CreateMul(row, apart)));
}

llvm::Value* LanePlaces::loadCounts() {
  Parts counts;
  for (unsigned lane = 0; lane < mask.width; ++lane)
    counts.push_back(code.load(Type::array(Type::integer()), addressOf(lane, 0), aliasing)[Count]);
  return vectorOf(counts);
}

/// For a stride of 1 or -1.
llvm::Value* LanePlaces::loadInStep(Type scalar, int64_t offset) {
  bool falls = strideOf(scalar) < 0;
  auto inOrder = [&](llvm::Value* lanes) { return falls ? code.CreateVectorReverse(lanes) : lanes; };
  llvm::Value* lowest = code.CreatePtrAdd(address(falls ? mask.width - 1 : 0, false), code.word(offset));
  if (!mask.bits) return inOrder(loadAt(scalar, lowest, mask.width));
  const Slot& slot = code.unit.layouts.of(Type::lanes(scalar, mask.width)).slots.front();
  llvm::Instruction* loaded = code.CreateMaskedLoad(slot.type, lowest, llvm::Align(slot.alignment), inOrder(mask.bits),
                                                    llvm::Constant::getNullValue(slot.type));
  code.annotate(loaded, slot, aliasing);
  return inOrder(loaded);
}

void LanePlaces::storeInStep(Type scalar, llvm::Value* vector, int64_t offset) {
  bool falls = strideOf(scalar) < 0;
  auto inOrder = [&](llvm::Value* lanes) { return falls ? code.CreateVectorReverse(lanes) : lanes; };
  llvm::Value* lowest = code.CreatePtrAdd(address(falls ? mask.width - 1 : 0, false), code.word(offset));
  vector = inOrder(vector);
  if (!mask.bits) return changeAt(Change::Sets, scalar, lowest, vector);
  const Slot& slot = code.unit.layouts.of(scalar).slots.front();
  code.annotate(code.CreateMaskedStore(vector, lowest, llvm::Align(slot.alignment), inOrder(mask.bits)), slot,
                aliasing);
}

/// Loads whole vectors from the first lane to the last, and picks the lanes out. The last vector overlaps the one
/// before it, so that nothing past the last lane's run is read.
Parts LanePlaces::loadSpaced(Type scalar, size_t count, int64_t offset) {
  int64_t width = mask.width;
  int64_t stride = strideOf(scalar);
  int64_t lastStart = (width - 1) * stride + static_cast<int64_t>(count) - width;
  Parts pieces;
  for (int64_t start = 0; start < lastStart + width; start += width)
    pieces.push_back(loadAt(scalar, addressOf(0, offset + std::min(start, lastStart) * sizeOf(scalar)), mask.width));
  int64_t lastPiece = (std::ssize(pieces) - 1) * width;
  llvm::Value* all = llvm::concatenateVectors(code, pieces);
  Parts vectors;
  for (int64_t member = 0; vectors.size() < count; ++member) {
    std::vector<int> picks;
    for (int64_t element = member; std::ssize(picks) < width; element += stride)
      picks.push_back(static_cast<int>(element < lastPiece ? element : lastPiece + element - lastStart));
    vectors.push_back(code.CreateShuffleVector(all, picks));
  }
  return vectors;
}

/// Each lane loads two scalars. With the even lanes' pairs in one vector and the odd ones' in another, the shuffles
/// that part them are the processor's quickest.
Parts LanePlaces::loadPair(Type scalar, int64_t offset) {
  Parts pairs[2];
  for (unsigned lane = 0; lane < mask.width; ++lane)
    pairs[lane % 2].push_back(loadAt(scalar, addressOf(lane, offset), 2));
  llvm::Value* even = llvm::concatenateVectors(code, pairs[0]);
  llvm::Value* odd = llvm::concatenateVectors(code, pairs[1]);
  Parts vectors;
  for (unsigned member : {0, 1}) {
    std::vector<int> picks;
    for (unsigned lane = 0; lane < mask.width; ++lane)
      picks.push_back(static_cast<int>(lane % 2 * mask.width + lane / 2 * 2 + member));
    vectors.push_back(code.CreateShuffleVector(even, odd, picks));
  }
  return vectors;
}

Parts LanePlaces::load(Type scalar, size_t count, int64_t offset) {
  int64_t stride = strideOf(scalar);
  if (stride > 1 && stride <= widestShuffledStride && !mask.bits) return loadSpaced(scalar, count, offset);
  Parts vectors;
  while (vectors.size() < count) {
    int64_t next = offset + std::ssize(vectors) * sizeOf(scalar);
    if (std::abs(stride) == 1)
      vectors.push_back(loadInStep(scalar, next));
    else if (count == 1 || mask.width % 4 != 0)
      vectors.push_back(vectorOf(loadScalars(scalar, next)));
    else if (vectors.size() + 1 == count)
      vectors.push_back(loadPair(scalar, next - sizeOf(scalar)).back());
    else
      vectors.append(loadPair(scalar, next));
  }
  return vectors;
}

void LanePlaces::changeEach(Change change, Type scalar, PartsRef vectors, int64_t offset) {
  // Where the runs fill all the room between the lanes, they make one stretch of memory.
  if (strideOf(scalar) == std::ssize(vectors) && std::ssize(vectors) <= widestShuffledStride && !mask.bits) {
    llvm::Value* all = llvm::concatenateVectors(code, vectors);
    llvm::Value* stretch = code.CreateShuffleVector(all, llvm::createInterleaveMask(mask.width, vectors.size()));
    return changeAt(change, scalar, addressOf(0, offset), stretch);
  }
  for (size_t member = 0; member < vectors.size(); member += 2, offset += 2 * sizeOf(scalar))
    for (unsigned lane = 0; lane < mask.width; ++lane) {
      llvm::Value* place = addressOf(lane, offset);
      if (member + 1 == vectors.size()) {
        changeAt(change, scalar, place, code.CreateExtractElement(vectors[member], lane));
        continue;
      }
      // One shuffle pairs up the even lanes, and one the odd.
      std::vector<int> picks;
      for (unsigned i = 0; i < mask.width + mask.width % 2; ++i)
        picks.push_back(static_cast<int>(i % 2 * mask.width + std::min(i / 2 * 2 + lane % 2, mask.width - 1)));
      llvm::Value* pairs = code.CreateShuffleVector(vectors[member], vectors[member + 1], picks);
      changeAt(change, scalar, place, code.CreateShuffleVector(pairs, llvm::createSequentialMask(lane / 2 * 2, 2, 0)));
    }
}

void LanePlaces::store(Type scalar, PartsRef vectors, int64_t offset) {
  if (std::abs(strideOf(scalar)) == 1) {
    for (auto [member, vector] : llvm::enumerate(vectors))
      storeInStep(scalar, vector, offset + static_cast<int64_t>(member) * sizeOf(scalar));
    return;
  }
  Parts filled;
  for (llvm::Value* vector : vectors) filled.push_back(mask.filled(vector));
  changeEach(Change::Sets, scalar, filled, offset);
}

/// For a stride of 1, as in the reverse of a stencil. A load that overlaps a recent store in part must wait for it, so
/// the addends are shifted and summed first. Only the last vector's place is then new, and the few scalars before it
/// lie within what the group before has stored.
void LanePlaces::addOverlapping(Type scalar, PartsRef vectors, int64_t offset) {
  auto last = static_cast<unsigned>(vectors.size() - 1);
  llvm::Value* total = vectors.back();
  for (unsigned member = 0; member < last; ++member)
    total = sum(total, code.CreateShuffleVector(vectors[member], nothingLike(total),
                                                llvm::createSequentialMask(last - member, mask.width, 0)));
  for (unsigned element = 0; element < last; ++element) {
    llvm::Value* addend = code.CreateExtractElement(vectors.front(), element);
    for (unsigned member = 1; member <= element; ++member)
      addend = sum(addend, code.CreateExtractElement(vectors[member], element - member));
    changeAt(Change::Adds, scalar, addressOf(0, offset + element * sizeOf(scalar)), addend);
  }
  changeAt(Change::Adds, scalar, addressOf(0, offset + last * sizeOf(scalar)), total);
}

void LanePlaces::add(Type scalar, PartsRef vectors, int64_t offset) {
  if (strideOf(scalar) == 1 && !mask.bits && vectors.size() <= mask.width)
    return addOverlapping(scalar, vectors, offset);
  Parts addends;
  for (llvm::Value* vector : vectors)
    addends.push_back(mask.bits ? code.CreateSelect(mask.bits, vector, nothingLike(vector)) : vector);
  if (spacing != 0 && std::abs(strideOf(scalar)) != 1) return changeEach(Change::Adds, scalar, addends, offset);
  for (llvm::Value* addend : addends) {
    if (spacing == 0)
      changeAt(Change::Adds, scalar, code.CreatePtrAdd(address(0, false), code.word(offset)), sumOfLanes(code, addend));
    else
      storeInStep(scalar, sum(loadInStep(scalar, offset), addend), offset);
    offset += sizeOf(scalar);
  }
}

} // namespace talus::codegen

// Operations on numbers. None branches, so that loops of them vectorize.
#include "backend/codegen/Arithmetic.h"

#include "backend/codegen/InlineMath.h"
#include "support/Diagnostics.h"

#include <llvm/IR/PatternMatch.h>

#include <bit>
#include <numeric>

namespace talus::codegen {
namespace {

using Number = llvm::Value*;

bool isReal(Number x) { return x->getType()->isFPOrFPVectorTy(); }

unsigned widthOf(Number x) {
  auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(x->getType());
  return vector ? vector->getNumElements() : 1;
}

/// A constant of the same type as `x`.
Number like(Number x, int number) {
  return isReal(x) ? llvm::ConstantFP::get(x->getType(), number) : llvm::ConstantInt::getSigned(x->getType(), number);
}

llvm::Intrinsic::ID intrinsicFor(MathFunction function) {
  llvm::Intrinsic::ID intrinsic = llvm::Function::lookupIntrinsicID(format("llvm.{}", spelling(function)));
  if (intrinsic == llvm::Intrinsic::not_intrinsic) internalError(format("LLVM has no '{}'", spelling(function)));
  return intrinsic;
}

/// The routine `talus_SPELLING`, if the runtime has one.
constexpr std::optional<Routine> routineFor(MathFunction function) {
  constexpr std::string_view prefix = "talus_";
  for (size_t i = 0; i < std::size(routineSymbols); ++i)
    if (routineSymbols[i].substr(prefix.size()) == spelling(function)) return static_cast<Routine>(i);
  return std::nullopt;
}

static_assert(holdsForAllMathFunctions([](MathFunction function) {
                return rowOf(function).lowering != MathLowering::Runtime || routineFor(function);
              }),
              "a math function that is lowered as 'Runtime' needs its ROUTINE in runtime/Functions.def");

class Arithmetic {
public:
  explicit Arithmetic(CodeBuilder& code) : code(code) {}

  Number emit(const Inst& inst, PartsRef operands) {
    Number a = operands.empty() ? nullptr : operands[0];
    Number b = operands.size() > 1 ? operands[1] : nullptr;
    Type type = inst.result()->type;
    switch (inst.op) {
    case Op::Add: return isReal(a) ? code.CreateFAdd(a, b) : code.CreateAdd(a, b);
    case Op::Subtract: return isReal(a) ? code.CreateFSub(a, b) : code.CreateSub(a, b);
    case Op::Multiply: return isReal(a) ? code.CreateFMul(a, b) : code.CreateMul(a, b);
    case Op::Divide: return isReal(a) ? code.CreateFDiv(a, b) : divideWrapping(a, b, false);
    case Op::Remainder: return divideWrapping(a, b, true);
    case Op::Negate: return negate(a);
    case Op::And: return code.CreateAnd(a, b);
    case Op::Or: return code.CreateOr(a, b);
    case Op::Xor: return code.CreateXor(a, b);
    case Op::Not: return code.CreateNot(a);
    case Op::ShiftLeft: return shift(a, b, true);
    case Op::ShiftRight: return shift(a, b, false);
    case Op::Equal: return isReal(a) ? code.CreateFCmpOEQ(a, b) : code.CreateICmpEQ(a, b);
    case Op::NotEqual: return isReal(a) ? code.CreateFCmpUNE(a, b) : code.CreateICmpNE(a, b);
    case Op::Less: return less(a, b);
    case Op::LessEqual: return isReal(a) ? code.CreateFCmpOLE(a, b) : code.CreateNot(less(b, a));
    case Op::Convert: return convert(a, code.unit.layouts.registerType(type));
    case Op::Math: return math(inst.as<op::Math>().function, operands);
    case Op::Scale: return scale(a, b, inst.has(EitherZero));
    case Op::LaneSplat: return code.CreateVectorSplat(type.number(), a);
    case Op::LaneIndices: return code.CreateStepVector(code.unit.layouts.registerType(type));
    case Op::LaneGet: return a->getType()->isVectorTy() ? code.CreateFreeze(laneAt(a, b)) : a;
    case Op::LaneAny: return a->getType()->isVectorTy() ? code.CreateOrReduce(a) : a;
    case Op::LaneMean: return a->getType()->isVectorTy() ? mean(a) : a;
    case Op::LaneSum: return sumOfLanes(code, a);
    case Op::LaneExtreme: return extreme(inst.as<op::LaneExtreme>().function, a);
    case NON_NUMERIC_OPS: break;
    }
    internalError(format("'{}' is not arithmetic", spelling(inst.op)));
  }

  /// A function of one parameter ignores the second argument.
  using Formula = Number (Arithmetic::*)(Number, Number);

  static constexpr Formula inlineFormula(MathFunction function) {
    switch (function) {
    case MathFunction::Abs: return &Arithmetic::absolute;
    case MathFunction::Min: return &Arithmetic::lesser;
    case MathFunction::Max: return &Arithmetic::greater;
    case MathFunction::Sign: return &Arithmetic::sign;
    case MathFunction::Sigmoid: return &Arithmetic::sigmoid;
    case MathFunction::Softplus: return &Arithmetic::softplus;
    case MathFunction::Refine: return &Arithmetic::exact;
    default: return nullptr;
    }
  }

private:
  Number negate(Number x) { return isReal(x) ? code.CreateFNeg(x) : code.CreateNeg(x); }

  Number less(Number a, Number b) {
    if (isReal(a)) return code.CreateFCmpOLT(a, b);
    return a->getType()->isIntOrIntVectorTy(1) ? code.CreateICmpULT(a, b) : code.CreateICmpSLT(a, b);
  }

  /// Divides by 1 in place of -1 or 0, since the processor traps on `Int.min / -1`, and on a zero even in a lane that
  /// is not in use.
  Number divideWrapping(Number a, Number b, bool wantsRemainder) {
    // As unsigned numbers, b + 1 ≤ 1 holds just for -1 and 0.
    Number isUnsafe = code.CreateICmpULE(code.CreateAdd(b, like(b, 1)), like(b, 1));
    Number divisor = code.CreateSelect(isUnsafe, like(b, 1), b);
    if (wantsRemainder) return code.CreateSRem(a, divisor);
    return code.CreateSelect(isUnsafe, negate(a), code.CreateSDiv(a, divisor));
  }

  /// A negative count shifts the other way, and a large one shifts everything out.
  Number shift(Number x, Number count, bool isLeft) {
    Number isBackwards = less(count, like(count, 0));
    Number distance = code.CreateSelect(isBackwards, negate(count), count);
    Number fits = code.CreateICmpULT(distance, like(count, 64));
    Number clamped = code.CreateSelect(fits, distance, like(count, 63));
    Number left = code.CreateSelect(fits, code.CreateShl(x, clamped), like(x, 0));
    Number right = code.CreateAShr(x, clamped);
    return isLeft ? code.CreateSelect(isBackwards, right, left) : code.CreateSelect(isBackwards, left, right);
  }

  Number convert(Number x, llvm::Type* type) {
    bool isBoolean = x->getType()->isIntOrIntVectorTy(1);
    if (type->isFPOrFPVectorTy()) {
      if (isReal(x)) return code.CreateFPCast(x, type);
      return isBoolean ? code.CreateUIToFP(x, type) : toReal(x, type);
    }
    // It may have been moved above the check of its range, and the poison of such a conversion must not spread.
    return isReal(x) ? code.CreateFreeze(code.CreateFPToSI(x, type)) : code.CreateZExtOrTrunc(x, type);
  }

  Number toReal(Number whole, llvm::Type* type) {
    using namespace llvm::PatternMatch; // NOLINT(google-build-using-namespace)
    if (!type->isVectorTy()) return code.CreateSIToFP(whole, type);
    // Adding 0 makes −0 positive.
    if (Number real = nullptr; match(whole, m_Freeze(m_FPToSI(m_Value(real)))) && real->getType() == type)
      return code.CreateFAdd(code.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, real), like(real, 0));
    if (!type->getScalarType()->isDoubleTy()) return code.CreateSIToFP(whole, type);
    // Before AVX-512, lanes would be converted one at a time. So each half goes into the fraction of a power of two.
    Number low = code.CreateOr(code.CreateAnd(whole, 0xFFFFFFFF), std::bit_cast<uint64_t>(0x1p52));
    Number high = code.CreateXor(code.CreateLShr(whole, 32), std::bit_cast<uint64_t>(0x1p84 + 0x1p63));
    Number excess = llvm::ConstantFP::get(type, 0x1p84 + 0x1p63 + 0x1p52);
    return code.CreateFAdd(code.CreateFSub(code.CreateBitCast(high, type), excess), code.CreateBitCast(low, type));
  }

  Number scale(Number tangent, Number slope, bool eitherZero) {
    Number zero = like(tangent, 0);
    // Masking the factors, and not the product, leaves a product that can fuse with the addition after it.
    Number safeSlope = code.CreateSelect(code.CreateFCmpOEQ(tangent, zero), zero, slope);
    if (eitherZero) tangent = code.CreateSelect(code.CreateFCmpOEQ(slope, zero), zero, tangent);
    return code.CreateFMul(tangent, safeSlope);
  }

  /// A loop over the lanes reads them from a copy on the stack. LLVM would make that copy in each iteration.
  Number laneAt(Number lanes, Number index) {
    auto* made = llvm::dyn_cast<llvm::Instruction>(lanes);
    llvm::Type* scalar = lanes->getType()->getScalarType();
    if (!made || llvm::isa<llvm::Constant>(index) || scalar->isIntegerTy(1) || !made->getParent()->getTerminator())
      return code.CreateExtractElement(lanes, index);
    llvm::Value* room = code.stackRoom(widthOf(lanes) * sizeof(int64_t));
    llvm::Align alignment(alignof(int64_t));
    llvm::IRBuilder<>(made->getParent()->getTerminator()).CreateAlignedStore(lanes, room, alignment);
    return code.CreateLoad(scalar, code.CreateGEP(scalar, room, code.CreateURem(index, code.getInt64(widthOf(lanes)))));
  }

  Number mean(Number lanes) {
    Number sum = sumOfLanes(code, lanes);
    return code.CreateFDiv(sum, like(sum, static_cast<int>(widthOf(lanes))));
  }

  /// Halves the lanes again and again. LLVM's own reductions treat NaN in other ways than `min` and `max` do.
  Number extreme(MathFunction function, Number lanes) {
    while (widthOf(lanes) > 1) {
      unsigned half = (widthOf(lanes) + 1) / 2;
      Number low = slice(lanes, 0, half);
      lanes = (this->*inlineFormula(function))(low, slice(lanes, half, half));
    }
    return code.CreateExtractElement(lanes, uint64_t{0});
  }

  Number math(MathFunction function, PartsRef arguments) {
    MathLowering lowering = rowOf(function).lowering;
    llvm::Type* type = arguments.back()->getType();
    if (Number product = function == MathFunction::Pow ? inversePower(arguments.front(), arguments.back()) : nullptr)
      return product;
    // LLVM itself serves vectors for the other intrinsics, and the inline formulas work on them as they are.
    bool isLibraryCall =
        lowering == MathLowering::Libm || lowering == MathLowering::Runtime || hasTrait(function, MathTrait::InLibmvec);
    if (type->isVectorTy() && isLibraryCall) {
      if (Number result = emitInlineMath(code, function, arguments.back())) return result;
      const VectorRoutine* routine = bestRoutine(function, arguments.back());
      return routine ? callInPieces(*routine, arguments) : callForEachLane(function, arguments);
    }
    switch (lowering) {
    case MathLowering::Inline: return (this->*inlineFormula(function))(arguments.front(), arguments.back());
    case MathLowering::Intrinsic: return code.CreateIntrinsic(intrinsicFor(function), {type}, arguments);
    case MathLowering::Runtime: return callWithDoubles(*routineFor(function), arguments);
    case MathLowering::Libm: break;
    }
    std::string name = format("{}{}", spelling(function), type->isFloatTy() ? "f" : "");
    return code.CreateCall(code.unit.pureFunction(name, type, arguments.size()), arguments);
  }

  /// Null unless the exponent is a small, negative, whole constant. `simplify` leaves these, since the slope of the
  /// quotient would overflow sooner than that of the power.
  Number inversePower(Number base, Number exponent) {
    const llvm::APFloat* constant = nullptr;
    if (!llvm::PatternMatch::match(exponent, llvm::PatternMatch::m_APFloat(constant)) || !constant->isInteger())
      return nullptr;
    double size = -constant->convertToDouble();
    if (size < 1 || size > largestMultipliedPower) return nullptr;
    Number inverse = code.CreateFDiv(like(base, 1), base);
    Number result = inverse;
    for (auto whole = static_cast<unsigned>(size), bit = std::bit_floor(whole) / 2; bit != 0; bit /= 2) {
      result = code.CreateFMul(result, result);
      if ((whole & bit) != 0) result = code.CreateFMul(result, inverse);
    }
    return result;
  }

  Number absolute(Number x, Number /*unused*/ = nullptr) {
    if (isReal(x)) return code.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
    return code.CreateBinaryIntrinsic(llvm::Intrinsic::abs, x, code.getFalse());
  }

  Number exact(Number /*rough*/, Number x) { return x; }
  Number lesser(Number a, Number b) { return code.CreateSelect(less(b, a), b, a); }
  Number greater(Number a, Number b) { return code.CreateSelect(less(a, b), b, a); }

  Number sign(Number x, Number /*unused*/ = nullptr) {
    Number unlessPositive = code.CreateSelect(less(x, like(x, 0)), like(x, -1), x);
    return code.CreateSelect(less(like(x, 0), x), like(x, 1), unlessPositive);
  }

  Number sigmoid(Number x, Number /*unused*/ = nullptr) {
    Number small = decay(x);
    Number numerator = code.CreateSelect(less(x, like(x, 0)), small, like(x, 1));
    return code.CreateFDiv(numerator, code.CreateFAdd(like(x, 1), small));
  }

  Number softplus(Number x, Number /*unused*/ = nullptr) {
    Number correction = math(MathFunction::Log1p, decay(x));
    return code.CreateFAdd(greater(x, like(x, 0)), correction);
  }

  /// exp(-|x|), which cannot overflow.
  Number decay(Number x) { return math(MathFunction::Exp, negate(absolute(x))); }

  Number callWithDoubles(Routine routine, PartsRef arguments) {
    Parts wide;
    for (Number argument : arguments) wide.push_back(convert(argument, code.getDoubleTy()));
    return convert(code.callRoutine(routine, wide), arguments.back()->getType());
  }

  /// The narrowest routine of libmvec that takes all the lanes, or else the widest. Null if none serves.
  const VectorRoutine* bestRoutine(MathFunction function, Number lanes) const {
    const VectorRoutine* best = nullptr;
    for (const VectorRoutine& routine : code.unit.target.vectorMath) {
      if (routine.function != function || routine.isSingle != lanes->getType()->getScalarType()->isFloatTy()) continue;
      if (routine.width * lanes->getType()->getScalarSizeInBits() > code.registerBits()) break;
      if (!best || best->width < widthOf(lanes)) best = &routine;
    }
    return widthOf(lanes) > 1 ? best : nullptr;
  }

  /// `count` lanes from `first` on. Past the end the last lane repeats, since a stray value could take a slow path.
  Number slice(Number lanes, unsigned first, unsigned count) {
    std::vector<int> mask;
    for (unsigned i = 0; i < count; ++i) mask.push_back(static_cast<int>(std::min(first + i, widthOf(lanes) - 1)));
    return code.CreateShuffleVector(lanes, mask);
  }

  Number callInPieces(const VectorRoutine& routine, PartsRef operands) {
    unsigned width = widthOf(operands[0]);
    Number result = llvm::PoisonValue::get(operands[0]->getType());
    for (unsigned first = 0; first < width; first += routine.width) {
      Parts pieces;
      for (Number operand : operands) pieces.push_back(slice(operand, first, routine.width));
      Number piece =
          code.CreateCall(code.unit.pureFunction(routine.vectorName, pieces[0]->getType(), pieces.size()), pieces);
      // Keeps the result's lanes below `first`, and takes the rest from the piece.
      std::vector<int> mask(width);
      std::iota(mask.begin(), mask.begin() + first, 0);
      std::iota(mask.begin() + first, mask.end(), width);
      result = code.CreateShuffleVector(result, slice(piece, 0, width), mask);
    }
    return result;
  }

  Number callForEachLane(MathFunction function, PartsRef operands) {
    Number result = llvm::PoisonValue::get(operands.back()->getType());
    for (unsigned lane = 0; lane < widthOf(result); ++lane) {
      Parts scalars;
      for (Number operand : operands) scalars.push_back(code.CreateExtractElement(operand, lane));
      result = code.CreateInsertElement(result, math(function, scalars), lane);
    }
    return result;
  }

  CodeBuilder& code;
};

static_assert(holdsForAllMathFunctions([](MathFunction function) {
                return (rowOf(function).lowering == MathLowering::Inline) ==
                       (Arithmetic::inlineFormula(function) != nullptr);
              }),
              "just the math functions that are lowered as 'Inline' need a case in 'inlineFormula'");

} // namespace

llvm::Value* sumOfLanes(CodeBuilder& code, llvm::Value* lanes) {
  if (!isReal(lanes)) return code.CreateAddReduce(lanes);
  llvm::Constant* zero = llvm::ConstantFP::getNegativeZero(lanes->getType()->getScalarType());
  llvm::CallInst* sum = code.CreateFAddReduce(zero, lanes);
  sum->setHasAllowReassoc(true);
  return sum;
}

llvm::Value* emitArithmetic(CodeBuilder& code, const Inst& inst, Parts operands) {
  Type type = inst.result()->type;
  if (type.is(TypeKind::Lanes) && inst.op != Op::LaneSplat)
    for (Number& operand : operands)
      if (!operand->getType()->isVectorTy()) operand = code.CreateVectorSplat(type.number(), operand);
  llvm::FastMathFlags flags;
  // A fused operation would hide which of the two made the NaN.
  flags.setAllowContract(!code.unit.options.trapNan);
  flags.setAllowReassoc(inst.has(Reassociate));
  flags.setNoSignedZeros(inst.has(Reassociate));
  llvm::IRBuilderBase::FastMathFlagGuard guard(code);
  code.setFastMathFlags(flags);
  return Arithmetic(code).emit(inst, operands);
}

} // namespace talus::codegen

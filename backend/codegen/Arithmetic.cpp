// Operations on numbers. None branches, so that loops of them vectorize.
#include "backend/codegen/Arithmetic.h"

#include "support/Diagnostics.h"

#include <numeric>

namespace talus::codegen {
namespace {

using llvm::Intrinsic::ID;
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
    case Op::Math: return math(inst.math(), operands);
    case Op::Scale: return scale(a, b, inst.has(EitherZero));
    case Op::LaneSplat: return code.CreateVectorSplat(type.number(), a);
    case Op::LaneIndices: return code.CreateStepVector(code.unit.layouts.registerType(type));
    case Op::LaneGet: return a->getType()->isVectorTy() ? code.CreateFreeze(code.CreateExtractElement(a, b)) : a;
    case Op::LaneAny: return a->getType()->isVectorTy() ? code.CreateOrReduce(a) : a;
    case Op::LaneMean: return a->getType()->isVectorTy() ? mean(a) : a;
    default: internalError(format("'{}' is not arithmetic", spelling(inst.op)));
    }
  }

private:
  Number negate(Number x) { return isReal(x) ? code.CreateFNeg(x) : code.CreateNeg(x); }

  Number less(Number a, Number b) {
    if (isReal(a)) return code.CreateFCmpOLT(a, b);
    return a->getType()->isIntOrIntVectorTy(1) ? code.CreateICmpULT(a, b) : code.CreateICmpSLT(a, b);
  }

  /// The processor traps on `Int.min / -1`, and on a zero in a lane that is not in use.
  Number divideWrapping(Number a, Number b, bool wantsRemainder) {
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
      return isBoolean ? code.CreateUIToFP(x, type) : code.CreateSIToFP(x, type);
    }
    // The conversion may have been moved above the check of its range.
    return isReal(x) ? code.CreateFreeze(code.CreateFPToSI(x, type)) : code.CreateZExtOrTrunc(x, type);
  }

  Number scale(Number tangent, Number slope, bool eitherZero) {
    Number zero = like(tangent, 0);
    // Masking the factors, and not the product, leaves a product that can fuse with the addition after it.
    Number safeSlope = code.CreateSelect(code.CreateFCmpOEQ(tangent, zero), zero, slope);
    if (eitherZero) tangent = code.CreateSelect(code.CreateFCmpOEQ(slope, zero), zero, tangent);
    return code.CreateFMul(tangent, safeSlope);
  }

  Number mean(Number lanes) {
    llvm::Type* scalar = lanes->getType()->getScalarType();
    llvm::CallInst* sum = code.CreateFAddReduce(llvm::ConstantFP::getNegativeZero(scalar), lanes);
    sum->setHasAllowReassoc(true);
    return code.CreateFDiv(sum, llvm::ConstantFP::get(scalar, widthOf(lanes)));
  }

  Number math(MathFunction function, PartsRef operands) {
    using enum MathFunction;
    Number x = operands[0];
    Number y = operands.back();
    switch (function) {
    case Sqrt: return code.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x);
    case Floor: return code.CreateUnaryIntrinsic(llvm::Intrinsic::floor, x);
    case Ceil: return code.CreateUnaryIntrinsic(llvm::Intrinsic::ceil, x);
    case Round: return code.CreateUnaryIntrinsic(llvm::Intrinsic::round, x);
    case Abs:
      if (isReal(x)) return code.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
      return code.CreateBinaryIntrinsic(llvm::Intrinsic::abs, x, code.getFalse());
    case Min: return code.CreateSelect(less(y, x), y, x);
    case Max: return code.CreateSelect(less(x, y), y, x);
    case Sign: {
      Number unlessPositive = code.CreateSelect(less(x, like(x, 0)), like(x, -1), x);
      return code.CreateSelect(less(like(x, 0), x), like(x, 1), unlessPositive);
    }
    case Sigmoid: {
      Number small = decay(x);
      Number numerator = code.CreateSelect(less(x, like(x, 0)), small, like(x, 1));
      return code.CreateFDiv(numerator, code.CreateFAdd(like(x, 1), small));
    }
    case Softplus: {
      Number correction = math(Log1p, decay(x));
      return code.CreateFAdd(math(Max, {x, like(x, 0)}), correction);
    }
    case Exp: return library(function, operands, llvm::Intrinsic::exp);
    case Exp2: return library(function, operands, llvm::Intrinsic::exp2);
    case Log: return library(function, operands, llvm::Intrinsic::log);
    case Log2: return library(function, operands, llvm::Intrinsic::log2);
    case Log10: return library(function, operands, llvm::Intrinsic::log10);
    case Pow: return library(function, operands, llvm::Intrinsic::pow);
    case Sin: return library(function, operands, llvm::Intrinsic::sin);
    case Cos: return library(function, operands, llvm::Intrinsic::cos);
    case Cbrt:
    case Expm1:
    case Log1p:
    case Tan:
    case Asin:
    case Acos:
    case Atan:
    case Atan2:
    case Sinh:
    case Cosh:
    case Tanh:
    case Asinh:
    case Acosh:
    case Atanh:
    case Erf:
    case Erfc:
    case Hypot:
    case Lgamma:
    case Polygamma: break;
    }
    return library(function, operands, llvm::Intrinsic::not_intrinsic);
  }

  /// exp(-|x|), which cannot overflow.
  Number decay(Number x) { return math(MathFunction::Exp, negate(math(MathFunction::Abs, x))); }

  Number library(MathFunction function, PartsRef operands, ID intrinsic) {
    llvm::Type* type = operands.back()->getType();
    if (type->isVectorTy()) {
      const VectorRoutine* routine = bestRoutine(function, operands.back());
      return routine ? callInPieces(*routine, operands) : callForEachLane(function, operands);
    }
    if (intrinsic != llvm::Intrinsic::not_intrinsic) return code.CreateIntrinsic(intrinsic, {type}, operands);
    std::string name(spelling(function));
    if (function != MathFunction::Lgamma && function != MathFunction::Polygamma)
      return code.CreateCall(code.unit.pureFunction(type->isFloatTy() ? name + "f" : name, type, operands.size()),
                             operands);
    Parts wide;
    for (Number operand : operands) wide.push_back(convert(operand, code.getDoubleTy()));
    return convert(code.CreateCall(code.unit.pureFunction("talus_" + name, code.getDoubleTy(), wide.size()), wide),
                   type);
  }

  /// The narrowest that takes all the lanes, or else the widest.
  const VectorRoutine* bestRoutine(MathFunction function, Number lanes) const {
    const VectorRoutine* best = nullptr;
    for (const VectorRoutine& routine : code.unit.target.vectorMath) {
      if (routine.function != function || routine.isSingle != lanes->getType()->getScalarType()->isFloatTy()) continue;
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

std::string describeOperation(const Inst& inst) {
  if (inst.op == Op::Math) return format("'{}'", spelling(inst.math()));
  if (inst.op == Op::Add) return "an addition";
  if (inst.op == Op::Subtract) return "a subtraction";
  if (inst.op == Op::Divide) return "a division";
  if (inst.op == Op::MatrixProduct) return "a matrix product";
  return inst.op == Op::Apply ? "a call of C" : "a multiplication";
}

Number arrayHoldsNan(CodeBuilder& code, const TypedParts& array) {
  Type element = array.type.element();
  Number found = code.stackRoom(1);
  code.store(Type::boolean(), code.getFalse(), found);
  code.forEach(code.word(0), array.parts[Count], [&](Number index) {
    TypedParts loaded{element, code.load(element, code.elementAddress(element, array.parts[Data], index))};
    code.when(holdsNan(code, loaded), [&] { code.store(Type::boolean(), code.getTrue(), found); });
  });
  return code.load(Type::boolean(), found)[0];
}

} // namespace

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

llvm::Value* holdsNan(CodeBuilder& code, llvm::ArrayRef<TypedParts> values) {
  Number found = code.getFalse();
  for (const TypedParts& value : values) {
    if (value.type.isArray()) found = code.CreateOr(arrayHoldsNan(code, value), found);
    if (!scalarOf(value.type).isFloat()) continue;
    Number isNan = code.CreateFCmpUNO(value.parts[0], value.parts[0]);
    found = code.CreateOr(isNan->getType()->isVectorTy() ? code.CreateOrReduce(isNan) : isNan, found);
  }
  return found;
}

void trapNewNan(CodeBuilder& code, const Inst& inst, llvm::Value* hadNan, llvm::Value* hasNan) {
  const char* mode = inst.has(InReverseMode)   ? "the reverse-mode derivative"
                     : inst.has(InForwardMode) ? "the forward-mode derivative"
                                               : "the function";
  code.check(code.CreateOr(hadNan, code.CreateNot(hasNan)),
             format("{} made a NaN in {}", describeOperation(inst), mode));
}

} // namespace talus::codegen

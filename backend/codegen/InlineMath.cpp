#include "backend/codegen/InlineMath.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace talus::codegen {
namespace {

using Number = llvm::Value*;

struct Precision {
  int fractionBits;
  int bias;
  /// log 2 in two parts. The first has so few bits that its product with any exponent is exact.
  double logTwoHigh;
  double logTwoLow;
  /// The last power that the series of exp needs on ±log(2) / 2, and the number of terms that that of log needs.
  int expDegree;
  int logTerms;
};

constexpr Precision doubles{52, 1023, 0x1.62e42feep-1, 0x1.a39ef35793c76p-33, 13, 10};
constexpr Precision singles{23, 127, 0x1.62e4p-1, 0x1.7f7d1cp-20, 7, 4};

class Formulas {
public:
  Formulas(CodeBuilder& code, llvm::Type* type)
      : code(code), type(type), bitsType(llvm::VectorType::getInteger(llvm::cast<llvm::VectorType>(type))),
        precision(type->getScalarType()->isFloatTy() ? singles : doubles) {}

  /// exp x = 2ᵏ · exp r. The power is applied in two halves, so that results overflow and underflow only as they
  /// should.
  Number exp(Number x) {
    double limit = (precision.bias + precision.fractionBits + 2) * std::numbers::ln2;
    auto [k, excess] = reduce(clamped(x, -limit, limit));
    Number exponents = bitsOf(code.CreateFAdd(k, real(rounder() + 2 * precision.bias)));
    Number half = code.CreateLShr(exponents, 1);
    Number power = withExponent(half);
    return code.CreateFMul(fused(excess, power, power), withExponent(code.CreateSub(exponents, half)));
  }

  /// tanh |x| = -m / (2 + m), where m = exp(-2 |x|) - 1 = 2ᵏ · (exp r - 1) + (2ᵏ - 1).
  Number tanh(Number x) {
    Number size = code.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
    auto [k, excess] = reduce(clamped(code.CreateFMul(size, real(-2)), -precision.fractionBits, 0));
    Number power = powerOfTwo(k);
    Number m = fused(power, excess, code.CreateFSub(power, real(1)));
    return code.CreateCopySign(code.CreateFDiv(m, code.CreateFAdd(real(2), m)), x);
  }

  /// With x = 2ᵏ · (1 + f), where 1 + f is within √2 of 1 as a ratio, and s = f / (2 + f):
  /// log(1 + f) = 2 atanh s = 2s + s · tail = f - s · (f - tail), where tail = 2s²/3 + 2s⁴/5 + …
  Number log(Number x) {
    int shift = precision.fractionBits + 1;
    Number isTiny = code.CreateFCmpOLT(x, real(std::ldexp(1, 1 - precision.bias)));
    Number bits = bitsOf(code.CreateSelect(isTiny, code.CreateFMul(x, real(std::ldexp(1, shift))), x));
    // This carries into the exponent just where the fraction is above √2.
    Number lowest = bitsOf(real(std::numbers::sqrt2 / 2));
    bits = code.CreateAdd(bits, code.CreateSub(bitsOf(real(1)), lowest));
    Number fraction = code.CreateAnd(bits, (uint64_t{1} << static_cast<unsigned>(precision.fractionBits)) - 1);
    Number f = code.CreateFSub(realOf(code.CreateAdd(fraction, lowest)), real(1));
    // Whole numbers that are put into the fraction of this power of two are added to it.
    double whole = std::ldexp(1, precision.fractionBits);
    Number k = realOf(code.CreateOr(code.CreateLShr(bits, precision.fractionBits), bitsOf(real(whole))));
    k = code.CreateFSub(k,
                        code.CreateSelect(isTiny, real(whole + precision.bias + shift), real(whole + precision.bias)));

    Number s = code.CreateFDiv(f, code.CreateFAdd(real(2), f));
    Number square = code.CreateFMul(s, s);
    std::vector<double> coefficients;
    for (int term = 1; term <= precision.logTerms; ++term) coefficients.push_back(2.0 / (2 * term + 1));
    Number small = fused(s, fused(square, polynomial(square, coefficients), code.CreateFNeg(f)),
                         code.CreateFMul(k, real(precision.logTwoLow)));
    Number result = fused(k, real(precision.logTwoHigh), code.CreateFAdd(f, small));

    constexpr double infinity = std::numeric_limits<double>::infinity();
    result = code.CreateSelect(code.CreateFCmpOLT(x, real(infinity)), result, x);
    result = code.CreateSelect(code.CreateFCmpOLT(x, real(0)), llvm::ConstantFP::getNaN(type), result);
    return code.CreateSelect(code.CreateFCmpOEQ(x, real(0)), real(-infinity), result);
  }

private:
  Number real(double number) const { return llvm::ConstantFP::get(type, number); }
  Number bitsOf(Number x) { return code.CreateBitCast(x, bitsType); }
  Number realOf(Number bits) { return code.CreateBitCast(bits, type); }
  Number fused(Number a, Number b, Number c) {
    return code.CreateIntrinsic(llvm::Intrinsic::fmuladd, {type}, {a, b, c});
  }

  /// A NaN stays.
  Number clamped(Number x, double least, double most) {
    x = code.CreateSelect(code.CreateFCmpOGT(real(least), x), real(least), x);
    return code.CreateSelect(code.CreateFCmpOLT(real(most), x), real(most), x);
  }

  /// A sum with this has no fraction, and its last bits are the whole number that was added.
  double rounder() const { return std::ldexp(1.5, precision.fractionBits); }
  /// Only the last bits count, and they hold the bias too.
  Number withExponent(Number bits) { return realOf(code.CreateShl(bits, precision.fractionBits)); }
  Number powerOfTwo(Number whole) {
    return withExponent(bitsOf(code.CreateFAdd(whole, real(rounder() + precision.bias))));
  }

  /// c₀ + c₁x + c₂x² + …, with the even and the odd terms side by side, so that each waits half as long.
  Number polynomial(Number x, const std::vector<double>& coefficients) {
    Number square = code.CreateFMul(x, x);
    Number sums[2] = {};
    for (size_t i = coefficients.size(); i-- > 0;)
      sums[i % 2] = sums[i % 2] ? fused(sums[i % 2], square, real(coefficients[i])) : real(coefficients[i]);
    return fused(sums[1], x, sums[0]);
  }

  /// For x = k · log 2 + r, with a whole k and the least r: k, and exp r - 1 by its Taylor series.
  std::pair<Number, Number> reduce(Number x) {
    Number k = code.CreateFSub(fused(x, real(std::numbers::log2e), real(rounder())), real(rounder()));
    Number r = fused(k, real(-precision.logTwoLow), fused(k, real(-precision.logTwoHigh), x));
    std::vector<double> coefficients{0.5};
    for (int power = 3; power <= precision.expDegree; ++power) coefficients.push_back(coefficients.back() / power);
    return {k, fused(code.CreateFMul(r, r), polynomial(r, coefficients), r)};
  }

  CodeBuilder& code;
  llvm::Type* type;
  llvm::Type* bitsType;
  const Precision& precision;
};

} // namespace

llvm::Value* emitInlineMath(CodeBuilder& code, MathFunction function, llvm::Value* lanes) {
  // The formulas rely on each rounding.
  llvm::IRBuilderBase::FastMathFlagGuard guard(code);
  code.clearFastMathFlags();
  Formulas formulas(code, lanes->getType());
  if (function == MathFunction::Exp) return formulas.exp(lanes);
  if (function == MathFunction::Log) return formulas.log(lanes);
  return function == MathFunction::Tanh ? formulas.tanh(lanes) : nullptr;
}

} // namespace talus::codegen

// The steps and the tests are those of runtime/linalg/Factorization.cpp. Rows are swapped by `select`, so that a loop
// around the solve can run in lanes, and `simplify` shares the factors among the solves with one matrix.
#include "passes/opt/SmallSolves.h"

#include "ir/RuntimeFunctions.h"
#include "ir/Views.h"
#include "ir/edit/Rewriter.h"
#include "support/Format.h"

#include <limits>

namespace talus {
namespace {

constexpr int64_t longestSide = 6;

class Expander {
public:
  Expander(Builder& builder, size_t n) : builder(builder), n(n) {}

  Value* solve(Value* matrix, Value* rightSide, size_t columns) {
    Rows a = rowsOf(matrix, n);
    Rows b = rowsOf(rightSide, columns);
    factor(a, b);
    Value* isSingular = builder.boolean(false);
    for (size_t k = 0; k < n; ++k) {
      Value* cancelled = real(0);
      for (size_t j = 0; j < k; ++j) cancelled = builder.add(cancelled, size(builder.multiply(a[k][j], a[j][k])));
      Value* noise = builder.select(builder.compare(Op::Less, cancelled, real(std::numeric_limits<double>::infinity())),
                                    builder.multiply(cancelled, real(std::numeric_limits<double>::epsilon())), real(0));
      isSingular = builder.binary(Op::Or, isSingular, builder.compare(Op::LessEqual, size(a[k][k]), noise));
    }
    builder.check(builder.unary(Op::Not, isSingular),
                  "the matrix is singular, so it has no inverse and a solve has no single answer");
    for (size_t i = 0; i < n; ++i)
      for (size_t k = 0; k < i; ++k) subtractMultiple(b[i], b[k], a[i][k]);
    substitute(b, false, [&](size_t i, size_t k) { return a[i][k]; });
    return arrayOf(b);
  }

  Value* solveTriangular(Value* matrix, Value* rightSide, size_t columns, bool isTransposed) {
    Rows l = rowsOf(matrix, n);
    Rows b = rowsOf(rightSide, columns);
    for (size_t i = 0; i < n; ++i)
      builder.check(builder.compare(Op::NotEqual, l[i][i], real(0)),
                    format("the triangular matrix is singular: its diagonal is 0 in row {}", i));
    substitute(b, !isTransposed, [&](size_t i, size_t k) { return isTransposed ? l[k][i] : l[i][k]; });
    return arrayOf(b);
  }

  Value* cholesky(Value* matrix) {
    Rows a = rowsOf(matrix, n);
    for (size_t i = 0; i < n; ++i) {
      for (size_t j = 0; j <= i; ++j) {
        for (size_t k = 0; k < j; ++k) a[i][j] = builder.subtract(a[i][j], roundedProduct(a[i][k], a[j][k]));
        if (j < i) a[i][j] = builder.binary(Op::Divide, a[i][j], a[j][j]);
      }
      builder.check(builder.compare(Op::Less, real(0), a[i][i]),
                    format("'cholesky' needs a positive definite matrix, but this one is indefinite, singular or NaN "
                           "from row {} on",
                           i));
      a[i][i] = builder.math(MathFunction::Sqrt, {a[i][i]});
      std::fill(a[i].begin() + static_cast<ptrdiff_t>(i) + 1, a[i].end(), real(0));
    }
    return arrayOf(a);
  }

private:
  using Rows = std::vector<Values>;

  Value* real(double number) { return builder.real(Type::f64(), number); }
  Value* size(Value* number) { return builder.math(MathFunction::Abs, {number}); }
  /// It cannot fuse with the subtraction that follows, so the same pivots are found to be zero as in the runtime.
  Value* roundedProduct(Value* left, Value* right) { return builder.add(builder.multiply(left, right), real(0)); }

  Rows rowsOf(Value* array, size_t columns) {
    Rows rows(n);
    for (size_t i = 0; i < n * columns; ++i)
      rows[i / columns].push_back(builder.elementAt(array, builder.integer(static_cast<int64_t>(i))));
    return rows;
  }

  Value* arrayOf(const Rows& rows) {
    Values elements;
    for (const Values& row : rows) append(elements, row);
    return builder.value(op::ArrayLiteral{elements}, Type::array(Type::f64()));
  }

  void swapIf(Value* condition, Values& first, Values& second) {
    for (size_t j = 0; j < first.size(); ++j) {
      Value* old = first[j];
      first[j] = builder.select(condition, second[j], old);
      second[j] = builder.select(condition, old, second[j]);
    }
  }

  void subtractMultiple(Values& target, const Values& source, Value* factor) {
    for (size_t j = 0; j < target.size(); ++j)
      target[j] = builder.subtract(target[j], builder.multiply(factor, source[j]));
  }

  /// Leaves L and U in a, and swaps the rows of b alike.
  void factor(Rows& a, Rows& b) {
    for (size_t k = 0; k < n; ++k) {
      for (size_t i = k + 1; i < n; ++i) {
        Value* isLarger = builder.compare(Op::Less, size(a[k][k]), size(a[i][k]));
        swapIf(isLarger, a[k], a[i]);
        swapIf(isLarger, b[k], b[i]);
      }
      // A pivot of 0 stops the program later, and must make no NaN before.
      Value* pivot = builder.select(builder.compare(Op::Equal, a[k][k], real(0)), real(1), a[k][k]);
      for (size_t i = k + 1; i < n; ++i) {
        a[i][k] = builder.binary(Op::Divide, a[i][k], pivot);
        for (size_t j = k + 1; j < n; ++j) a[i][j] = builder.subtract(a[i][j], roundedProduct(a[i][k], a[k][j]));
      }
    }
  }

  void substitute(Rows& b, bool runsDown, FunctionRef<Value*(size_t row, size_t column)> triangle) {
    for (size_t step = 0; step < n; ++step) {
      size_t i = runsDown ? step : n - 1 - step;
      for (size_t k = runsDown ? 0 : i + 1; k < (runsDown ? i : n); ++k) subtractMultiple(b[i], b[k], triangle(i, k));
      for (Value*& element : b[i]) element = builder.binary(Op::Divide, element, triangle(i, i));
    }
  }

  Builder& builder;
  size_t n;
};

/// 0 unless it is a small constant.
size_t sideOf(const Value* value) {
  int64_t side = integerConstant(value).value_or(0);
  return side > 0 && side <= longestSide ? side : 0;
}

/// Null if the call stays.
Value* expand(Builder& builder, const Function& callee, ValueSpan arguments) {
  if (callee.name == symbolOf(RuntimeFunction::Cholesky))
    return sideOf(arguments[1]) != 0 ? Expander(builder, sideOf(arguments[1])).cholesky(arguments[0]) : nullptr;
  bool isTriangular = callee.name == symbolOf(RuntimeFunction::SolveTriangular);
  if (!isTriangular && callee.name != symbolOf(RuntimeFunction::Solve)) return nullptr;
  size_t columns = sideOf(arguments[3]);
  if (sideOf(arguments[2]) == 0 || columns == 0) return nullptr;
  Expander expander(builder, sideOf(arguments[2]));
  if (!isTriangular) return expander.solve(arguments[0], arguments[1], columns);
  std::optional<bool> isTransposed = booleanConstant(arguments[4]);
  return isTransposed ? expander.solveTriangular(arguments[0], arguments[1], columns, *isTransposed) : nullptr;
}

} // namespace

bool expandSolves(Function& function, EffectAnalysis&) {
  // What a rule stands for is not to be read by `differentiate`.
  if (!function.rules.empty()) return false;
  bool changed = false;
  Rewriter rewriter(function);
  rewriter.run([&](Builder& builder, Inst& inst) {
    const Function* callee = inst.op == Op::Apply ? Call(inst).direct() : nullptr;
    if (!callee || callee->convention != Convention::Runtime) return true;
    Value* result = expand(builder, *callee, ValueSpan(inst.operands).subspan(1));
    if (result) rewriter.replace(inst.result(), result);
    changed |= result != nullptr;
    return result == nullptr;
  });
  return changed;
}

} // namespace talus

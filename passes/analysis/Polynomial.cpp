#include "passes/analysis/Polynomial.h"

#include <algorithm>

namespace talus {
namespace {

constexpr unsigned mostSteps = 24;
constexpr int64_t largestConstant = int64_t{1} << 30;

} // namespace

bool Polynomial::ByNumbers::operator()(const Monomial& left, const Monomial& right) const {
  return std::ranges::lexicographical_compare(left, right, {}, &Value::id, &Value::id);
}

Polynomial::Polynomial(int64_t coefficient, Monomial atoms) {
  std::ranges::sort(atoms, {}, &Value::id);
  if (coefficient != 0) coefficients[std::move(atoms)] = coefficient;
}

Polynomial Polynomial::of(Value* value) {
  unsigned steps = 0;
  return expand(value, steps);
}

Polynomial Polynomial::expand(Value* value, unsigned& steps) {
  if (auto number = integerConstant(value)) return Polynomial(*number);
  if (!value->def || ++steps > mostSteps) return Polynomial(1, {value});
  if (auto negation = value->match<op::Negate>()) return Polynomial() - expand(negation->operand, steps);
  Op op = value->def->op;
  if (op != Op::Add && op != Op::Subtract && op != Op::Multiply) return Polynomial(1, {value});
  Polynomial left = expand(value->def->as<op::Binary>().left, steps);
  Polynomial right = expand(value->def->as<op::Binary>().right, steps);
  return op == Op::Add ? left + right : op == Op::Subtract ? left - right : left * right;
}

std::optional<int64_t> Polynomial::constant() const {
  if (coefficients.empty()) return 0;
  const auto& [atoms, number] = *coefficients.rbegin();
  return atoms.empty() && number >= -largestConstant && number <= largestConstant ? std::optional(number)
                                                                                  : std::nullopt;
}

Value* Polynomial::emit(Builder& builder) const {
  Value* sum = builder.integer(0);
  for (const auto& [atoms, coefficient] : coefficients) {
    Value* term = builder.integer(coefficient);
    for (Value* atom : atoms) term = builder.multiply(term, atom);
    sum = builder.add(sum, term);
  }
  return sum;
}

Polynomial& Polynomial::operator+=(const Polynomial& other) {
  for (const auto& [atoms, coefficient] : other.coefficients) {
    int64_t& sum = coefficients[atoms];
    sum = static_cast<int64_t>(static_cast<uint64_t>(sum) + static_cast<uint64_t>(coefficient));
    if (sum == 0) coefficients.erase(atoms);
  }
  return *this;
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial product;
  for (const auto& [left, a] : coefficients)
    for (const auto& [right, b] : other.coefficients)
      product +=
          Polynomial(static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b)), joined(left, right));
  return product;
}

} // namespace talus

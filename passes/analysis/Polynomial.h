// `Int`s as sums of products, so that two subscripts can be compared whatever their spelling.
#pragma once

#include "ir/Builder.h"

#include <map>

namespace talus {

/// Its arithmetic wraps, as that of `Int` does. All its atoms belong to one function.
class Polynomial {
public:
  /// A product of atoms, in the order of their numbers. The empty one is 1.
  using Monomial = Values;
  struct ByNumbers {
    bool operator()(const Monomial& left, const Monomial& right) const;
  };
  using Terms = std::map<Monomial, int64_t, ByNumbers>;

  Polynomial() = default;
  explicit Polynomial(int64_t coefficient, Monomial atoms = {});
  /// Looks through sums, differences and products. Whatever else it meets is an atom.
  static Polynomial of(Value* value);

  /// No coefficient is 0.
  const Terms& terms() const { return coefficients; }
  /// Its value, if it has no atoms and is so small that products of two such cannot overflow.
  std::optional<int64_t> constant() const;
  Value* emit(Builder& builder) const;

  bool operator==(const Polynomial&) const = default;
  Polynomial& operator+=(const Polynomial& other);
  Polynomial operator+(const Polynomial& other) const { return Polynomial(*this) += other; }
  Polynomial operator-(const Polynomial& other) const { return *this + other * Polynomial(-1); }
  Polynomial operator*(const Polynomial& other) const;

private:
  static Polynomial expand(Value* value, unsigned& steps);

  Terms coefficients;
};

} // namespace talus

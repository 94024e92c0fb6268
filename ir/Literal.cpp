#include "ir/Literal.h"

#include "ir/Scalars.h"

#include <cmath>

namespace talus {

int64_t Literal::integer() const {
  if (which != Kind::Real) return bits;
  return std::abs(real()) < 0x1p63 ? static_cast<int64_t>(real()) : 0;
}

Literal Literal::as(Type type) const {
  Type scalar = scalarOf(type);
  if (scalar.is(TypeKind::String)) return ofText(text());
  if (scalar.is(TypeKind::Float)) return ofReal(static_cast<float>(real()));
  if (scalar.is(TypeKind::Double)) return ofReal(real());
  return isScalar(scalar) ? ofInteger(integer()) : *this;
}

} // namespace talus

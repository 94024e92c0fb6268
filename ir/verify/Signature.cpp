#include "ir/verify/Signature.h"

#include <algorithm>

namespace talus::verify {

bool holdsTangent(Type type) {
  return type.isGeneric() && (type.is(TypeKind::Tangent) || std::ranges::any_of(type.arguments(), holdsTangent) ||
                              std::ranges::any_of(type.parameters(), holdsTangent, &Parameter::type));
}

void requireType(Type found, Type wanted, std::string_view what) {
  require(found == wanted || holdsTangent(found) || holdsTangent(wanted), "{} has type '{}', but must have '{}'", what,
          found, wanted);
}

void requireTypes(ValueSpan values, const Types& wanted, std::string_view noun) {
  require(values.size() == wanted.size(), "the number of {}s is {}, but must be {}", noun, values.size(),
          wanted.size());
  for (size_t i = 0; i < values.size(); ++i)
    if (values[i]->type != wanted[i]) requireType(values[i]->type, wanted[i], format("{} {}", noun, i));
}

void requireIndices(std::span<const int> indices, size_t count, std::string_view noun) {
  for (size_t i = 0; i < indices.size(); ++i) {
    require(static_cast<size_t>(indices[i]) < count, "there is no {} {}", noun, indices[i]);
    require(i == 0 || indices[i - 1] < indices[i], "the {} indices must rise", noun);
  }
}

Type Signature::operand(size_t position) const {
  require(position < inst.operands.size(), "operand {} is missing", position);
  return inst.operands[position]->type;
}

Type Signature::result() const {
  require(inst.results.size() == 1, "the number of results is {}, but must be 1", inst.results.size());
  return inst.result()->type;
}

} // namespace talus::verify

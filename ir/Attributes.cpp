#include "ir/Attributes.h"

#include "support/Location.h"

namespace talus {

size_t Attributes::hash() const {
  auto bits = static_cast<size_t>(number) ^ reinterpret_cast<uintptr_t>(function);
  return (bits * 31 + choice) ^ (text.empty() ? 0 : std::hash<std::string_view>()(text));
}

void Attributes::setLiteral(Literal literal) {
  choice = static_cast<uint8_t>(literal.kind());
  number = literal.bits;
  text = literal.text().empty() ? std::string_view() : intern(literal.text());
}

} // namespace talus

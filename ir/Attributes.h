#pragma once

#include "ir/Fields.h"

namespace talus {

/// Where the attributes of any instruction are kept, so that all can be copied and compared alike. Only the code that
/// reads the declarations knows which slot means what; all other code names an attribute through `Inst::as`.
class Attributes {
public:
  bool operator==(const Attributes&) const = default;
  size_t hash() const;

  Literal literal() const { return {static_cast<Literal::Kind>(choice), number, text}; }
  void setLiteral(Literal literal);

  /// The value of an enumeration.
  uint8_t choice = 0;
  int64_t number = 0;
  /// Interned.
  std::string_view text;
  Indices indices;
  std::vector<Type> types;
  Function* function = nullptr;
};

} // namespace talus

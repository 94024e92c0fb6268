// The fields of a struct of Instructions.h. C++20 cannot list them, but it can count them and then bind them.
#pragma once

#include "ir/Fields.h"

namespace talus {

/// As many as `withFields` can bind.
inline constexpr size_t mostFields = 6;

/// Converts to the type of any field, so a struct has as many fields as the `AnyField`s that its initializer accepts.
/// It does not convert to an aggregate, so that the fields of a base such as `op::Binary` are counted one by one.
struct AnyField {
  template <class Field>
    requires(!std::is_aggregate_v<Field> && !std::is_same_v<Field, Value*>)
  operator Field() const;
};

template <class Fields, class... Known> constexpr size_t countFields() {
  if constexpr (requires { Fields{Known{}..., AnyField{}}; })
    return countFields<Fields, Known..., AnyField>();
  else
    return sizeof...(Known);
}

/// Calls `use` with all the fields as its arguments.
template <class Fields, class User> constexpr auto withFields(Fields& fields, User use) {
  constexpr size_t count = std::is_empty_v<Fields> ? 0 : countFields<std::remove_const_t<Fields>>();
  if constexpr (count == 0) {
    return use();
  } else if constexpr (count == 1) {
    auto& [a] = fields;
    return use(a);
  } else if constexpr (count == 2) {
    auto& [a, b] = fields;
    return use(a, b);
  } else if constexpr (count == 3) {
    auto& [a, b, c] = fields;
    return use(a, b, c);
  } else if constexpr (count == 4) {
    auto& [a, b, c, d] = fields;
    return use(a, b, c, d);
  } else if constexpr (count == 5) {
    auto& [a, b, c, d, e] = fields;
    return use(a, b, c, d, e);
  } else {
    auto& [a, b, c, d, e, f] = fields;
    return use(a, b, c, d, e, f);
  }
}

template <class Field> inline constexpr bool isOperandField = false;
template <Use use> inline constexpr bool isOperandField<Operand<use>> = true;
template <Use use, Length length> inline constexpr bool isOperandField<OperandList<use, length>> = true;

/// The position of a field in `OpInfo::operands`.
template <class Fields, class Field>
  requires isOperandField<Field>
consteval size_t operandFieldIndex(Field Fields::* wanted) {
  Fields fields{};
  size_t index = 0;
  bool isFound = false;
  auto pass = [&]<class Other>(Other& field) {
    if constexpr (std::is_same_v<Other, Field>) isFound |= &field == &(fields.*wanted);
    if (!isFound && isOperandField<Other>) ++index;
  };
  withFields(fields, [&](auto&... field) { (pass(field), ...); });
  return index;
}

} // namespace talus

#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace talus {

/// Text for a string, a number, or anything with a `str()`.
template <class T> std::string toText(const T& value) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::string(std::string_view(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return std::to_string(value);
  } else {
    return value.str();
  }
}

std::string fillPlaceholders(std::string_view pattern, std::initializer_list<std::string> arguments);

/// Replaces each `{}` in `pattern` by the next argument.
template <class... Arguments> std::string format(std::string_view pattern, const Arguments&... arguments) {
  return fillPlaceholders(pattern, {toText(arguments)...});
}

} // namespace talus

// `String(format:)`. Its arguments come as their descriptions, which hold every digit.
#include "runtime/Runtime.h"
#include "runtime/io/NumberText.h"

#include <algorithm>
#include <cstdio>

namespace talus::runtime {
namespace {

constexpr size_t nowhere = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

[[noreturn]] void stopOnFormat(std::string_view format, const std::string& cause) {
  stop("the format '" + std::string(format) + "' " + cause);
}

/// One conversion, such as `%-8.3lf`.
struct Conversion {
  /// From the `%` to the precision.
  std::string layout;
  char kind;
};

/// Takes it off the front of `rest`. A width or a precision has at most three digits.
std::optional<Conversion> takeConversion(std::string_view& rest) {
  const auto skip = [&](size_t from, std::string_view allowed, size_t most) {
    return std::min({rest.find_first_not_of(allowed, from), from + most, rest.size()});
  };
  size_t end = skip(skip(1, "-+ 0", 4), digits, 3);
  if (rest.substr(end).starts_with('.')) end = skip(end + 1, digits, 3);
  const size_t letter = skip(end, "l", 2);
  if (letter == rest.size() || std::string_view("difeEgG@s%").find(rest[letter]) == nowhere) return std::nullopt;
  Conversion conversion{std::string(rest.substr(0, end)), rest[letter]};
  rest.remove_prefix(letter + 1);
  return conversion;
}

template <class T> std::string printed(const std::string& specification, T value) {
  std::string text(std::snprintf(nullptr, 0, specification.c_str(), value), ' ');
  std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
  return text;
}

std::optional<std::string> convert(const Conversion& conversion, std::string_view argument) {
  const auto& [layout, kind] = conversion;
  if (kind == '@' || kind == 's') return printed(layout + 's', std::string(argument).c_str());
  if (kind == 'd' || kind == 'i') {
    const std::optional<int64_t> whole = parseInt(argument);
    return whole ? std::optional(printed(layout + "lld", static_cast<long long>(*whole))) : std::nullopt;
  }
  const std::optional<double> number = parseDouble(argument);
  return number ? std::optional(printed(layout + kind, *number)) : std::nullopt;
}

} // namespace

extern "C" void talus_format(const String* format, const Array<String>* arguments, String* result) {
  const std::string_view whole = view(*format);
  std::string_view rest = whole;
  std::string text;
  const String* next = arguments->begin();
  for (size_t start = 0; (start = rest.find('%')) != nowhere;) {
    text += rest.substr(0, start);
    rest.remove_prefix(start);
    const std::optional<Conversion> conversion = takeConversion(rest);
    if (!conversion) stopOnFormat(whole, "has a conversion other than %d, %f, %e, %g, %@ and %%");
    if (conversion->kind == '%') {
      text += '%';
      continue;
    }
    if (next == arguments->end()) stopOnFormat(whole, "has more conversions than arguments");
    const std::optional<std::string> piece = convert(*conversion, view(*next));
    if (!piece) stopOnFormat(whole, "cannot show '" + std::string(view(*next)) + "' by %" + conversion->kind);
    text += *piece;
    ++next;
  }
  if (next != arguments->end()) stopOnFormat(whole, "has fewer conversions than arguments");
  *result = makeString(text.append(rest));
}

} // namespace talus::runtime

// `String(format:)`. Its arguments come as their descriptions, which hold every digit.
//
// C's `printf` shows a `Float` as the `Double` of equal value, whose digits differ from those of its description. So a
// `Float` comes as both: "0.1", `floatSeparator`, "0.10000000149011612".
#include "runtime/Runtime.h"
#include "runtime/io/NumberText.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace talus::runtime {
namespace {

constexpr size_t nowhere = std::string_view::npos;
using namespace std::string_view_literals;
constexpr std::string_view floatSeparator = "\0Double\0"sv;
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

/// A host program may have set a locale with a decimal comma.
class PlainLocaleScope {
public:
  PlainLocaleScope() = default;
  PlainLocaleScope(const PlainLocaleScope&) = delete;
  PlainLocaleScope& operator=(const PlainLocaleScope&) = delete;
  ~PlainLocaleScope() { uselocale(outer); }

private:
  locale_t outer = uselocale(plainLocale());
};

template <class T> std::string printed(const std::string& specification, T value) {
  const PlainLocaleScope scope;
  std::string text(std::snprintf(nullptr, 0, specification.c_str(), value), ' ');
  std::snprintf(text.data(), text.size() + 1, specification.c_str(), value);
  return text;
}

/// As `%s` lays it out, but the width and the precision count Unicode scalars, as `count` does, and not bytes.
std::string laidOut(const std::string& layout, std::string_view text) {
  const size_t widthAt = std::min(layout.find_first_not_of("%-+ 0"), layout.size());
  const size_t point = layout.find('.');
  const size_t width = std::strtoul(&layout[widthAt], nullptr, 10);
  const size_t most = point == nowhere ? nowhere : std::strtoul(&layout[point + 1], nullptr, 10);
  size_t scalars = 0;
  size_t end = 0;
  for (; end < text.size(); ++end) {
    const bool startsScalar = (static_cast<unsigned char>(text[end]) & 0xC0U) != 0x80;
    if (startsScalar && scalars == most) break;
    scalars += startsScalar;
  }
  const std::string shown(text.substr(0, end));
  const std::string padding(width - std::min(width, scalars), ' ');
  return layout.find('-') == nowhere ? padding + shown : shown + padding;
}

std::string_view descriptionIn(std::string_view argument) { return argument.substr(0, argument.find(floatSeparator)); }

std::optional<std::string> convert(const Conversion& conversion, std::string_view argument) {
  const auto& [layout, kind] = conversion;
  if (kind == '@' || kind == 's') return laidOut(layout, descriptionIn(argument));
  if (const size_t end = argument.find(floatSeparator); end != nowhere)
    argument.remove_prefix(end + floatSeparator.size());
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
    if (!piece)
      stopOnFormat(whole, "cannot show '" + std::string(descriptionIn(view(*next))) + "' by %" + conversion->kind);
    text += *piece;
    ++next;
  }
  if (next != arguments->end()) stopOnFormat(whole, "has fewer conversions than arguments");
  *result = makeString(text.append(rest));
}

} // namespace talus::runtime

#include "runtime/io/NumberText.h"

#include "runtime/Runtime.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace talus::runtime {
namespace {

template <class Real> std::string describeReal(Real number) {
  if (std::isnan(number)) return "nan";
  if (std::isinf(number)) return number < 0 ? "-inf" : "inf";
  const Real size = std::abs(number);
  const Real largestExactWhole = std::ldexp(Real(1), std::numeric_limits<Real>::digits);
  const bool isPlain = size == 0 || (size >= Real(1e-4) && size <= largestExactWhole);
  const auto format = isPlain ? std::chars_format::fixed : std::chars_format::scientific;
  char digits[40];
  const std::string text(digits, std::to_chars(digits, std::end(digits), number, format).ptr);
  return isPlain && text.find('.') == std::string::npos ? text + ".0" : text;
}

String formatted(double number, std::chars_format format, int64_t digits) {
  if (!std::isfinite(number)) return makeString(describe(number));
  constexpr size_t roomBesideDigits = 320;
  std::string text(roomBesideDigits + digits, ' ');
  text.resize(std::to_chars(text.data(), text.data() + text.size(), number, format, static_cast<int>(digits)).ptr -
              text.data());
  return makeString(text);
}

/// `from_chars` takes no plus sign.
std::string_view withoutPlus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

} // namespace

locale_t plainLocale() {
  static const locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
  return locale;
}

std::optional<int64_t> parseInt(std::string_view text) {
  text = withoutPlus(text);
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::string describe(double number) { return describeReal(number); }
std::string describe(float number) { return describeReal(number); }

std::optional<double> parseDouble(std::string_view text) {
  text = withoutPlus(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc::invalid_argument || end != text.data() + text.size()) return std::nullopt;
  if (error == std::errc()) return number;
  // Out of range, `from_chars` does not tell on which side.
  return strtod_l(std::string(text).c_str(), nullptr, plainLocale());
}

extern "C" {

void talus_describe_int(const int64_t* number, String* text) { *text = makeString(std::to_string(*number)); }
void talus_describe_double(const double* number, String* text) { *text = makeString(describe(*number)); }
void talus_describe_float(const float* number, String* text) { *text = makeString(describe(*number)); }

void talus_format_fixed(const double* number, const int64_t* digits, String* text) {
  *text = formatted(*number, std::chars_format::fixed, *digits);
}

void talus_format_significant(const double* number, const int64_t* digits, String* text) {
  *text = formatted(*number, std::chars_format::general, *digits);
}

void talus_parse_int(const String* text, int64_t* number, bool* isValid) {
  const auto parsed = parseInt(view(*text));
  *number = parsed.value_or(0);
  *isValid = parsed.has_value();
}

void talus_parse_double(const String* text, double* number, bool* isValid) {
  const auto parsed = parseDouble(view(*text));
  *number = parsed.value_or(0);
  *isValid = parsed.has_value();
}
}

} // namespace talus::runtime

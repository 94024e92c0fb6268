#include "runtime/io/Cell.h"

#include "runtime/io/NumberText.h"
#include "runtime/io/PlainText.h"

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <string>

namespace talus::runtime {
namespace {

constexpr size_t nowhere = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

bool isDigit(char c) { return c >= '0' && c <= '9'; }
bool allDigits(std::string_view text) { return std::ranges::all_of(text, isDigit); }
size_t signLength(std::string_view cell) { return cell.starts_with('-') || cell.starts_with('+') ? 1 : 0; }

/// A number cut into its parts: `-`, `1.234,5` and `+03`.
struct Parts {
  std::string_view sign;
  std::string_view mantissa;
  std::optional<std::string_view> exponent;
};

Parts splitParts(std::string_view cell) {
  const size_t signs = signLength(cell);
  Parts parts{cell.substr(0, signs), cell.substr(signs), std::nullopt};
  const std::string_view rest = parts.mantissa;
  if (const size_t letter = rest.find_first_of("eEdDqQ"); letter != nowhere)
    return {parts.sign, rest.substr(0, letter), rest.substr(letter + 1)};
  // Fortran drops the letter before an exponent of three digits.
  const size_t sign = rest.find_first_of("+-");
  if (sign != nowhere && sign + 4 == rest.size() && rest.find('.') < sign)
    return {parts.sign, rest.substr(0, sign), rest.substr(sign)};
  return parts;
}

/// Whether `whole` is up to three digits, not starting with 0, then groups of three after one kind of separator.
bool isWellGrouped(std::string_view whole) {
  constexpr char separators[] = {'.', ',', '\'', ' ', groupingSpace, 0};
  const size_t first = whole.find_first_not_of(digits);
  if (first == 0 || first > 3 || whole[0] == '0' || whole.find_first_of(separators) != first) return false;
  if ((whole.size() - first) % 4 != 0) return false;
  for (size_t i = first; i < whole.size(); i += 4)
    if (whole[i] != whole[first] || !allDigits(whole.substr(i + 1, 3))) return false;
  return true;
}

/// The number whose decimal mark is at `point`, which may be nowhere.
std::optional<double> assemble(const Parts& parts, size_t point) {
  const std::string_view whole = parts.mantissa.substr(0, point);
  const std::string_view fraction = point == nowhere ? "" : parts.mantissa.substr(point + 1);
  if (!allDigits(fraction) || (!allDigits(whole) && !isWellGrouped(whole))) return std::nullopt;
  std::string plain(parts.sign);
  std::ranges::copy_if(whole, std::back_inserter(plain), isDigit);
  plain.append(".").append(fraction);
  if (parts.exponent) plain.append("e").append(*parts.exponent);
  const std::optional<double> value = parseDouble(plain);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

} // namespace

std::optional<CellNumber> parseCell(std::string_view cell) {
  const std::optional<double> plain = parseDouble(cell);
  if (std::ranges::none_of(cell, isDigit)) return plain ? std::optional(CellNumber{.value = *plain}) : std::nullopt;
  // Nearly every cell is of this kind.
  if (plain && std::isfinite(*plain) && !isWellGrouped(cell.substr(signLength(cell))))
    return CellNumber{.value = *plain, .decimalMark = cell.find('.') == nowhere ? '\0' : '.'};

  const Parts parts = splitParts(cell);
  const size_t last = parts.mantissa.find_last_of(".,");
  const char mark = last == nowhere ? '\0' : parts.mantissa[last];
  const bool repeats = mark != 0 && parts.mantissa.find(mark) != last;
  const std::optional<double> value = assemble(parts, repeats ? nowhere : last);
  if (!value) return std::nullopt;

  if (repeats) return CellNumber{.value = *value, .decimalMark = mark == '.' ? ',' : '.', .isGrouped = true};
  if (mark != 0 && !parts.exponent && isWellGrouped(parts.mantissa))
    return CellNumber{.value = *value, .ambiguousMark = mark, .groupedValue = assemble(parts, nowhere).value_or(0)};
  return CellNumber{.value = *value, .decimalMark = mark, .isGrouped = parts.mantissa.find_first_of(".,") != last};
}

bool startsWithErrorValue(std::string_view text) {
  // In English, German, French and Spanish.
  constexpr std::string_view errors[] = {"#N/A",     "#DIV/0!", "#VALUE!", "#REF!",    "#NUM!",    "#NAME?", "#NULL!",
                                         "#SPILL!",  "#CALC!",  "#NV",     "#WERT!",   "#BEZUG!",  "#ZAHL!", "#VALEUR!",
                                         "#NOMBRE!", "#NOM?",   "#N/D",    "#¡DIV/0!", "#¡VALOR!", "#¡REF!", "#¡NUM!"};
  const auto startsText = [&](std::string_view error) {
    return text.starts_with(error) && (text == error || !std::isalnum(static_cast<unsigned char>(text[error.size()])));
  };
  return std::ranges::any_of(errors, startsText);
}

bool resemblesData(std::string_view cell) {
  constexpr std::string_view missing[] = {"na", "n/a", "null", "none", "?", "-", "--", "."};
  const auto isCell = [&](std::string_view word) {
    return word.size() == cell.size() && strncasecmp(word.data(), cell.data(), word.size()) == 0;
  };
  constexpr std::string_view signs = "+-.,<>~$(€£¥";
  // The currency signs and dashes of a one-byte encoding have been decoded as this character.
  constexpr std::string_view undecoded = "\uFFFD";
  size_t start = cell.find_first_not_of(signs);
  if (start != nowhere && cell.substr(start).starts_with(undecoded))
    start = cell.find_first_not_of(signs, start + undecoded.size());
  return (start != nowhere && isDigit(cell[start])) || parseCell(cell) || std::ranges::any_of(missing, isCell) ||
         startsWithErrorValue(cell);
}

} // namespace talus::runtime

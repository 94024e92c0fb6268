#include "frontend/syntax/Unicode.h"

#include <bit>

namespace talus::syntax {
namespace {

struct Range {
  char32_t first, last;
};

constexpr Range notInNames[] = {{0x80, 0xA9},     {0xAB, 0xB1},     {0xB6, 0xB6},     {0xBB, 0xBB},
                                {0xBF, 0xBF},     {0xD7, 0xD7},     {0xF7, 0xF7},     {0x1680, 0x1680},
                                {0x2000, 0x200C}, {0x200E, 0x206F}, {0x2190, 0x2BFF}, {0x2E00, 0x2E7F},
                                {0x3000, 0x3003}, {0x3008, 0x3020}, {0xFEFF, 0xFEFF}};

/// The least value that needs each length.
constexpr char32_t leastOfLength[] = {0, 0, 0x80, 0x800, 0x10000};

} // namespace

bool isUnicodeScalar(char32_t value) { return value <= 0x10FFFF && (value < 0xD800 || value > 0xDFFF); }

CodePoint decodeUtf8(std::string_view text) {
  auto lead = static_cast<unsigned char>(text[0]);
  unsigned length = std::countl_one(lead);
  if (length == 0) return {lead, 1};
  if (length == 1 || length > 4 || length > text.size()) return {};
  char32_t value = lead & (0x7FU >> length);
  for (unsigned i = 1; i < length; ++i) {
    auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0U) != 0x80) return {};
    value = value << 6U | (next & 0x3FU);
  }
  if (value < leastOfLength[length] || !isUnicodeScalar(value)) return {};
  return {value, length};
}

void appendUtf8(std::string& text, char32_t value) {
  if (value < 0x80) return text.push_back(static_cast<char>(value));
  unsigned length = 2;
  while (length < 4 && value >= leastOfLength[length + 1]) ++length;
  text.push_back(static_cast<char>(0xFF00U >> length | value >> 6 * (length - 1)));
  for (unsigned i = length - 1; i-- > 0;) text.push_back(static_cast<char>(0x80U | (value >> 6 * i & 0x3FU)));
}

bool isNameCharacter(char32_t value) {
  if (value < 0x80) {
    char32_t lower = value | 0x20U;
    return (lower >= 'a' && lower <= 'z') || (value >= '0' && value <= '9') || value == '_';
  }
  for (Range range : notInNames)
    if (value >= range.first && value <= range.last) return false;
  return true;
}

} // namespace talus::syntax

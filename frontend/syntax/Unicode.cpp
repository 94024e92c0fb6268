#include "frontend/syntax/Unicode.h"

#include <llvm/Support/ConvertUTF.h>

namespace talus::syntax {
namespace {

struct Range {
  char32_t first, last;
};

/// The spaces, punctuation and mathematical symbols beyond ASCII.
constexpr Range notInNames[] = {{0x80, 0xA9},     {0xAB, 0xB1},     {0xB6, 0xB6},     {0xBB, 0xBB},
                                {0xBF, 0xBF},     {0xD7, 0xD7},     {0xF7, 0xF7},     {0x1680, 0x1680},
                                {0x2000, 0x200C}, {0x200E, 0x206F}, {0x2190, 0x2BFF}, {0x2E00, 0x2E7F},
                                {0x3000, 0x3003}, {0x3008, 0x3020}, {0xFEFF, 0xFEFF}};

} // namespace

CodePoint decodeUtf8(std::string_view text) {
  const auto* start = reinterpret_cast<const llvm::UTF8*>(text.data());
  // The lexer asks about every character, and nearly all are ASCII.
  if (*start < 0x80) return {*start, 1};
  const llvm::UTF8* next = start;
  llvm::UTF32 value = 0;
  if (llvm::convertUTF8Sequence(&next, start + text.size(), &value, llvm::strictConversion) != llvm::conversionOK)
    return {};
  return {value, static_cast<unsigned>(next - start)};
}

bool appendUtf8(std::string& text, char32_t value) {
  char bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
  char* end = bytes;
  if (!llvm::ConvertCodePointToUTF8(value, end)) return false;
  text.append(bytes, end);
  return true;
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

// Most changes of bytes end in the parser. A word or a line in the place of another reaches the checks behind it.
#include "Fuzzing.h"

#include <cctype>
#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

namespace {

struct Piece {
  size_t start;
  size_t length;
};

std::vector<Piece> piecesOf(std::string_view text, bool areLines) {
  auto belongs = [&](char c) { return areLines ? c != '\n' : std::isalnum(static_cast<unsigned char>(c)) != 0; };
  std::vector<Piece> pieces;
  for (size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && belongs(text[end])) ++end;
    if (end != start) pieces.push_back({start, end - start});
  }
  return pieces;
}

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity, unsigned seed) {
  std::mt19937 random(seed);
  std::string text(talus::fuzz::textOf(data, size));
  std::vector<Piece> pieces = piecesOf(text, random() % 4 == 0);
  if (pieces.empty() || random() % 4 == 0) return LLVMFuzzerMutate(data, size, capacity);
  Piece replaced = pieces[random() % pieces.size()];
  Piece other = pieces[random() % pieces.size()];
  text.replace(replaced.start, replaced.length, random() % 8 == 0 ? "" : text.substr(other.start, other.length));
  return text.copy(reinterpret_cast<char*>(data), capacity);
}

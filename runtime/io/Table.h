// Tables of numbers, to and from the bytes of a file.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace talus::runtime {

struct Table {
  int64_t rows = 0;
  int64_t columns = 0;
  /// In row order.
  std::vector<double> elements;
};

/// Thrown for bytes that are not a table, or that could be read in more than one way.
struct TableError {
  /// It starts with the place, where there is one, but does not name the file.
  std::string cause;
};

/// The bytes of a table's file in UTF-8, with U+FFFD for each that could not be decoded. It refuses what is not text.
std::string tableText(std::string_view bytes);

/// The bytes of a text file as `plainText`. They must not be empty.
std::string decodedText(std::string_view bytes);

/// Reads `.npy` or delimited text, whichever the bytes are. Lines to skip count only in text.
Table parseTable(std::string_view bytes, int64_t skipLines);

struct TableView {
  int64_t rows;
  int64_t columns;
  std::span<const double> elements;
  /// Whether the numbers are to be written as `Float`s.
  bool isSingle;
};

std::string formatDelimited(const TableView& table, char delimiter);

/// The contents of a `.npy` file of any rank.
struct NpyArray {
  std::vector<int64_t> shape;
  /// In row order.
  std::vector<double> elements;
};

NpyArray parseNpyArray(std::string_view bytes);
std::string formatNpy(std::span<const int64_t> shape, std::span<const double> elements, bool isSingle);

bool isNpy(std::string_view bytes);
Table parseNpy(std::string_view bytes);
std::string formatNpy(const TableView& table);

} // namespace talus::runtime

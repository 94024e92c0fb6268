#pragma once

#include "ir/Inst.h"

#include <string>

namespace talus {

/// An instruction's name, flags and attributes as TIL text and module files store them: by name, and with no check.
/// Both are written from this form and read into it, so they agree, and are upgraded alike.
struct SpelledOperation {
  /// `[sin]`, `[reversed]`, `[order 2]` or `[wrt 0, 1]`.
  struct Bracket {
    std::string_view word;
    std::vector<int64_t> numbers;
  };

  std::string_view name;
  std::vector<Bracket> brackets;
  std::string_view text;
  Function* function = nullptr;
  std::vector<Type> types;
  Indices path;
  /// The number of a `constant`.
  std::optional<int64_t> integer;
  std::optional<double> real;

  static SpelledOperation of(const Operation& operation);
  /// Whether some instruction takes a bracket that starts with this word.
  static bool isBracketWord(std::string_view word);

  /// Removes the bracket with this word and gives its numbers, if there is one.
  std::optional<std::vector<int64_t>> takeBracket(std::string_view word);

  struct Reading {
    /// Missing if the name is unknown, or after a `fault`.
    std::optional<Operation> operation;
    std::string fault;
    /// The attributes that the instruction does not have, each as a phrase.
    std::vector<std::string> ignored;
  };
  /// The instruction that this spells, in this release or an earlier one. `result` is the type of its first result, if
  /// it has any. The operands are not checked.
  Reading read(Values operands, Type result) &&;
};

} // namespace talus

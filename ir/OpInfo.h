// The declarations of Instructions.h as data, for code that treats all instructions alike.
#pragma once

#include "ir/Fields.h"

#include <optional>

namespace talus {

struct OperandInfo {
  Use use;
  Length length;
};

struct AttributeInfo {
  /// Where `Attributes` keeps it. A literal takes `choice`, `number` and `text` together.
  enum class Slot : uint8_t { Choice, Number, Text, Indices, Types, Function, Literal };
  Slot slot;
  /// Of a number or a list of indices. A path has none.
  std::string_view keyword;
  /// Of a choice: the spelling of each value.
  std::span<const std::string_view> words;
  /// Of a number: its value where it is not spelled, and its range.
  int64_t usual = 0;
  int64_t least = 0;
  int64_t most = 0;
};

struct OpInfo : Declaration {
  std::span<const OperandInfo> operands;
  std::span<const AttributeInfo> attributes;

  Flags allowedFlags() const { return traits.flags | markFlags; }
};

/// In the order of `Op`.
extern const std::span<const OpInfo> allOps;

inline const OpInfo& infoOf(Op op) { return allOps[static_cast<size_t>(op)]; }
inline std::string_view spelling(Op op) { return infoOf(op).spelling; }
inline Effect effectOf(Op op) { return infoOf(op).effect; }
inline const Traits& traitsOf(Op op) { return infoOf(op).traits; }
std::optional<Op> opNamed(std::string_view name);

} // namespace talus

// The fixed bytes at the start of a module file, which tell whether the rest can be trusted.
#pragma once

#include "support/Diagnostics.h"

#include <optional>

namespace talus::serialization {

inline constexpr std::string_view magic = "TALUSMOD";
/// The format that is written. Each earlier one is read too.
inline constexpr uint64_t formatVersion = 2;

uint64_t hashBytes(std::string_view bytes);

/// The whole file for a FlatBuffer.
std::string seal(std::string_view payload, uint64_t version = formatVersion);

struct Payload {
  /// The FlatBuffer.
  std::string_view bytes;
  uint64_t version;
};
/// Nothing after an error.
std::optional<Payload> unseal(std::string_view file, const std::string& path, Diagnostics& diagnostics, Location blame);

void reportDamage(const std::string& path, std::string_view cause, Diagnostics& diagnostics, Location blame);

} // namespace talus::serialization

// The fixed bytes at the start of a module file, which tell whether the rest can be trusted.
#pragma once

#include "support/Diagnostics.h"

#include <optional>

namespace talus::serialization {

inline constexpr std::string_view magic = "TALUSMOD";
inline constexpr uint64_t formatVersion = 1;

uint64_t hashBytes(std::string_view bytes);

/// The whole file for a FlatBuffer.
std::string seal(std::string_view payload);
/// The FlatBuffer in a file, or nothing after an error.
std::optional<std::string_view> unseal(std::string_view file, const std::string& path, Diagnostics& diagnostics,
                                       Location blame);

void reportDamage(const std::string& path, std::string_view cause, Diagnostics& diagnostics, Location blame);

} // namespace talus::serialization

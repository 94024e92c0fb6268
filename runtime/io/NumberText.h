// Numbers as text, whatever the locale.
#pragma once

#include <locale.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace talus::runtime {

/// The shortest digits that read back as `number`, laid out as Swift prints them.
std::string describe(double number);
std::string describe(float number);

std::optional<int64_t> parseInt(std::string_view text);

/// Reads all of `text` as a decimal number, `inf` or `nan`. One that is too large becomes infinite.
std::optional<double> parseDouble(std::string_view text);

/// The locale "C", whatever a host program has set.
locale_t plainLocale();

} // namespace talus::runtime

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace talus {

/// The 128-bit XXH3 of `bytes`, as 32 hexadecimal digits.
std::string hashText(std::string_view bytes);

/// Hashes a list of texts. Their lengths count too, so {"ab", "c"} and {"a", "bc"} differ.
class Hasher {
public:
  Hasher& add(std::string_view text);
  std::string finish() const { return hashText(bytes); }

private:
  std::string bytes;
};

} // namespace talus

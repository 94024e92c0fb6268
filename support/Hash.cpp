#include "support/Hash.h"

#include <xxhash.h>

namespace talus {

std::string hashText(std::string_view bytes) {
  XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  std::string text;
  for (uint64_t half : {hash.high64, hash.low64})
    for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[(half >> shift) & 15];
  return text;
}

Hasher& Hasher::add(std::string_view text) {
  bytes.append(std::to_string(text.size())).append(":").append(text);
  return *this;
}

} // namespace talus

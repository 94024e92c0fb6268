#include "support/Hash.h"

#include <llvm/ADT/StringExtras.h>
#include <xxhash.h>

namespace talus {

std::string hashText(std::string_view bytes) {
  XXH128_canonical_t hash;
  XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes.data(), bytes.size()));
  return llvm::toHex(hash.digest, /*LowerCase=*/true);
}

Hasher& Hasher::add(std::string_view text) {
  bytes.append(std::to_string(text.size())).append(":").append(text);
  return *this;
}

} // namespace talus

#pragma once

#include "runtime/Recording.h"

#include <bit>
#include <cmath>

namespace talus::runtime {

/// A few words that stand for a long result of `call`, and end in its addresses. Results that differ only by rounding
/// have digests that do too: the numbers go into two sums in which nothing cancels, with weights between 1 and 2.
inline std::vector<int64_t> digestOf(Words result, const OutsideCall& call) {
  double sizes = 0;
  double signs = 0;
  int64_t hash = 0;
  for (int64_t position = 0; int64_t word : result.first(result.size() - call.addressCount)) {
    const double real = std::bit_cast<double>(word);
    const double weight = 1 + std::ldexp(static_cast<uint32_t>(mixKey(1, ++position)), -32);
    // The bits of most integers are those of a subnormal number or of a NaN.
    if (real != 0 && !std::isnormal(real)) {
      hash = mixKey(mixKey(hash, position), word);
      continue;
    }
    sizes += weight * std::abs(real);
    signs += (3 - weight) * (2 * std::abs(real) + real);
  }
  std::vector<int64_t> digest{std::bit_cast<int64_t>(sizes), std::bit_cast<int64_t>(signs), hash};
  digest.insert(digest.end(), result.end() - static_cast<ptrdiff_t>(call.addressCount), result.end());
  return digest;
}

} // namespace talus::runtime

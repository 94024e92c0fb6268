// The compiler's portable vectors, for the kernels. All is always inlined, so that each caller compiles it for its own
// processor.
#pragma once

#include <cstdint>

// No vector is ever passed, since no call remains.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace talus::runtime::kernels {

template <class T, int Length> struct Pack {
  // Only a typedef can carry these attributes in a template.
  typedef T Vector __attribute__((vector_size(Length * sizeof(T)), aligned(sizeof(T)), may_alias)); // NOLINT

  /// The scalars in 16 bytes. Shuffles are quick only within such a group.
  static constexpr int group = 16 / sizeof(T);

  [[gnu::always_inline]] static const Vector& at(const T* address) { return *reinterpret_cast<const Vector*>(address); }

  [[gnu::always_inline]] static void accumulate(T* address, const Vector& addend, bool overwrites) {
    *reinterpret_cast<Vector*>(address) = overwrites ? addend : at(address) + addend;
  }

  /// Interleaves the first halves of each group of `a` and `b` into `low`, and the second halves into `high`.
  [[gnu::always_inline]] static void interleave(const Vector& a, const Vector& b, Vector& low, Vector& high) {
    Vector first = {};
    Vector second = {};
#pragma GCC unroll 8
    for (int i = 0; i < Length; ++i) {
      const int source = (i / group * group) + (i % group / 2);
      first[i] = i % 2 == 0 ? a[source] : b[source];
      second[i] = i % 2 == 0 ? a[source + (group / 2)] : b[source + (group / 2)];
    }
    low = first;
    high = second;
  }

  /// Transposes the square that each group of `group` vectors forms.
  [[gnu::always_inline]] static void transposeGroups(Vector* rows) {
    if constexpr (group == 2) {
      interleave(rows[0], rows[1], rows[0], rows[1]);
    } else {
      Vector mixed[4];
      interleave(rows[0], rows[2], mixed[0], mixed[1]);
      interleave(rows[1], rows[3], mixed[2], mixed[3]);
      interleave(mixed[0], mixed[2], rows[0], rows[1]);
      interleave(mixed[1], mixed[3], rows[2], rows[3]);
    }
  }
};

} // namespace talus::runtime::kernels

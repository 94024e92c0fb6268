// The compiler's portable vectors, for the kernels. All is always inlined, so that each caller compiles it for its own
// processor.
#pragma once

#include <cstdint>
#include <utility>

// GCC warns that passing a wide vector depends on the processor's ABI. All is inlined, so none is ever passed.
#pragma GCC diagnostic ignored "-Wpsabi"

namespace talus::runtime::kernels {

template <class T, int Length> struct Pack {
  // Only a typedef can carry these attributes in a template.
  typedef T Vector __attribute__((vector_size(Length * sizeof(T)), aligned(sizeof(T)), may_alias)); // NOLINT

  /// The scalars in 16 bytes. Shuffles are quick only within such a group.
  static constexpr int group = 16 / sizeof(T);
  static constexpr std::make_integer_sequence<int, Length> lanes{};

  [[gnu::always_inline]] static const Vector& at(const T* address) { return *reinterpret_cast<const Vector*>(address); }

  [[gnu::always_inline]] static void accumulate(T* address, const Vector& addend, bool overwrites) {
    *reinterpret_cast<Vector*>(address) = overwrites ? addend : at(address) + addend;
  }

  /// Interleaves the first halves of each group of `a` and `b` into `low`, and the second halves into `high`.
  template <int... Lane>
  [[gnu::always_inline]] static void interleave(const Vector& a, const Vector& b, Vector& low, Vector& high,
                                                std::integer_sequence<int, Lane...> /*lanes*/) {
    const Vector first = __builtin_shufflevector(a, b, sourceOfLane(Lane)...);
    high = __builtin_shufflevector(a, b, (sourceOfLane(Lane) + (group / 2))...);
    low = first;
  }

  static constexpr int sourceOfLane(int lane) {
    return (lane % 2 * Length) + (lane / group * group) + (lane % group / 2);
  }

  /// Transposes the square that each group of `group` vectors forms.
  [[gnu::always_inline]] static void transposeGroups(Vector* rows) {
    if constexpr (group == 2) {
      interleave(rows[0], rows[1], rows[0], rows[1], lanes);
    } else {
      Vector mixed[4];
      interleave(rows[0], rows[2], mixed[0], mixed[1], lanes);
      interleave(rows[1], rows[3], mixed[2], mixed[3], lanes);
      interleave(mixed[0], mixed[2], rows[0], rows[1], lanes);
      interleave(mixed[1], mixed[3], rows[2], rows[3], lanes);
    }
  }
};

} // namespace talus::runtime::kernels

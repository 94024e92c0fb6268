// A wide enum is flattened into its tag and a few slots, which its cases share. With a leaf for each payload, each use
// of a value would cost as much as all the cases together.
//
//   enum E { case a(Double, Int); case b(Double, Double); … }   =>   tag, Double, Int, Double
//
// So the payloads of the other cases hold no `default`, but whatever the present case has put in their slots.
#pragma once

#include "ir/Type.h"

namespace talus {

struct Packing {
  /// The tag, and then the slots. Each is a leaf.
  std::vector<Member> members;
  /// For each field of the enum, the member that holds each of its leaves.
  std::vector<std::vector<int>> places;
};

/// Null unless the type is an enum that is packed.
const Packing* packingOf(Type type);

} // namespace talus

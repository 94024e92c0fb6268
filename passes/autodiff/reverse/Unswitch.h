// A test of whether an accumulator was given would keep a loop out of SIMD lanes. So it is made once, outside:
//
//   for … { … if %isGiven { add } … }     =>     if %isGiven { for … { … add … } } else { for … { … } }
#pragma once

#include "ir/Cloner.h"

namespace talus::autodiff {

class Unswitcher : public Cloner {
public:
  /// The `conditions` are defined outside every loop.
  explicit Unswitcher(Values conditions) : open(std::move(conditions)) {}

  void clone(Builder& builder, const Inst& inst) override;

private:
  /// The conditions whose values are not known here.
  Values open;
  /// How many versions there are of the loop that is being copied.
  size_t versions = 1;
};

} // namespace talus::autodiff

#include "support/Diagnostics.h"

#include <gtest/gtest.h>

namespace talus {
namespace {

constexpr DiagnosticKind sample{"Sample", "no '{}' here"};

TEST(Diagnostics, CaretCountsCharactersNotBytes) {
  Diagnostics diagnostics;
  diagnostics.addSource("A.talus", "first\nlet θ = x\n");
  diagnostics.error(Location::at("A.talus", 2, 10), sample, "x");
  EXPECT_EQ(diagnostics.render(), "A.talus:2:9: error: no 'x' here\nlet θ = x\n        ^\n");
}

TEST(Diagnostics, RepeatedErrorIsDroppedWithItsNotes) {
  Diagnostics diagnostics;
  for (int i = 0; i < 2; ++i) {
    diagnostics.error({}, sample, "x");
    diagnostics.note({}, sample, "y");
  }
  EXPECT_EQ(diagnostics.render(), "talus: error: no 'x' here\ntalus: note: no 'y' here\n");
}

} // namespace
} // namespace talus

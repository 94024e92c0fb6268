// Calls one entry over a batch of arguments that lie in plain buffers, with no Python in the loop.
#pragma once

#include "Layout.h"
#include "Session.h"

#include <string>

namespace talus::python {

/// A `talus._plan.Plan`, which says what its parts mean.
class Plan {
public:
  explicit Plan(const Reference& described);

  /// `buffers` are the operands and then the results. It gives why it failed, which it keeps in `message`, or null.
  /// It needs no GIL.
  const char* run(std::span<char* const> buffers, std::string& message) const noexcept;
  size_t bufferCount() const { return shapes.size(); }

  Library library;

private:
  // These two are in the order of the classes in talus/_plan.py.
  enum class Narrowing : uint8_t { None, Floats, Integers };
  enum class Action : uint8_t { PointInside, PointToOperand, CopyOperand, Follow, Expect, CopyResult };

  struct Step {
    Action action;
    int64_t place;
    int64_t subject;
    int64_t offset;
    int64_t bytes;
    int64_t level;
  };

  /// A narrow operand is widened whole, and its size and strides are those of the copy.
  struct Shape {
    Narrowing narrowing;
    int64_t bytes;
    std::vector<int64_t> strides;
  };

  class Walk;

  int64_t index;
  std::string function;
  std::string image;
  std::vector<int64_t> batch;
  std::vector<Shape> shapes;
  size_t operandCount;
  size_t levelCount;
  /// The caller has run the first item itself.
  bool skipsFirst;
  /// The steps for the whole batch, and those before and after each call.
  std::vector<Step> once;
  std::vector<Step> before;
  std::vector<Step> after;
  std::vector<std::string> complaints;
  /// The outputs that must be freed, with their places in the image.
  std::vector<std::pair<Layout, int64_t>> outputs;
};

} // namespace talus::python

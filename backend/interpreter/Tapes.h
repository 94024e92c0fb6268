#pragma once

#include "backend/interpreter/Operands.h"

namespace talus::interpret {

/// The arena. A `Tape` holds a position in it and a serial number, so that a use after its release is caught.
class Tapes {
public:
  /// Any of the `tape_` instructions.
  void run(const Operands& operands);

private:
  struct Tape {
    uint32_t serial;
    size_t width;
    int64_t count;
    Data fields;
  };

  Datum allocate(int64_t count, size_t width);
  Datum* record(const Operands& operands, size_t width);

  std::vector<Tape> tapes;
  uint32_t lastSerial = 0;
};

} // namespace talus::interpret

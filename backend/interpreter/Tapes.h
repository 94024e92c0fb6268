#pragma once

#include "backend/interpreter/Operands.h"

namespace talus::interpret {

/// The arena. A `Tape` holds a position in it and a serial number, so that a use after its release is caught.
class Tapes {
public:
  // The `tape_` instructions.
  Datum allocate(const Operands& operands);
  void store(const Operands& operands);
  /// Sets its results through `operands`.
  void load(const Operands& operands);
  Datum mark() const { return Datum::ofInteger(std::ssize(tapes)); }
  void release(const Datum& mark);

private:
  struct Tape {
    uint32_t serial;
    size_t width;
    int64_t count;
    Data fields;
  };

  /// The first field of a record.
  Datum* record(const Datum& handle, int64_t index, size_t width);

  std::vector<Tape> tapes;
  uint32_t lastSerial = 0;
};

} // namespace talus::interpret

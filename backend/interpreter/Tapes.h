#pragma once

#include "backend/interpreter/Operands.h"

#include <unordered_map>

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
  Datum keep(const Operands& operands);
  // The `lane_tape_` instructions.
  Datum allocateForLanes(const Operands& operands);
  void storeLanes(const Operands& operands);
  void loadLanes(const Operands& operands);

private:
  struct Tape {
    uint32_t serial;
    size_t width;
    int64_t count;
    Data fields;
  };

  Datum allocate(int64_t count, size_t width);
  Datum* recordOfLane(const Operands& operands, unsigned lane, size_t width);
  /// The first field of a record.
  Datum* record(const Datum& handle, int64_t index, size_t width);

  /// The tapes that a `KeptTape` has taken out of the arena.
  struct Kept {
    Datum owner;
    std::vector<uint32_t> serials;
  };

  /// Frees the tapes of the owners that the program has dropped.
  void collect();

  std::vector<Tape> tapes;
  std::unordered_map<uint32_t, Tape> keptTapes;
  std::vector<Kept> owners;
  /// `collect` runs when there are this many owners, so that its cost is spread over them.
  size_t nextCollection = 0;
  uint32_t lastSerial = 0;
};

} // namespace talus::interpret

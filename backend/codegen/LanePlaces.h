// Reads and writes memory for each lane of a vector.
#pragma once

#include "backend/codegen/CodeBuilder.h"

#include <functional>

namespace talus::codegen {

/// The lanes that take part in an access.
class LaneMask {
public:
  /// `bits` is null if all do.
  LaneMask(CodeBuilder& code, llvm::Value* bits, unsigned width) : code(code), bits(bits), width(width) {}

  /// The vector, with the value of an active lane in each other one. Those lanes then repeat that lane's access, which
  /// needs no branch and is within bounds.
  llvm::Value* filled(llvm::Value* lanes) const;

  CodeBuilder& code;
  llvm::Value* bits;
  unsigned width;
};

/// An address for each lane. Lanes that lie close together are reached with whole vectors, and any others one by one.
class LanePlaces {
public:
  /// Emits the address of one lane. If `isFilled`, a lane that takes no part has that of an active one.
  using Address = std::function<llvm::Value*(unsigned lane, bool isFilled)>;

  /// `spacing` is the number of bytes from each lane's address to the next, if that is constant.
  LanePlaces(LaneMask mask, Address address, std::optional<int64_t> spacing, Aliasing aliasing)
      : mask(mask), code(mask.code), address(std::move(address)), spacing(spacing), aliasing(aliasing) {}

  // Each reaches a run of scalars of one type in every lane, from `offset` bytes past its address. There is a vector
  // for each scalar of the run.
  Parts load(Type scalar, size_t count, int64_t offset);
  void store(Type scalar, PartsRef vectors, int64_t offset);
  void add(Type scalar, PartsRef vectors, int64_t offset);

  /// If the lanes lie side by side: asks the cache for as many bytes as they take, from `offset` on.
  void prefetch(int64_t offset);
  /// If each lane goes along a row of its own: asks the cache for the rows of the next group, another in each `pass`.
  void prefetchRows(llvm::Value* pass);
  /// One scalar for each lane.
  Parts loadScalars(Type scalar, int64_t offset);
  /// The count of the array at each place.
  llvm::Value* loadCounts();

private:
  enum class Change : uint8_t { Sets, Adds };

  /// The spacing in scalars, if it is whole; or else 0. A masked access needs scalars that fill their bytes, as `Bool`s
  /// do not.
  int64_t strideOf(Type scalar) const;
  int64_t sizeOf(Type scalar) const;
  llvm::Value* addressOf(unsigned lane, int64_t offset);
  void prefetchAt(llvm::Value* place);
  llvm::Value* vectorOf(PartsRef scalars);
  /// `length` scalars that follow each other, as a vector unless it is just one.
  llvm::Value* loadAt(Type scalar, llvm::Value* place, unsigned length);
  void changeAt(Change change, Type scalar, llvm::Value* place, llvm::Value* value);
  llvm::Value* sum(llvm::Value* left, llvm::Value* right);

  llvm::Value* loadInStep(Type scalar, int64_t offset);
  void storeInStep(Type scalar, llvm::Value* vector, int64_t offset);
  Parts loadSpaced(Type scalar, size_t count, int64_t offset);
  Parts loadPair(Type scalar, int64_t offset);
  void addOverlapping(Type scalar, PartsRef vectors, int64_t offset);
  void changeEach(Change change, Type scalar, PartsRef vectors, int64_t offset);

  LaneMask mask;
  CodeBuilder& code;
  Address address;
  std::optional<int64_t> spacing;
  Aliasing aliasing;
  Parts addresses;
};

} // namespace talus::codegen

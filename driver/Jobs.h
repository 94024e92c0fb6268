// What a worker does for one module of a build, and what the cache keeps of it.
#pragma once

#include "driver/Build.h"
#include "driver/Demand.h"
#include "driver/Workers.h"

namespace talus::driver {

/// What compiling a module gave, as the cache keeps it under the module's key.
struct Outcome {
  std::string moduleBlob;
  /// The final TIL of `Product::Til`; or the differentiated TIL, if the module's objects are made later.
  std::string tilBlob;
  /// The encoded `Fact`s of the generic and inlinable bodies that it copied from its imports. They are known only after
  /// compiling, so they cannot be part of the key, and are checked instead.
  std::string takenBodies;
  /// For `Demand`.
  std::string uses;
  std::string stamp;
  /// The encoded `Objects`, if they were made at once.
  std::string objects;
  /// Warnings and explanations, to print again.
  std::string output;
  /// An encoded list that says which file it saw of each module that it imports, directly or not.
  std::string importVersions;

  std::string encode() const;
  static std::optional<Outcome> decode(std::string_view bytes);
};

/// The machine code of a module in the cache.
struct Objects {
  /// A blob, which has the module's stamp.
  std::string hub;
  /// The keys of records.
  TextList shards;

  std::string encode() const { return encodeList({hub, encodeList(shards)}); }
  static std::optional<Objects> decode(std::string_view bytes);
  /// Nothing unless the cache has all of them, undamaged.
  static std::optional<Objects> findIn(const Cache& cache, std::string_view encoded);
};

/// The first text of a worker's message, which says what the second is.
namespace message {
inline constexpr const char* moduleBlob = "module";
inline constexpr const char* outcome = "outcome";
inline constexpr const char* objects = "objects";
} // namespace message

struct Job {
  const Unit& unit;
  const Options& options;
  const std::vector<ImportLocation>& imports;
  /// The `configurationHash`.
  const std::string& configuration;
  Cache& cache;
  Cores& cores;

  /// Sends the module file as soon as it exists, and then the outcome. With `roots`, the module's own are all that a
  /// link needs of it, and its objects follow at once.
  void compile(Product product, std::optional<Roots> roots, Workers::Send send) const;
  /// Sends the objects of the `needed` functions of a module that was compiled with no `roots`.
  void generate(const Outcome& outcome, const TextList& needed, Workers::Send send) const;
};

} // namespace talus::driver

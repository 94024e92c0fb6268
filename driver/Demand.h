// Which functions a link needs. A module exports each derivative in every mode, and a program calls few of them, so
// only those that it reaches are optimized and given to LLVM.
#pragma once

#include "driver/TextList.h"
#include "ir/Module.h"

namespace talus::driver {

/// What a link keeps of a module, even if nothing in the link calls it.
enum class Roots : uint8_t { Start, Everything };

/// Says what each function of a differentiated module names, for `Demand`.
std::string describeUses(const Module& module);

class Demand {
public:
  /// Modules are numbered in the order of these calls. `uses` is from `describeUses`, or empty for a prebuilt module.
  void addModule(std::string_view uses, Roots roots);
  /// For each module, the sorted symbols of the functions that the roots reach.
  std::vector<TextList> find() const;

private:
  struct Place {
    size_t module;
    std::string_view name;
  };

  /// For each module, the encoded list of what each of its names leads to.
  std::vector<std::unordered_map<std::string_view, std::string_view>> modules;
  std::unordered_map<std::string_view, size_t> exporters;
  std::vector<Place> roots;
};

/// Removes the body of each function that is not among `needed`, which is sorted.
void keepOnly(Module& module, const TextList& needed);

} // namespace talus::driver

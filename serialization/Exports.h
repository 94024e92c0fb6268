#pragma once

#include "ir/Module.h"

namespace talus::serialization {

/// What importers can come to need of a raw module. Each list is sorted by name.
struct Exports {
  std::vector<const Function*> functions;
  std::vector<Global> globals;
};

Exports findExports(const Module& raw);

} // namespace talus::serialization

#pragma once

#include "driver/Link.h"

namespace talus::driver {

/// The bytes of a static library that holds these objects, and the members of these archives. Throws a `Failure`.
std::string archiveOf(const std::vector<LinkInput>& inputs);

} // namespace talus::driver

// A module that only gains declarations leaves alone the importers that do not name them.
#pragma once

#include "driver/TextList.h"

namespace talus::driver {

/// The names that the module file at `now` declares and the one at `then` did not. Nothing if their interfaces differ
/// in any other way, or if something new can take effect without being named: an operator, an extension or a rule.
std::optional<TextList> namesAdded(const std::string& then, const std::string& now);

/// Whether `name` may stand in the source as a word of its own.
bool mentions(std::string_view source, std::string_view name);

} // namespace talus::driver

// How messages and explanations name a function or a value.
#pragma once

#include "ir/Function.h"

namespace talus::autodiff {

/// Whether a message can point into its source: it is neither of the library, nor generated, nor only imported.
inline bool hasVisibleSource(const Function& function) { return !function.isLibrary && function.location; }

std::string describe(const Function& function);
std::string describe(const Value& value);

/// A part of the name of a generated function, such as ".p0_2".
std::string listed(std::string_view label, const Indices& positions);

} // namespace talus::autodiff

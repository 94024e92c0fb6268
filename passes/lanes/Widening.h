#pragma once

#include "ir/Builder.h"

namespace talus::lanes {

/// The same value in each lane, as the type `wide`. A value that has that type already is left alone.
Value* widen(Builder& builder, Value* value, Type wide);
/// One lane of a value, as the type `narrow`.
Value* narrow(Builder& builder, Value* value, Value* lane, Type narrow);
/// Likewise for the first `count` elements of an array.
Value* narrowFirst(Builder& builder, Value* array, Value* count, Value* lane, Type narrow);

} // namespace talus::lanes

#pragma once

#include "ir/Builder.h"

namespace talus::lanes {

/// The same value in each lane, as the type `wide`. A value that has that type already is left alone.
Value* widen(Builder& builder, Value* value, Type wide);
/// One lane of a value, as the type `narrow`.
Value* narrow(Builder& builder, Value* value, Value* lane, Type narrow);
/// An array of numbers with lanes, with one lane replaced by the elements of `array`.
Value* withLane(Builder& builder, Value* wide, Value* lane, Value* array);
/// As `narrow`, for the first `count` elements of an array.
Value* narrowFirst(Builder& builder, Value* array, Value* count, Value* lane, Type narrow);

} // namespace talus::lanes

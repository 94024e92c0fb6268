// How TIL calls C. A function of `Convention::C` takes a scalar by value, and a `String` or an array as the address of
// its elements. It may write to an `owned` array, which is then a further result, after the one that C returns.
//
// One that has only scalars and is declared under its own symbol has that for its name. TIL generation puts any other
// behind a bridge (frontend/tilgen/CBridge.h). Several bridges may then call one symbol with different types, so the
// name is the symbol, a space, and a text that tells them apart.
#pragma once

#include "ir/Function.h"
#include "ir/LibraryNames.h"

namespace talus {

namespace library {
inline constexpr Declaration int32{Kind::Struct, "Core.Int32", "it is C's `int`, and takes four bytes in memory"};
inline constexpr Declaration opaquePointer{Kind::Struct, "Core.OpaquePointer", "it is C's `void*`"};
} // namespace library

inline bool isInt32(Type type) { return type.is(TypeKind::Nominal) && type.name() == library::int32.path; }
inline bool isOpaquePointer(Type type) {
  return type.is(TypeKind::Nominal) && type.name() == library::opaquePointer.path;
}

/// An `OpaquePointer` is an `Int` in the signature, so these words of the name say that there is one. A rerun must not
/// treat an address as it does a number.
inline constexpr std::string_view takesPointerWords = " taking a pointer", givesPointerWords = " giving a pointer";

inline std::string cSymbolOf(const FunctionHeader& function) {
  return function.name.substr(0, function.name.find(' '));
}
inline bool takesPointer(const FunctionHeader& function) {
  return function.name.find(takesPointerWords) != std::string::npos;
}
inline bool givesPointer(const FunctionHeader& function) {
  return function.name.find(givesPointerWords) != std::string::npos;
}

} // namespace talus

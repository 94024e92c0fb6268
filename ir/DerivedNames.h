// The names of what differentiation makes, in TIL and for a debugger.
#pragma once

#include "ir/Inst.h"

namespace talus {

/// Calls `derivative` after `value`, as in `x$tangent`, unless it has a name already.
void nameAfter(const Value& value, std::string_view role, Value& derivative);
/// Whether `nameAfter` made the name. No name in the source has a `$` after its first character.
inline bool isDerivedName(std::string_view name) { return name.find('$', 1) != std::string_view::npos; }
/// The value's name as a C identifier, which a debugger can evaluate: `p.x$tangent` becomes `p_x_tangent`.
std::string debuggerName(const Value& value);

/// What the symbol of a derivative adds to that of its original, before the parameters and results that it is for.
namespace suffix {
inline constexpr std::string_view jvp = ".$jvp";
inline constexpr std::string_view vjp = ".$vjp";
inline constexpr std::string_view trace = ".$trace";
inline constexpr std::string_view keptVjp = ".$kept";
inline constexpr std::string_view bothSweeps = ".$sweeps";
/// It follows the whole symbol of a VJP.
inline constexpr std::string_view reverse = ".reverse";
} // namespace suffix

/// Which derivative the symbol is, such as ".jvp" or ".jvp.vjp.reverse". Empty for any other function.
std::string derivativePath(std::string_view symbol);
/// How many forward-mode derivatives were taken to make the function with this symbol.
unsigned forwardDepth(std::string_view symbol);

} // namespace talus

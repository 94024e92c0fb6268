// The steps of TIL generation that need no syntax tree.
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

namespace talus::tilgen {

/// Emits the instruction that the text of a `@_builtin` describes, and gives the function's result.
Value* emitBuiltin(Builder& builder, std::string_view text, Values operands, Type result, bool reassociates);

/// The plain closure of any function value.
Value* originalOf(Builder& builder, Value* functionValue);

/// Makes the thunk of `rule` out of the function that the user wrote, whose last parameter is `self` if it is a method.
Function* makeRuleThunk(Module& module, Function& written, const Rule& rule, bool isMethod);

/// Replaces reads of a global by its value, where that is a small constant.
void foldGlobals(Module& module);

/// Makes all that a travelling body needs travel too, or be public.
void markTravellers(Module& module);

} // namespace talus::tilgen

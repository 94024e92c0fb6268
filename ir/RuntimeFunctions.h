// The functions of the runtime that TIL calls: each `FUNCTION` of runtime/Functions.def.
#pragma once

#include "ir/Builder.h"

namespace talus {

class Module;

enum class RuntimeFunction : uint8_t {
#define FUNCTION(Name, ...) Name,
#include "runtime/Functions.def"
};

std::string_view symbolOf(RuntimeFunction function);
std::optional<RuntimeFunction> runtimeFunctionNamed(std::string_view symbol);

/// Its declaration, with the types of its C++ prototype. Those are leaves, so they suit TIL at any stage.
FunctionHeader headerOf(RuntimeFunction function);
/// Declares the function in the module, unless that has been done, and calls it.
Values callRuntime(Module& module, Builder& builder, RuntimeFunction function, const Values& arguments = {});

} // namespace talus

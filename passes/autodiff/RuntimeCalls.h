// Calls of the runtime from generated code.
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

namespace talus::autodiff {

/// Declares each function when it is first called. They borrow their arguments.
class RuntimeCalls {
public:
  explicit RuntimeCalls(Module& module) : module(module) {}

  Value* pure(Builder& builder, std::string_view name, const Values& arguments, Type result) const {
    return call(builder, name, arguments, {result}, true)[0];
  }
  Values withEffect(Builder& builder, std::string_view name, const Values& arguments = {},
                    std::vector<Type> results = {}) const {
    return call(builder, name, arguments, std::move(results), false);
  }

private:
  Values call(Builder& builder, std::string_view name, const Values& arguments, std::vector<Type> results,
              bool isPure) const;

  Module& module;
};

} // namespace talus::autodiff

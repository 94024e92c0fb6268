#include "passes/autodiff/RuntimeCalls.h"

namespace talus::autodiff {

Values RuntimeCalls::call(Builder& builder, std::string_view name, const Values& arguments, std::vector<Type> results,
                          bool isPure) const {
  Function* function = module.findFunction(name);
  if (!function) {
    function = module.createFunction({.name = std::string(name),
                                      .linkage = Linkage::Public,
                                      .convention = Convention::Runtime,
                                      .results = std::move(results),
                                      .isPure = isPure});
    for (Value* argument : arguments) function->parameters.push_back({argument->type});
  }
  return builder.call(*function, arguments);
}

} // namespace talus::autodiff

#include "ir/verify/Headers.h"

#include "ir/verify/Signature.h"

#include <climits>

namespace talus::verify {

size_t sourceParameterBound(const Function& function) {
  bool mayBeFlattened = !function.parameterOrigins.empty() || function.parameters.empty();
  return mayBeFlattened ? INT_MAX : function.parameters.size();
}

void requireListed(const Function* function, const Module& module) {
  require(function != nullptr && module.findFunction(function->name) == function,
          "it names a function that is not in the module");
}

void checkHeader(const Function& function, const Module& module, TypeChecker& types) {
  for (const Parameter& parameter : function.parameters) types.check(parameter.type, function.genericCount);
  for (Type result : function.results) types.check(result, function.genericCount);
  require(function.convention == Convention::Talus || function.isDeclaration(), "a foreign function has no body");
  require(function.parameterOrigins.empty() || function.parameterOrigins.size() == function.parameters.size(),
          "it needs one origin for each parameter");
  for (const DifferentiableAttribute& attribute : function.differentiable) {
    requireIndices(attribute.parameters, sourceParameterBound(function), "parameter");
    require(attribute.order >= 1, "an order is at least 1");
  }
  for (const Rule& rule : function.rules) {
    require(rule.kind != DerivativeKind::Original, "a rule is a jvp or a vjp");
    requireIndices(rule.parameters, sourceParameterBound(function), "parameter");
    requireListed(rule.thunk, module);
  }
}

} // namespace talus::verify

#include "frontend/sema/overloads/Operand.h"

#include <algorithm>

namespace talus::sema {
namespace {

bool isOmissible(const VarDecl* parameter) { return parameter->defaultFunction || parameter->isVariadic; }

} // namespace

Operands operandsOf(const std::vector<Argument>& arguments) {
  Operands operands;
  operands.reserve(arguments.size());
  for (const Argument& argument : arguments) {
    Operand& operand = operands.emplace_back(Operand{argument});
    if (const auto* closure = argument.value->as<ClosureExpr>())
      (operand.closure = closure->function)->isArgument = true;
  }
  return operands;
}

size_t requiredCount(const FuncDecl& function) {
  return function.parameters.size() - std::ranges::count_if(function.parameters, isOmissible);
}

std::optional<std::vector<unsigned>> matchLabels(const FuncDecl& function, const Operands& operands,
                                                 bool ignoresLabels) {
  const std::vector<VarDecl*>& parameters = function.parameters;
  if (operands.size() < requiredCount(function)) return std::nullopt;
  std::vector<unsigned> positions;
  positions.reserve(operands.size());
  for (unsigned i = 0; i < parameters.size(); ++i) {
    const VarDecl* parameter = parameters[i];
    const Operand* next = positions.size() < operands.size() ? &operands[positions.size()] : nullptr;
    bool matches = next && next->label == parameter->label;
    // Unlabelled arguments go to an omissible parameter only if they are not needed for those that follow.
    if (next && (ignoresLabels || (next->isTrailing && next->label.empty()))) {
      size_t stillRequired = std::count_if(parameters.begin() + i + 1, parameters.end(), std::not_fn(isOmissible));
      matches = !isOmissible(parameter) || (operands.size() - positions.size() > stillRequired &&
                                            (ignoresLabels || isFunctionLike(*parameter->type)));
    }
    if (!matches && !isOmissible(parameter)) return std::nullopt;
    if (!matches) continue;
    do positions.push_back(i);
    while (parameter->isVariadic && positions.size() < operands.size() && operands[positions.size()].label.empty() &&
           !operands[positions.size()].isTrailing);
  }
  return positions.size() == operands.size() ? std::optional(std::move(positions)) : std::nullopt;
}

const Type* argumentType(const FuncDecl& function, const TypeList& parameters, unsigned parameter) {
  if (!function.parameters[parameter]->isVariadic) return parameters[parameter];
  return function.describesArguments ? nullptr : parameters[parameter]->arguments[0];
}

} // namespace talus::sema

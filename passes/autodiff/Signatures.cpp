#include "passes/autodiff/Signatures.h"

#include "passes/autodiff/Positions.h"

namespace talus::autodiff {
namespace {

/// Adds the seeds and accumulators to the parameters, and the adjoints to the results.
Type withReverseSweep(std::vector<Parameter> parameters, std::vector<Type> results, Type original,
                      const Selection& selection) {
  for (int result : selection.results) parameters.push_back({original.results()[result], true});
  for (int position : selection.parameters) {
    const Parameter& parameter = original.parameters()[position];
    if (takesAccumulator(parameter)) parameters.push_back({parameter.type, true});
    results.push_back(parameter.type);
  }
  return Type::function(FunctionKind::Thin, parameters, results);
}

} // namespace

Indices borrowedArrays(Type function) {
  const std::vector<Parameter>& parameters = function.parameters();
  return positionsWhere(parameters.size(), [&](size_t i) { return takesAccumulator(parameters[i]); });
}

Indices ownedArrays(Type function) {
  const std::vector<Parameter>& parameters = function.parameters();
  return positionsWhere(parameters.size(),
                        [&](size_t i) { return parameters[i].owned && parameters[i].type.isArray(); });
}

Selection withStandardOmissions(Type original, Selection selection, DerivativeKind kind) {
  selection.omissible = selection.parameters;
  std::erase_if(selection.omissible, [&](int position) {
    const Parameter& parameter = original.parameters()[position];
    if (!takesAccumulator(parameter)) return true;
    Type element = parameter.type.element();
    return kind == DerivativeKind::Vjp ? element.isTrivial() : element.isFloat();
  });
  return selection;
}

Type jvpType(Type original, const Selection& selection, SeriesShape shape) {
  std::vector<Parameter> parameters = original.parameters();
  std::vector<Type> results = original.results();
  for (int position : selection.parameters)
    parameters.insert(parameters.end(), shape.given, original.parameters()[position]);
  for (int position : selection.results) results.insert(results.end(), shape.order, original.results()[position]);
  return Type::function(FunctionKind::Thin, parameters, results);
}

Type reverseType(Type original, const Selection& selection, const Handover& handover) {
  std::vector<Parameter> parameters{{Type::tape()}};
  for (int position : handover.kept) parameters.push_back({original.parameters()[position].type});
  Type type = withReverseSweep(parameters, {}, original, selection);
  if (handover.undone.empty()) return type;
  parameters = type.parameters();
  std::vector<Type> results = type.results();
  for (int result : arrayPositions(original.results())) parameters.push_back({original.results()[result], true});
  for (int position : handover.undone) results.push_back(original.parameters()[position].type);
  return Type::function(FunctionKind::Thin, parameters, results);
}

Type vjpType(Type original, const Selection& selection, const Handover& handover) {
  std::vector<Type> results = original.results();
  results.push_back(Type::tape());
  results.push_back(reverseType(original, selection, handover));
  return Type::function(FunctionKind::Thin, original.parameters(), results);
}

Type bothSweepsType(Type original, const Selection& selection) {
  return withReverseSweep(original.parameters(), original.results(), original, selection);
}

Selection selectAll(Type function) {
  return {floatPositions(function.parameters()), floatPositions(function.results())};
}

Selection selectInJvp(Type original, const Selection& selection) {
  return {withRange(selection.parameters, original.parameters().size(), selection.parameters.size()),
          withRange(selection.results, original.results().size(), selection.results.size())};
}

int sourceParameterOf(const Function& function, size_t parameter) {
  if (function.parameterOrigins.empty()) return static_cast<int>(parameter);
  return parameter < function.parameterOrigins.size() ? function.parameterOrigins[parameter] : -1;
}

Selection selectSource(const Function& function, const Indices& sourceParameters) {
  Selection selection = selectAll(function.type());
  std::erase_if(selection.parameters,
                [&](int i) { return !contains(sourceParameters, sourceParameterOf(function, i)); });
  return selection;
}

} // namespace talus::autodiff

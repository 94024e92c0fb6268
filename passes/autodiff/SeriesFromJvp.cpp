// y(t) = f(x(t)) has y'(t) = JVP f(x(t), x'(t)), so the series of y to order k comes from that of the JVP to k - 1.
#include "passes/autodiff/Forward.h"
#include "passes/autodiff/Positions.h"

namespace talus::autodiff {

void buildSeriesFromJvp(Differentiator& differentiator, Function& target, Function& original,
                        const Selection& selection, SeriesShape shape) {
  Function& first = differentiator.jvp(original, selection);
  size_t parameterCount = original.parameters.size();
  size_t resultCount = original.results.size();
  unsigned lower = shape.order - 1;
  unsigned given = std::min(shape.given, lower);
  // Along a straight line, x' is constant and needs no series of its own.
  bool isStraight = shape.given == 1;
  Selection inner{withRange(selection.parameters, parameterCount, isStraight ? 0 : selection.parameters.size()),
                  withRange({}, resultCount, selection.results.size())};
  Function& rest = differentiator.jvp(first, inner, {.order = lower, .given = given});

  TangentOps& tangents = differentiator.tangents;
  Builder builder(target, target.createEntry());
  ValueSpan inputs = target.entry().arguments;
  Values arguments = slice(inputs, 0, parameterCount);
  // The series of x and of x'. Coefficient j of x' is (j + 1)·x[j + 1].
  Values ofValues;
  Values ofVelocities;
  for (size_t i = 0; i < selection.parameters.size(); ++i) {
    ValueSpan series = inputs.subspan(parameterCount + i * shape.given, shape.given);
    arguments.push_back(series[0]);
    append(ofValues, series.first(given));
    for (unsigned j = 1; !isStraight && j <= given; ++j)
      ofVelocities.push_back(j < shape.given ? tangents.scaled(builder, series[j], j + 1)
                                             : tangents.zeroLike(builder, series[0]));
  }
  Values outputs = builder.call(rest, joined(joined(arguments, ofValues), ofVelocities));
  // Likewise, y[j + 1] is coefficient j of y' over j + 1.
  Values results = slice(outputs, 0, resultCount);
  for (size_t i = 0; i < selection.results.size(); ++i) {
    results.push_back(outputs[resultCount + i]);
    for (unsigned j = 1; j <= lower; ++j)
      results.push_back(tangents.scaled(builder, outputs[first.results.size() + i * lower + j - 1], 1.0 / (j + 1)));
  }
  builder.returnValues(results);
}

} // namespace talus::autodiff

#include "serialization/Upgrade.h"

namespace talus::serialization::format1 {
namespace {

// These lists say what release 0.1 wrote, and never change.
constexpr std::string_view typeKinds[] = {"Int",     "Bool",     "Double",    "Float",   "String", "Array", "Tuple",
                                          "Nominal", "Function", "Parameter", "Tangent", "Cell",   "Tape",  "Lanes"};
/// From the lowest bit.
constexpr std::string_view flags[] = {"reassociate",     "reversed", "initializes", "either_zero",  "transpose_left",
                                      "transpose_right", "repeated", "summed",      "forward_mode", "reverse_mode"};
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
constexpr std::string_view libraryLayouts[] = {
    "enum $Core.Optional<1> { none: (), some: (T0) }",
    "struct $Core.DerivativeCheck { passed: Bool, largestError: Double, input: Int, output: Int, mode: String, "
    "computed: Double, estimated: Double }",
    "enum $Core.StrategyGoal { time: (), memory: () }",
    "struct $Core.Matrix<1> [differentiable] { rows: Int [shape], columns: Int [shape], _elements: [T0] }",
    "enum $Core.FloatingPointRoundingRule { down: (), up: (), towardZero: (), toNearestOrAwayFromZero: () }",
    "enum $Core.CommandLine { }",
    "struct $Core.Random { state: Int }",
    "struct $Core.Range<1> { lowerBound: T0, upperBound: T0 }",
    "struct $Core.ClosedRange<1> { lowerBound: T0, upperBound: T0 }",
    "struct $Core.PartialRangeFrom<1> { lowerBound: T0 }",
    "struct $Core.PartialRangeUpTo<1> { upperBound: T0 }",
    "struct $Core.PartialRangeThrough<1> { upperBound: T0 }",
    "struct $Core.Stride<1> { start: T0, step: T0, count: Int }",
    "struct $Core.Reversed<2> { base: T0 }",
    "struct $Core.Enumerated<2> { base: T0 }",
    "struct $Core.Zipped<4> { left: T0, right: T1 }",
    "enum $Core.Strategy { reverse: (), forward: (chunk: Int), forwardOverReverse: (), taylor: (), hessianTrace: (), "
    "forwardLaplacian: (), finiteDifference: (), auto: (), fastest: (among: [$Core.Strategy]) }",
    "enum $Core.DerivativeOperator { gradient: (), jacobian: (), hessian: (), laplacian: () }",
    "struct $Core.Trial { strategy: $Core.Strategy, seconds: Double, bytes: Int, failure: $Core.Optional<String> }",
    "enum $Optimize.StopReason { smallGradient: (), smallStep: (), iterationLimit: (), noDescent: (), notFinite: () }",
    "struct $Optimize.Progress { iteration: Int, value: Double, gradientNorm: Double }",
    "struct $Optimize.Solution<1> { parameters: T0, value: Double, iterations: Int, reason: $Optimize.StopReason }",
    "struct $Optimize.Adam { rate: Double, meanDecay: Double, squareDecay: Double, epsilon: Double, means: [Double], "
    "squares: [Double], steps: Double }",
    "struct $Optimize.Fit<1> { parameters: T0, value: Double, iterations: Int, reason: $Optimize.StopReason, "
    "covariance: $Core.Matrix<Double> }",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

} // namespace

std::string_view typeKindOf(const schema::Type& record) {
  return record.format1_kind() < std::size(typeKinds) ? typeKinds[record.format1_kind()] : "";
}

std::optional<uint8_t> numberOfTypeKind(std::string_view kind) {
  const auto* found = std::ranges::find(typeKinds, kind);
  return found == std::end(typeKinds) ? std::nullopt : std::optional<uint8_t>(found - typeKinds);
}

void addAttributes(const schema::Inst& record, SpelledOperation& spelled) {
  // Every instruction had both numbers, and a list that its text spelled as `wrt` unless it was a path.
  spelled.integer = spelled.integer.value_or(0);
  spelled.real = spelled.real.value_or(0);
  if (!spelled.path.empty()) spelled.brackets.push_back({"wrt", {spelled.path.begin(), spelled.path.end()}});
  spelled.path.clear();
  for (size_t bit = 0; bit < std::size(flags); ++bit)
    if (record.format1_flags() >> bit & 1U) spelled.brackets.push_back({flags[bit]});
}

std::string_view libraryLayoutOf(std::string_view typeName) {
  for (std::string_view layout : libraryLayouts) {
    std::string_view rest = layout.substr(layout.find('$') + 1);
    if (rest.substr(0, rest.find_first_of("< ")) == typeName) return layout;
  }
  return {};
}

} // namespace talus::serialization::format1

// Release 0.1 gave every instruction an `integer`, a `real`, a text and a list `wrt`, and used them as it saw fit:
//
//   check [integer 1] "…" %c               =>  static_check "…" %c
//   mute [integer -1]                      =>  end_mute
//   jvp [wrt 0] "series" %f, %x, %t, %n    =>  taylor_series [wrt 0] %f, %x, %t, %n
//   can_differentiate [original] %f, %x    =>  is_undifferentiated
//   differentiable_function %closure       =>  make_differentiable %closure
//   derived "describe" %x                  =>  derived [describe] %x
//   with_rule [jvp] "linear" …             =>  with_rule [jvp] [linear] …
//   yield [wrt 0] %a                       =>  yield [lends 0] %a
//
// Its module files also hold as numbers what its text spelled as words.
#include "ir/text/Upgrade.h"

#include <cmath>
#include <utility>

namespace talus {
namespace {

// What those numbers stood for. These lists never change.
constexpr std::string_view firstModes[] = {"original", "jvp", "vjp"};
constexpr std::string_view firstMathFunctions[] = {
    "sqrt",  "cbrt",  "exp",   "exp2",  "expm1", "log",     "log2",      "log10", "log1p", "pow",
    "sin",   "cos",   "tan",   "asin",  "acos",  "atan",    "atan2",     "sinh",  "cosh",  "tanh",
    "asinh", "acosh", "atanh", "erf",   "erfc",  "lgamma",  "polygamma", "hypot", "abs",   "min",
    "max",   "floor", "ceil",  "round", "sign",  "sigmoid", "softplus"};

class Upgrader {
public:
  Upgrader(SpelledOperation& spelled, Values& operands) : spelled(spelled), operands(operands) {}

  void run(Type result) {
    std::string_view name = spelled.name;
    if (name == "constant") return constant(result);
    if (name == "math") return integerBecomesWord(firstMathFunctions);
    if (name == "extract" || name == "update" || name == "take") return access();
    if (name == "check" && takeInteger() == 1) spelled.name = "static_check";
    if (name == "derived" && !spelled.text.empty()) textBecomesWord();
    if (name == "jvp") return jvp();
    if (name == "can_differentiate") return canDifferentiate();
    if (name == "differentiability_witness_function") return modeAndOrder();
    if (name == "with_rule" || name == "differentiable_function_extract") integerBecomesWord(firstModes);
    if (name == "with_rule" && spelled.text == "linear") textBecomesWord();
    if (name == "differentiable_function" && operands.size() == 1) spelled.name = "make_differentiable";
    if (name == "mute") spelled.name = takeInteger() < 0 ? "end_mute" : "begin_mute";
    if (name.starts_with("tape_") && spelled.integer) spelled.brackets.push_back({"layout", {takeInteger()}});
    if (name == "yield") renameBracket("wrt", "lends");
  }

private:
  int64_t takeInteger() { return std::exchange(spelled.integer, {}).value_or(0); }
  void textBecomesWord() { spelled.brackets.push_back({std::exchange(spelled.text, {})}); }

  void renameBracket(std::string_view from, std::string_view to) {
    if (auto numbers = spelled.takeBracket(from)) spelled.brackets.push_back({to, std::move(*numbers)});
  }

  void integerBecomesWord(std::span<const std::string_view> words) {
    if (!spelled.integer) return;
    if (auto number = static_cast<uint64_t>(takeInteger()); number < words.size())
      spelled.brackets.push_back({words[number]});
  }

  /// A constant held both a real and an integer. Keeps the one that its type reads: for a generic type, the integer if
  /// it is the same number.
  void constant(Type result) {
    if (!spelled.integer || !spelled.real || !result) return;
    bool isWhole = *spelled.integer != 0 && static_cast<double>(*spelled.integer) == *spelled.real;
    if (result.isGeneric() ? isWhole : Literal().as(result).kind() == Literal::Kind::Integer)
      spelled.real.reset();
    else
      spelled.integer.reset();
  }

  /// A path was held in `wrt`.
  void access() {
    if (auto steps = spelled.takeBracket("wrt")) spelled.path.assign(steps->begin(), steps->end());
  }

  /// The order was the integer, in which 0 meant 1.
  void jvp() {
    if (spelled.integer) spelled.brackets.push_back({"order", {std::max<int64_t>(takeInteger(), 1)}});
    if (spelled.text != "series") return;
    spelled.name = "taylor_series";
    spelled.text = {};
    spelled.takeBracket("order");
  }

  /// The mode was the integer, and the order was the real.
  void modeAndOrder() {
    integerBecomesWord(firstModes);
    double order = std::exchange(spelled.real, {}).value_or(0);
    if (order >= 1 && order < 0x1p31) spelled.brackets.push_back({"order", {std::llround(order)}});
  }

  void canDifferentiate() {
    modeAndOrder();
    if (!spelled.takeBracket("original")) return;
    spelled.name = "is_undifferentiated";
    spelled.takeBracket("wrt");
    spelled.takeBracket("order");
    operands.clear();
  }

  SpelledOperation& spelled;
  Values& operands;
};

} // namespace

void upgradeSpelling(SpelledOperation& spelled, Values& operands, Type result) {
  Upgrader(spelled, operands).run(result);
}

} // namespace talus

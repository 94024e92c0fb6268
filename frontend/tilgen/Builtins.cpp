// Reads the text of `@_builtin`, which docs/library-internals.md describes.
#include "frontend/tilgen/Steps.h"
#include "frontend/tilgen/TypeLowering.h"
#include "support/Diagnostics.h"

#include <algorithm>
#include <charconv>
#include <limits>

namespace talus::tilgen {
namespace {

std::string_view takeWord(std::string_view& text) {
  std::string_view word = text.substr(0, text.find(' '));
  text.remove_prefix(std::min(text.size(), word.size() + 1));
  return word;
}

Attributes parseAttributes(std::string_view words) {
  Attributes attributes;
  bool hasInteger = false;
  while (!words.empty()) {
    std::string_view word = takeWord(words);
    const auto* flag = std::ranges::find(flagSpellings, word);
    int64_t number = 0;
    if (flag != std::end(flagSpellings)) {
      attributes.flags |= 1U << (flag - flagSpellings);
    } else if (word == "nan") {
      attributes.real = std::numeric_limits<double>::quiet_NaN();
    } else if (word == "[]") {
      attributes.indices.push_back(indexStep);
    } else if (std::optional<MathFunction> math = mathFunctionNamed(word)) {
      attributes.integer = static_cast<int64_t>(*math);
    } else if (std::from_chars(word.begin(), word.end(), number).ptr != word.end()) {
      internalError(format("'{}' means nothing in a builtin", word));
    } else if (hasInteger) {
      attributes.real = static_cast<double>(number);
    } else {
      attributes.integer = number;
      hasInteger = true;
    }
  }
  return attributes;
}

bool isArithmetic(Op op) { return op == Op::Add || op == Op::Subtract || op == Op::Multiply || op == Op::Divide; }
bool hasNoResult(Op op) { return op == Op::Check || op == Op::CheckIndex || op == Op::Mute; }

} // namespace

Value* emitBuiltin(Builder& builder, std::string_view text, Values operands, Type result, bool reassociates) {
  size_t colon = text.find(": ");
  std::string_view words = text.substr(0, colon);
  std::optional<Op> op = opNamed(takeWord(words));
  if (!op) internalError(format("the builtin '{}' names no instruction", text));
  Attributes attributes = parseAttributes(words);
  if (colon != std::string_view::npos) attributes.text = intern(text.substr(colon + 2));
  if (reassociates && isArithmetic(*op) && !result.is(TypeKind::Int)) attributes.flags |= Reassociate;
  if (op == Op::Jvp || op == Op::Vjp || op == Op::CanDifferentiate) attributes.indices = {0};

  if (op == Op::Convert) return builder.convert(operands[0], result);
  if (op == Op::Jvp || op == Op::Vjp) {
    Inst* derivative = builder.create(*op, std::move(operands), result.fields(), std::move(attributes));
    return builder.value(Op::Aggregate, derivative->results, result);
  }
  if (!hasNoResult(*op)) return builder.value(*op, std::move(operands), result, std::move(attributes));
  builder.create(*op, std::move(operands), {}, std::move(attributes));
  return builder.defaultOf(voidType());
}

} // namespace talus::tilgen

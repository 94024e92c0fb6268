// Reads the text of `@_builtin`, which docs/library-internals.md describes.
#include "frontend/tilgen/Steps.h"
#include "frontend/tilgen/TypeLowering.h"
#include "ir/Views.h"
#include "ir/text/Spelled.h"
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

/// `name word… [: text]`. A number belongs to the word before it.
SpelledOperation parse(std::string_view text) {
  size_t colon = text.find(": ");
  std::string_view words = text.substr(0, colon);
  SpelledOperation spelled{.name = takeWord(words), .text = colon == text.npos ? "" : text.substr(colon + 2)};
  while (!words.empty()) {
    std::string_view word = takeWord(words);
    int64_t number = 0;
    if (word == "nan")
      spelled.real = std::numeric_limits<double>::quiet_NaN();
    else if (word == "[]")
      spelled.path.push_back(indexStep);
    else if (!spelled.brackets.empty() && std::from_chars(word.begin(), word.end(), number).ptr == word.end())
      spelled.brackets.back().numbers.push_back(number);
    else
      spelled.brackets.push_back({word});
  }
  return spelled;
}

Operation operationOf(std::string_view text, Values operands, Type result) {
  auto [operation, fault, ignored] = parse(text).read(std::move(operands), result);
  if (!operation || !ignored.empty()) internalError(format("the builtin '{}' spells no instruction", text));
  return std::move(*operation);
}

} // namespace

Value* emitBuiltin(Builder& builder, std::string_view text, Values operands, Type result, bool reassociates) {
  Operation operation = operationOf(text, std::move(operands), result);
  if (reassociates && !result.is(TypeKind::Int)) operation.flags |= traitsOf(operation.op).flags & Reassociate;

  if (operation.op == Op::Convert && operation.operands.front()->type == result) return operation.operands.front();
  if (operation.op != Op::TapedVjp && operation.op != Op::Trace && mayRunRules(operation.op))
    return builder.value(op::Aggregate{builder.create(std::move(operation), result.fields())->results}, result);
  if (infoOf(operation.op).gives != Gives::Nothing) return builder.value(std::move(operation), result);
  builder.create(std::move(operation));
  return builder.defaultOf(voidType());
}

} // namespace talus::tilgen

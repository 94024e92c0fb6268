#include "passes/autodiff/reverse/Explanation.h"

#include "support/Format.h"

namespace talus::autodiff {
namespace {

std::string phrase(const Value& value) {
  if (!value.name.empty()) return format(value.type.isArray() ? "the array '{}'" : "'{}'", value.name);
  if (value.type.isArray()) return "an array";
  if (value.type.is(TypeKind::Bool)) return "a condition";
  if (value.definedBy(Op::ArrayCount)) return "an array's count";
  if (value.definedBy(Op::Extract)) {
    std::string_view array = value.def->operands[0]->name;
    return array.empty() ? "an element" : format("an element of '{}'", array);
  }
  if (value.type.is(TypeKind::Int)) return "an index";
  if (!value.def || value.def->op == Op::For || value.def->op == Op::While) return "a value of the loop";
  return format("the result of {}", value.def->op == Op::Math ? spelling(value.def->math()) : spelling(value.def->op));
}

} // namespace

void Explanation::remark(Location at, std::string text) {
  if (output && at) lines[{at.file(), at.line()}].insert(std::move(text));
}

void Explanation::note(std::string_view verb, const Value& value, Location fallback) {
  bool isPlumbing = value.type.is(TypeKind::Tape) || value.type.is(TypeKind::Function) || value.definedBy(Op::Constant);
  if (output && !isPlumbing) remark(value.def ? value.def->location : fallback, format("{} {}", verb, phrase(value)));
}

void Explanation::write(const Function& original) const {
  if (!output || (lines.empty() && !original.location)) return;
  std::string text = original.sourceName.empty() || !original.location
                         ? "reverse derivative of a closure"
                         : format("reverse derivative of '{}'", original.sourceName);
  if (original.location) text += format(" ({}:{})", original.location.file(), original.location.line());
  text += lines.empty() ? ": stores nothing\n" : ":\n";
  for (const auto& [place, remarks] : lines)
    for (const std::string& remark : remarks) text += format("  {}:{}: {}\n", place.first, place.second, remark);
  if (output->find(text) == std::string::npos) *output += text;
}

} // namespace talus::autodiff

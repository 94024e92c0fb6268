#include "passes/autodiff/reverse/Explanation.h"

#include "ir/Views.h"
#include "passes/autodiff/Naming.h"
#include "support/Format.h"

namespace talus::autodiff {
namespace {

std::string phrase(const Value& value) {
  if (!value.name.empty()) return format(value.type.isArray() ? "the array '{}'" : "'{}'", value.name);
  if (value.type.isArray()) return "an array";
  if (value.type.is(TypeKind::Bool)) return "a condition";
  if (value.definedBy(Op::ArrayCount)) return "an array's count";
  if (auto extract = value.match<op::Extract>()) {
    std::string_view array = extract->base->name;
    return array.empty() ? "an element" : format("an element of '{}'", array);
  }
  if (value.type.is(TypeKind::Int)) return "an index";
  if (!value.def || isLoop(*value.def)) return "a value of the loop";
  auto math = value.match<op::Math>();
  return format("the result of {}", math ? spelling(math->function) : spelling(value.def->op));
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
  if (!output || (lines.empty() && !hasVisibleSource(original))) return;
  std::string text = original.sourceName.empty() || !hasVisibleSource(original)
                         ? "reverse derivative of a closure"
                         : format("reverse derivative of '{}'", original.sourceName);
  if (hasVisibleSource(original)) text += format(" ({}:{})", original.location.file(), original.location.line());
  text += lines.empty() ? ": stores nothing\n" : ":\n";
  for (const auto& [place, remarks] : lines)
    for (const std::string& remark : remarks) text += format("  {}:{}: {}\n", place.first, place.second, remark);
  if (output->find(text) == std::string::npos) *output += text;
}

} // namespace talus::autodiff

#include "passes/autodiff/Naming.h"

#include "ir/DerivedNames.h"
#include "support/Format.h"

namespace talus::autodiff {

std::string describe(const Function& function) {
  bool isNamed = !function.sourceName.empty() && (hasVisibleSource(function) || function.isDeclaration());
  return isNamed ? format("'{}'", function.sourceName) : "this function";
}

std::string describe(const Value& value) {
  bool isNamed = !value.name.empty() && value.name[0] != '$' && !isDerivedName(value.name);
  return isNamed ? format("'{}'", value.name) : "the value being differentiated";
}

std::string listed(std::string_view label, const Indices& positions) {
  std::string text = "." + std::string(label);
  for (size_t i = 0; i < positions.size(); ++i) text += (i ? "_" : "") + std::to_string(positions[i]);
  return text;
}

} // namespace talus::autodiff

#include "ir/DerivedNames.h"

#include "support/Format.h"

#include <algorithm>

namespace talus {

void nameAfter(const Value& value, std::string_view role, Value& derivative) {
  // One constant may stand for many values.
  bool isConstant = derivative.definedBy(Op::Constant) || derivative.definedBy(Op::Default);
  if (!value.name.empty() && derivative.name.empty() && !isConstant)
    derivative.name = intern(format("{}${}", value.name, role));
}

std::string debuggerName(const Value& value) {
  std::string name(value.name);
  std::replace_if(name.begin() + 1, name.end(), [](char c) { return c == '.' || c == '$'; }, '_');
  return name;
}

std::string derivativePath(std::string_view symbol) {
  std::string path;
  for (size_t at = symbol.find(".$"); at != std::string_view::npos; at = symbol.find(".$", at + 1)) {
    std::string_view rest = symbol.substr(at);
    if (rest.starts_with(suffix::jvp)) path += ".jvp";
    if (rest.starts_with(suffix::trace)) path += ".trace";
    if (rest.starts_with(suffix::bothSweeps)) path += ".vjp";
    if (rest.starts_with(suffix::vjp) || rest.starts_with(suffix::keptVjp))
      path += rest.find(suffix::reverse, rest.find(".p")) == std::string_view::npos ? ".vjp.forward" : ".vjp.reverse";
  }
  return path;
}

unsigned forwardDepth(std::string_view symbol) {
  unsigned depth = 0;
  for (size_t at = symbol.find(suffix::jvp); at != std::string_view::npos; at = symbol.find(suffix::jvp, at + 1))
    ++depth;
  return depth;
}

} // namespace talus

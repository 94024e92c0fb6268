#pragma once

#include "ir/Function.h"

#include <map>
#include <set>

namespace talus::autodiff {

/// What one reverse derivative stores and recomputes, by source line, for `--explain`.
class Explanation {
public:
  /// With no `output`, nothing is kept.
  explicit Explanation(std::string* output) : output(output) {}

  void stores(const Value& value, Location fallback) { note("stores", value, fallback); }
  void recomputes(const Value& value, Location fallback) { note("recomputes", value, fallback); }
  void remark(Location at, std::string text);
  void write(const Function& original) const;

private:
  void note(std::string_view verb, const Value& value, Location fallback);

  std::string* output;
  std::map<std::pair<std::string_view, unsigned>, std::set<std::string>> lines;
};

} // namespace talus::autodiff

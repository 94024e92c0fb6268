#include "passes/analysis/Paths.h"

#include "ir/Builder.h"
#include "ir/Views.h"
#include "passes/analysis/Affine.h"

#include <algorithm>

namespace talus {
namespace {

bool surelyDiffer(Value* left, Value* right) {
  if (auto a = integerConstant(left), b = integerConstant(right); a && b) return *a != *b;
  Offset a(left);
  Offset b(right);
  return a.base == b.base && a.constant != b.constant;
}

} // namespace

Path::Path(const Inst& access) {
  Access fields(access);
  steps = fields.path;
  subscripts = fields.subscripts;
}

Path Path::first(size_t stepCount) const {
  std::span<const int> prefix = steps.first(stepCount);
  return {prefix, subscripts.first(std::ranges::count(prefix, indexStep))};
}

Path Path::after(size_t stepCount) const {
  return {steps.subspan(stepCount), subscripts.subspan(first(stepCount).subscripts.size())};
}

bool Path::operator==(const Path& other) const {
  return std::ranges::equal(steps, other.steps) && std::ranges::equal(subscripts, other.subscripts);
}

bool Path::startsWith(const Path& prefix) const {
  return prefix.steps.size() <= steps.size() && first(prefix.steps.size()) == prefix;
}

bool Path::isApartFrom(const Path& other) const {
  size_t subscript = 0;
  for (size_t i = 0; i < std::min(steps.size(), other.steps.size()); ++i) {
    if (steps[i] != other.steps[i]) return true;
    if (steps[i] != indexStep) continue;
    if (surelyDiffer(subscripts[subscript], other.subscripts[subscript])) return true;
    ++subscript;
  }
  return false;
}

Value* elementSubscript(const Inst& access) {
  Path path(access);
  return path.steps.size() == 1 && !path.subscripts.empty() ? path.subscripts.front() : nullptr;
}

} // namespace talus

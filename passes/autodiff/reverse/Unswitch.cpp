#include "passes/autodiff/reverse/Unswitch.h"

#include "ir/Views.h"
#include "ir/edit/Uses.h"
#include "passes/opt/FunctionFacts.h"

#include <algorithm>

namespace talus::autodiff {
namespace {

/// Each condition doubles the loop. No more is copied than this many instructions, and past it, inner loops are tried.
constexpr size_t mostInstructions = 2'000;
constexpr size_t mostVersions = 4;

} // namespace

void Unswitcher::clone(Builder& builder, const Inst& inst) {
  if (open.empty() || !isLoop(inst) || versions == mostVersions || versions * sizeOf(inst.body()) > mostInstructions)
    return Cloner::clone(builder, inst);
  Values inputs = freeValues(inst);
  auto found = std::ranges::find_first_of(open, inputs);
  if (found == open.end()) return Cloner::clone(builder, inst);

  Values before = open;
  Value* condition = *found;
  Value* test = mapped(condition);
  open.erase(found);
  versions *= 2;
  auto arm = [&](bool holds) {
    return [&, holds](Builder& inner) {
      map(condition, inner.boolean(holds));
      clone(inner, inst);
      return mapped(inst.results);
    };
  };
  map(inst.results, builder.ifThenElse(test, arm(true), arm(false)));
  map(condition, test);
  versions /= 2;
  open = std::move(before);
}

} // namespace talus::autodiff

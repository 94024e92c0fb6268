#include "passes/autodiff/Variants.h"

#include <algorithm>
#include <iterator>

namespace talus::autodiff {
namespace {

constexpr size_t mostExact = 16;

void unite(Indices& all, const Indices& more) {
  Indices both;
  std::ranges::set_union(all, more, std::back_inserter(both));
  all = std::move(both);
}

template <class Item> bool admit(std::set<Item>& admitted, const Item& item) {
  if (admitted.size() < mostExact) admitted.insert(item);
  return admitted.contains(item);
}

} // namespace

Selection Variants::select(const Function& callee, const Selection& wanted) {
  // A rule may serve only some parameters.
  if (wanted.parameters.empty() || wanted.results.empty() || !callee.rules.empty()) return wanted;
  Asked& known = asked[&callee];
  if (known.isExact) return wanted;
  unite(known.all.parameters, wanted.parameters);
  unite(known.all.results, wanted.results);
  return admit(known.selections, wanted) ? wanted : known.all;
}

Indices Variants::keep(const Function& callee, const Indices& wanted) {
  return admit(asked[&callee].kept, wanted) ? wanted : Indices();
}

Indices Variants::omit(const Function& callee, const Indices& wanted, const Indices& all) {
  return wanted.empty() || admit(asked[&callee].omitted, wanted) ? wanted : all;
}

} // namespace talus::autodiff

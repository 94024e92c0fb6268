#include "passes/opt/ValueNumbering.h"

namespace talus {

bool ValueNumbering::Equal::operator()(const Inst* left, const Inst* right) const {
  return left->isSameAs(*right) && std::ranges::equal(left->results, right->results, {}, &Value::type, &Value::type);
}

Inst* ValueNumbering::findOrAdd(Inst& inst) {
  auto [position, isNew] = table.insert(&inst);
  if (!isNew) return *position;
  history.push_back(&inst);
  return nullptr;
}

void ValueNumbering::forgetSince(size_t mark) {
  for (; history.size() > mark; history.pop_back()) table.erase(history.back());
}

} // namespace talus

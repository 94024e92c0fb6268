#include "passes/opt/ValueNumbering.h"

#include <bit>

namespace talus {
namespace {

uint64_t bitsOf(const Attributes& attributes) { return std::bit_cast<uint64_t>(attributes.real); }

uint16_t meaningfulFlags(const Attributes& attributes) {
  return attributes.flags & ~(Repeated | InForwardMode | InReverseMode);
}

bool sameAttributes(const Attributes& left, const Attributes& right) {
  return left.integer == right.integer && bitsOf(left) == bitsOf(right) && left.text == right.text &&
         left.indices == right.indices && left.types == right.types && left.function == right.function &&
         meaningfulFlags(left) == meaningfulFlags(right);
}

} // namespace

size_t ValueNumbering::Hash::operator()(const Inst* inst) const {
  auto hash = static_cast<uint64_t>(inst->op);
  auto mix = [&](uint64_t bits) { hash = std::rotl((hash ^ bits) * 0x9E3779B97F4A7C15U, 29); };
  for (const Value* operand : inst->operands) mix(operand->id);
  mix(static_cast<uint64_t>(inst->attributes.integer));
  mix(bitsOf(inst->attributes));
  mix(reinterpret_cast<uintptr_t>(inst->attributes.function));
  if (!inst->attributes.text.empty()) mix(std::hash<std::string_view>()(inst->attributes.text));
  return hash;
}

bool ValueNumbering::Equal::operator()(const Inst* left, const Inst* right) const {
  if (left->op != right->op || left->operands != right->operands || left->results.size() != right->results.size())
    return false;
  for (const Value* result : left->results)
    if (result->type != right->results[result->index]->type) return false;
  return sameAttributes(left->attributes, right->attributes);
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

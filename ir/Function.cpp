#include "ir/Function.h"

namespace talus {

Block& Function::createEntry() {
  blocks = {createBlock()};
  for (const Parameter& parameter : parameters) addArgument(entry(), parameter.type);
  return entry();
}

Block* Function::createBlock(const std::vector<Type>& arguments) {
  Block& block = blockStorage.emplace_back();
  for (Type type : arguments) addArgument(block, type);
  return &block;
}

Inst* Function::createInst(Operation operation, const std::vector<Type>& resultTypes) {
  Inst& inst = instStorage.emplace_back(std::move(operation));
  for (Type type : resultTypes) addResult(inst, type);
  return &inst;
}

Value* Function::addArgument(Block& block, Type type) { return createValue(type, nullptr, block.arguments); }
Value* Function::addResult(Inst& inst, Type type) { return createValue(type, &inst, inst.results); }

Value* Function::createValue(Type type, Inst* def, Values& owner) {
  Value value{.type = type, .def = def, .index = static_cast<unsigned>(owner.size()), .id = valueCount()};
  owner.push_back(&valueStorage.emplace_back(value));
  return owner.back();
}

} // namespace talus

#include "ir/Cloner.h"

#include <unordered_map>

namespace talus {
namespace {

class Inliner : public Cloner {
public:
  Inliner(Location call, std::string_view callee) : call(call), callee(callee) {}

private:
  /// Neighbouring instructions mostly share a location, so the last answer is kept.
  Location mapLocation(Location location) override {
    if (location != last || !lastInlined) lastInlined = location.inlinedAt(call, callee);
    last = location;
    return lastInlined;
  }

  Location call;
  std::string_view callee;
  Location last;
  Location lastInlined;
};

} // namespace

void Cloner::map(ValueSpan originals, ValueSpan replacements) {
  for (size_t i = 0; i < originals.size(); ++i) map(originals[i], replacements[i]);
}

Value* Cloner::mapped(Value* original) const {
  Value* copy = copies.lookup(original);
  return copy ? copy : original;
}

Values Cloner::mapped(ValueSpan originals) const {
  Values values;
  values.reserve(originals.size());
  for (Value* original : originals) values.push_back(mapped(original));
  return values;
}

void Cloner::clone(Builder& builder, const Inst& inst) {
  Inst* copy = builder.create(inst.withOperands(mapped(inst.operands)));
  Attributes& attributes = copy->attributes;
  for (Type& type : attributes.types) type = mapType(type);
  if (attributes.function) attributes.function = mapFunction(attributes.function);
  copy->location = mapLocation(inst.location);
  for (const Region& region : inst.regions) copy->regions.push_back(cloneRegion(builder, region));
  for (const Successor& successor : inst.successors)
    copy->successors.push_back({successor.block, mapped(successor.arguments)});
  if (!inst.successors.empty()) pendingBranches.push_back(copy);
  for (Value* result : inst.results) {
    map(result, builder.function->addResult(*copy, mapType(result->type)));
    copy->results.back()->name = result->name;
  }
}

Values Cloner::cloneBody(Builder& builder, const Block& block, ValueSpan arguments) {
  map(block.arguments, arguments);
  for (size_t i = 0; i + 1 < block.insts.size(); ++i) clone(builder, *block.insts[i]);
  return mapped(block.outputs());
}

Region Cloner::cloneRegion(const Builder& builder, const Region& region) {
  Region result;
  size_t firstBranch = pendingBranches.size();
  for (const Block* block : region) {
    Builder inner = builder.in(*result.emplace_back(builder.function->createBlock()));
    for (Value* argument : block->arguments) {
      map(argument, builder.function->addArgument(*inner.block, mapType(argument->type)));
      inner.block->arguments.back()->name = argument->name;
    }
    for (const Inst* inst : block->insts) clone(inner, *inst);
  }
  if (pendingBranches.size() == firstBranch) return result;
  std::unordered_map<const Block*, Block*> blocks;
  for (size_t i = 0; i < region.size(); ++i) blocks[region[i]] = result[i];
  for (; pendingBranches.size() > firstBranch; pendingBranches.pop_back())
    for (Successor& successor : pendingBranches.back()->successors) successor.block = blocks.at(successor.block);
  return result;
}

Values inlineBody(Builder& builder, const Function& callee, ValueSpan arguments) {
  // What a closure of the library passes to the user's function goes by the user's name.
  for (size_t i = 0; builder.function->isLibrary && !callee.isLibrary && i < arguments.size(); ++i)
    if (!arguments[i]->def && arguments[i]->name.empty()) arguments[i]->name = callee.entry().arguments[i]->name;
  return Inliner(builder.location, callee.sourceName).cloneBody(builder, callee.entry(), arguments);
}

} // namespace talus

#include "ir/edit/Results.h"

#include "ir/Builder.h"
#include "ir/Views.h"

namespace talus {
namespace {

void renumber(const Values& values) {
  for (size_t i = 0; i < values.size(); ++i) values[i]->index = static_cast<unsigned>(i);
}

/// The entry for a position, in a list that ends with one for each of the loop's results.
Value*& slotFor(const Inst& loop, Values& list, size_t position) {
  return list[list.size() - loop.results.size() + position];
}

} // namespace

Carried addCarried(Function& function, Inst& loop, Value* initial) {
  Value* argument = function.addArgument(loop.body(), initial->type);
  loop.operands.push_back(initial);
  loop.body().outputs().push_back(argument);
  Value* result = function.addResult(loop, initial->type);
  return {result->index, argument, result};
}

void setInitial(Inst& loop, size_t position, Value* initial) { slotFor(loop, loop.operands, position) = initial; }
void setNext(Inst& loop, size_t position, Value* next) { slotFor(loop, loop.body().outputs(), position) = next; }

Value* addYielded(Function& function, Inst& choice, Value* ifTrue, Value* ifFalse) {
  choice.body(0).outputs().push_back(ifTrue);
  choice.body(1).outputs().push_back(ifFalse);
  return function.addResult(choice, ifTrue->type);
}

Value* carryOut(Function& function, Inst& choice, size_t arm, Value* value) {
  Block& other = choice.body(1 - arm);
  Value* filler = Builder(function, other).beforeTerminatorOf(other).defaultOf(value->type);
  return arm == 0 ? addYielded(function, choice, value, filler) : addYielded(function, choice, filler, value);
}

Value* renewResult(Function& function, Inst& inst, size_t position, Type type) {
  Value* result = function.addResult(inst, type);
  inst.results.pop_back();
  result->index = static_cast<unsigned>(position);
  return inst.results[position] = result;
}

void setResults(Inst& inst, Values results) {
  inst.results = std::move(results);
  for (Value* result : inst.results) result->def = &inst;
  renumber(inst.results);
}

void setArguments(Block& block, Values arguments) {
  block.arguments = std::move(arguments);
  for (Value* argument : block.arguments) argument->def = nullptr;
  renumber(block.arguments);
}

void keepDefinitions(Values& values, const std::vector<bool>& kept) {
  keepAmongLast(values, kept);
  renumber(values);
}

void keepResults(Inst& inst, const std::vector<bool>& kept) {
  keepDefinitions(inst.results, kept);
  for (const Region& region : inst.regions) keepAmongLast(region.front()->outputs(), kept);
  if (!isLoop(inst)) return;
  keepAmongLast(inst.operands, kept);
  keepDefinitions(inst.body().arguments, kept);
}

} // namespace talus

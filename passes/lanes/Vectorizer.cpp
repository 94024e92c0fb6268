#include "passes/lanes/Vectorizer.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/lanes/Widening.h"
#include "support/Format.h"

namespace talus::lanes {
namespace {

/// Writes the instances of one `lane_map`.
class Vectorizer {
public:
  Vectorizer(Module& module, LaneAnalysis& analysis, unsigned width)
      : module(module), analysis(analysis), width(width) {}

  Function& functionFor(Instance& instance);
  Type typeOf(Type type, bool varies) const { return varies ? withLanes(type, width) : type; }

  Module& module;
  LaneAnalysis& analysis;
  unsigned width;

private:
  std::map<const Instance*, Function*> written;
};

/// Copies one instance. Where an instruction needs lanes in an operand that does not vary, it widens that operand.
class InstanceWriter : public Cloner {
public:
  InstanceWriter(Vectorizer& vectorizer, Instance& instance) : vectorizer(vectorizer), instance(instance) {}

  void clone(Builder& builder, const Inst& inst) override {
    builder.location = inst.location;
    if (vectorizer.analysis.takesTurns(inst, instance)) return map(inst.result(), callInTurns(builder, Call(inst)));
    Operation operation = operationFor(builder, inst);
    std::vector<Region> regions;
    regions.reserve(inst.regions.size());
    for (const Region& region : inst.regions) regions.push_back({writeBlock(builder, inst, *region.front())});
    Inst* copy = builder.create(std::move(operation));
    copy->regions = std::move(regions);
    for (Value* result : inst.results) map(result, builder.function->addResult(*copy, typeOf(result)));
  }

private:
  bool varies(const Value* value) const { return instance.varying.lookup(value); }
  Type typeOf(const Value* value) const { return vectorizer.typeOf(value->type, varies(value)); }
  /// The copy of a value, with lanes whether or not it varies.
  Value* widened(Builder& builder, Value* value) const {
    return widen(builder, mapped(value), vectorizer.typeOf(value->type, true));
  }

  /// Replaces each lane of the first argument by the result of a call on that lane.
  Value* callInTurns(Builder& builder, const Call& call) const {
    Values arguments = mapped(call.arguments);
    Value* wide = arguments.front();
    auto turn = [&](Builder& inner, Value* lane, const Values& carried) {
      arguments.front() = narrow(inner, carried.front(), lane, call.arguments.front()->type);
      return Values{withLane(inner, carried.front(), lane, inner.apply(mapped(call.callee), arguments).front())};
    };
    return builder.forLoop(builder.integer(0), builder.integer(vectorizer.width), {&wide, 1}, turn).front();
  }

  /// The values that a region yields, or that a loop starts with, end with one for each of the owner's results. This
  /// widens those to the results' types.
  void fit(Builder& builder, Values& values, const Inst& owner) const {
    size_t first = values.size() - owner.results.size();
    for (Value* result : owner.results)
      values[first + result->index] = widen(builder, values[first + result->index], typeOf(result));
  }

  Block* writeBlock(Builder& builder, const Inst& owner, const Block& block) {
    Builder inner = builder.in(*builder.function->createBlock());
    for (Value* argument : block.arguments) builder.function->addArgument(*inner.block, typeOf(argument));
    Values outputs = cloneBody(inner, block, inner.block->arguments);
    fit(inner, outputs, owner);
    inner.yield(outputs);
    return inner.block;
  }

  Operation operationFor(Builder& builder, const Inst& inst) {
    if (auto allocation = inst.match<op::TapeAllocate>()) {
      std::vector<Type> fields = allocation->fields;
      for (size_t i = 0; i < fields.size(); ++i)
        fields[i] = vectorizer.typeOf(fields[i], vectorizer.analysis.fieldVaries(allocation->layout, i));
      return {op::TapeAllocate{mapped(allocation->count), allocation->layout, fields}, inst.flags};
    }
    if (auto store = inst.match<op::TapeStore>()) {
      Values record = mapped(store->record);
      for (size_t i = 0; i < record.size(); ++i)
        if (vectorizer.analysis.fieldVaries(store->layout, i)) record[i] = widened(builder, store->record[i]);
      return {op::TapeStore{mapped(store->tape), mapped(store->index), record, store->layout}, inst.flags};
    }
    if (isCall(inst.op)) {
      Instance* callee = vectorizer.analysis.calleeOf(inst, instance);
      if (callee && callee->changes)
        return withCallee(inst, builder.functionRef(vectorizer.functionFor(*callee)), mapped(Call(inst).arguments));
    } else if (inst.regions.empty() && inst.op != Op::TapeLoad && !inst.results.empty() && varies(inst.result())) {
      return varyingOperation(builder, inst);
    }
    Values operands = mapped(inst.operands);
    if (isLoop(inst)) fit(builder, operands, inst);
    return inst.withOperands(std::move(operands));
  }

  /// For arithmetic, a `select`, or an instruction on arrays, whose result has lanes.
  Operation varyingOperation(Builder& builder, const Inst& inst) {
    if (auto select = inst.match<op::Select>())
      return {
          op::Select{mapped(select->condition), widened(builder, select->ifTrue), widened(builder, select->ifFalse)},
          inst.flags};
    if (auto product = inst.match<op::MatrixProduct>()) {
      // The sum and exactly one factor have lanes.
      Value* sum = widened(builder, product->sum);
      Value* left = varies(product->right) ? mapped(product->left) : widened(builder, product->left);
      return {op::MatrixProduct{sum, left, mapped(product->right), mapped(product->rows), mapped(product->columns),
                                mapped(product->inner)},
              inst.flags};
    }
    // Arithmetic needs lanes in all its operands. In an array only the floating-point parts have them.
    Values operands;
    for (Value* operand : inst.operands)
      operands.push_back(isScalarOp(inst.op) || operand->type.holdsFloats() ? widened(builder, operand)
                                                                            : mapped(operand));
    return inst.withOperands(std::move(operands));
  }

  Vectorizer& vectorizer;
  Instance& instance;
};

Function& Vectorizer::functionFor(Instance& instance) {
  Function*& known = written[&instance];
  if (known) return *known;
  const Function& original = *instance.function;
  FunctionHeader header{.name = format("{}.$lanes{}", original.name, width),
                        .sourceName = original.sourceName,
                        .home = module.name,
                        .location = original.location,
                        .neverInline = original.neverInline,
                        .isLibrary = original.isLibrary};
  for (size_t i = 0; i < original.parameters.size(); ++i)
    header.parameters.push_back(
        {typeOf(original.parameters[i].type, instance.varyingParameters[i]), original.parameters[i].owned});
  for (size_t i = 0; i < original.results.size(); ++i)
    header.results.push_back(typeOf(original.results[i], instance.varyingResults[i]));
  Function& function = *(known = module.createFunction(std::move(header)));
  Builder builder(function, function.createEntry());
  Values results = InstanceWriter(*this, instance).cloneBody(builder, original.entry(), function.entry().arguments);
  builder.returnValues(results);
  return function;
}

} // namespace

Function& writeWithLanes(Module& module, LaneAnalysis& analysis, Instance& root, unsigned width) {
  return Vectorizer(module, analysis, width).functionFor(root);
}

} // namespace talus::lanes

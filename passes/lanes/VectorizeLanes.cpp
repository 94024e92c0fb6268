// The pass `vectorize-lanes`. Derivatives are linear in their direction, so several directions follow one path through
// the code: what depends on the direction becomes a SIMD vector, and the rest is computed once.
#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/Passes.h"
#include "passes/lanes/LaneAnalysis.h"
#include "passes/lanes/Lanes.h"
#include "passes/lanes/Widening.h"

#include <bit>

namespace talus {
namespace lanes {
namespace {

constexpr int64_t maxWidth = 64;

/// Writes the instances of one `lane_map`.
class Vectorizer {
public:
  Vectorizer(Module& module, LaneAnalysis& analysis, unsigned width)
      : module(module), analysis(analysis), width(width) {}

  Function& functionFor(Instance& instance);
  Type typeOf(Type type, bool varies) const { return varies ? withLanes(type, width) : type; }

  Module& module;
  LaneAnalysis& analysis;

private:
  unsigned width;
  std::map<const Instance*, Function*> written;
};

class InstanceWriter : public Cloner {
public:
  InstanceWriter(Vectorizer& vectorizer, Instance& instance) : vectorizer(vectorizer), instance(instance) {}

  void clone(Builder& builder, const Inst& inst) override {
    builder.location = inst.location;
    Attributes attributes = inst.attributes;
    if (inst.op == Op::TapeAllocate)
      for (size_t i = 0; i < attributes.types.size(); ++i)
        attributes.types[i] = fieldType(inst, i, attributes.types[i]);
    Values operands = operandsOf(builder, inst);
    std::vector<Region> regions;
    regions.reserve(inst.regions.size());
    for (const Region& region : inst.regions) regions.push_back({writeBlock(builder, inst, *region.front())});
    Inst* copy = builder.create(inst.op, operands, {}, attributes);
    copy->regions = std::move(regions);
    for (Value* result : inst.results) map(result, builder.function->addResult(*copy, typeOf(result)));
  }

private:
  bool varies(const Value* value) const { return instance.varying.lookup(value); }
  Type typeOf(const Value* value) const { return vectorizer.typeOf(value->type, varies(value)); }
  Type fieldType(const Inst& inst, size_t field, Type type) const {
    return vectorizer.typeOf(type, vectorizer.analysis.fieldVaries(inst, field));
  }

  /// Widens the last operands to the types of `targets`.
  void fit(Builder& builder, Values& operands, ValueSpan targets) const {
    size_t first = operands.size() - targets.size();
    for (size_t i = 0; i < targets.size(); ++i)
      operands[first + i] = widen(builder, operands[first + i], typeOf(targets[i]));
  }

  Block* writeBlock(Builder& builder, const Inst& owner, const Block& block) {
    Builder inner = builder.in(*builder.function->createBlock());
    for (Value* argument : block.arguments) builder.function->addArgument(*inner.block, typeOf(argument));
    Values outputs = cloneBody(inner, block, inner.block->arguments);
    fit(inner, outputs, owner.results);
    inner.yield(outputs);
    return inner.block;
  }

  Values operandsOf(Builder& builder, const Inst& inst) {
    Values operands = mapped(inst.operands);
    auto widenAt = [&](size_t i) {
      operands[i] = widen(builder, operands[i], vectorizer.typeOf(inst.operands[i]->type, true));
    };
    if (isCall(inst.op)) {
      Instance* callee = vectorizer.analysis.calleeOf(inst, instance);
      if (callee && callee->changes) operands[0] = builder.functionRef(vectorizer.functionFor(*callee));
    } else if (inst.op == Op::For || inst.op == Op::While) {
      fit(builder, operands, inst.results);
    } else if (inst.op == Op::TapeStore) {
      for (size_t i = 2; i < operands.size(); ++i)
        if (vectorizer.analysis.fieldVaries(inst, i - 2)) widenAt(i);
    } else if (inst.op == Op::If || inst.op == Op::TapeLoad || inst.results.empty() || !varies(inst.results[0])) {
      return operands;
    } else if (inst.op == Op::MatrixProduct) {
      widenAt(0);
      if (!varies(MatrixProduct(inst).right)) widenAt(1);
    } else {
      bool isArithmetic =
          inst.op != Op::Select && !inst.operands[0]->type.isArray() && typeOf(inst.result()).is(TypeKind::Lanes);
      for (size_t i = 0; i < operands.size(); ++i)
        if (isArithmetic || inst.operands[i]->type.holdsFloats() || (inst.op == Op::Select && i > 0)) widenAt(i);
    }
    return operands;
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
                        .location = original.location};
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

class LaneLowering {
public:
  LaneLowering(Module& module, bool usesVectors) : module(module), usesVectors(usesVectors) {}

  /// Gives whether the block held a `lane_map`.
  bool lower(Function& function, Block& block) {
    bool found = false;
    std::vector<Inst*> insts;
    for (Inst* inst : block.insts) {
      for (const Region& region : inst->regions) found |= lower(function, *region.front());
      bool readsLanes = (inst->op == Op::Extract || inst->op == Op::ArrayCount) && views.lookup(inst->operands[0]).wide;
      if (inst->op != Op::LaneMap && !readsLanes) {
        insts.push_back(inst);
        continue;
      }
      found = true;
      lowered.insert(&function);
      Builder builder(function, *function.createBlock(), inst->location);
      Values results = readsLanes ? Values{readThroughView(builder, *inst)} : emit(builder, *inst);
      insts.insert(insts.end(), builder.block->insts.begin(), builder.block->insts.end());
      for (Value* result : inst->results) replacements.map(result, results[result->index]);
    }
    block.insts = std::move(insts);
    return found;
  }

  bool lower(Function& function) {
    replacements = Cloner();
    views = {};
    if (function.isDeclaration() || !lower(function, function.entry())) return false;
    replaceUses(function);
    return true;
  }

  /// On a scalar, these reductions give their operand.
  void dropScalarReductions(Function& function) {
    replacements = Cloner();
    bool found = false;
    walk(function, [&](Inst& inst) {
      if ((inst.op != Op::LaneAny && inst.op != Op::LaneMean) || inst.operands[0]->type.is(TypeKind::Lanes)) return;
      replacements.map(inst.result(), replacements.mapped(inst.operands[0]));
      found = true;
    });
    if (found) replaceUses(function);
  }

private:
  /// What a value would be narrowed from: all the lanes of `wide` as an array, or else one of them.
  struct View {
    Value* wide = nullptr;
    Value* lane = nullptr;
  };

  /// Narrows only the part that is read. Where nothing needs a whole result, its copy is then dead code.
  Value* readThroughView(Builder& builder, const Inst& read) {
    View view = views.lookup(read.operands[0]);
    if (read.op == Op::ArrayCount)
      return view.lane ? builder.count(view.wide) : Call(*read.operands[0]->def).arguments[0];
    Access access(read);
    Indices path = access.path;
    ValueSpan subscripts = access.subscripts;
    if (!view.lane) {
      view.lane = subscripts.front();
      subscripts = subscripts.subspan(1);
      path.erase(path.begin());
    }
    if (!path.empty()) view.wide = builder.extract(view.wide, path, subscripts);
    if (view.wide->type.isArray()) views[read.result()] = view;
    return narrow(builder, view.wide, view.lane, read.result()->type);
  }

  void replaceUses(Function& function) {
    walk(function, [&](Inst& inst) {
      for (Value*& operand : inst.operands) operand = replacements.mapped(operand);
    });
  }

  Values emit(Builder& builder, const Inst& inst) {
    Call call(inst);
    int64_t width = integerConstant(call.arguments[0]).value_or(0);
    bool fits = usesVectors && width > 1 && width <= maxWidth && std::has_single_bit(static_cast<uint64_t>(width));
    LaneAnalysis analysis(lowered);
    Instance* root =
        fits && call.direct() && !call.direct()->isDeclaration() ? analysis.analyze(*call.direct()) : nullptr;
    if (!root) return emitLanesAsLoop(builder, inst);

    Function& body = Vectorizer(module, analysis, static_cast<unsigned>(width)).functionFor(*root);
    Values arguments = toValues(call.arguments);
    arguments[0] = builder.value(Op::LaneIndices, {}, body.parameters[0].type);
    Values outputs = builder.call(body, arguments);
    Values results;
    for (Value* result : inst.results) {
      views[result] = {outputs[result->index]};
      Value* array = builder.value(Op::ArrayAllocate, {call.arguments[0]}, result->type);
      append(results, builder.forLoop(builder.integer(0), call.arguments[0], {&array, 1},
                                      [&](Builder& inner, Value* lane, const Values& carried) {
                                        Value* element =
                                            narrow(inner, outputs[result->index], lane, result->type.element());
                                        return Values{inner.withElement(carried[0], lane, element, Initializes)};
                                      }));
    }
    return results;
  }

  Module& module;
  bool usesVectors;
  std::unordered_set<const Function*> lowered;
  Cloner replacements;
  ValueTable<View> views;
};

} // namespace
} // namespace lanes

Values emitLanesAsLoop(Builder& builder, const Inst& laneMap) {
  Call call(laneMap);
  Values arrays;
  for (Value* result : laneMap.results)
    arrays.push_back(builder.value(Op::ArrayAllocate, {call.arguments[0]}, result->type));
  return builder.forLoop(builder.integer(0), call.arguments[0], arrays,
                         [&](Builder& inner, Value* lane, Values carried) {
                           Values arguments = toValues(call.arguments);
                           arguments[0] = lane;
                           Values outputs = inner.apply(call.callee, arguments);
                           for (size_t i = 0; i < outputs.size(); ++i)
                             carried[i] = inner.withElement(carried[i], lane, outputs[i], Initializes);
                           return carried;
                         });
}

bool vectorizeLanes(Module& module, PassContext& context) {
  lanes::LaneLowering lowering(module, context.options.optimize);
  bool changed = false;
  // The list grows: the functions that are written for one `lane_map` may hold others.
  for (size_t next = 0; next < module.functions().size();) changed |= lowering.lower(*module.functions()[next++]);
  for (Function* function : module.functions()) lowering.dropScalarReductions(*function);
  return changed;
}

} // namespace talus

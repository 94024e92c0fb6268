// The pass `vectorize-lanes`. Derivatives are linear in their direction, so several directions follow one path through
// the code: what depends on the direction becomes a SIMD vector, and the rest is computed once.
//
//   %ys = lane_map @f, 4, %x              %lanes = lane_indices : Lanes<4, Int>
//                                  =>     %wide = apply @f.$lanes4, %lanes, %x : Lanes<4, Double>
//   %y = extract %ys[%i]                  %y = lane_get %wide, %i
//
// Only when optimizing, if the count is a power of two from 2 to 64, and if `LaneAnalysis` finds that all the lanes
// take one path. Any other `lane_map` becomes a loop of calls.
#include "ir/Views.h"
#include "ir/edit/Rewriter.h"
#include "passes/Passes.h"
#include "passes/lanes/Lanes.h"
#include "passes/lanes/Vectorizer.h"
#include "passes/lanes/Widening.h"

#include <bit>
#include <unordered_map>

namespace talus {
namespace lanes {
namespace {

constexpr int64_t maxWidth = 64;

/// Replaces the `lane_map`s of one function.
class MapRewriter {
public:
  /// For each `lane_map`: its callee on lanes, or null if it is to be a loop.
  using Bodies = std::unordered_map<const Inst*, Function*>;

  explicit MapRewriter(Function& function) : rewriter(function) {}

  void run(const Bodies& bodies) {
    rewriter.run([&](Builder& builder, Inst& inst) {
      if (inst.op == Op::LaneMap) {
        Function* body = bodies.at(&inst);
        rewriter.replace(inst.results, body ? emitCall(builder, inst, *body) : emitLanesAsLoop(builder, inst));
        return false;
      }
      Value* read = readThroughView(builder, inst);
      if (read) rewriter.replace(inst.result(), read);
      return read == nullptr;
    });
  }

private:
  /// Tells that an array is a copy of lanes: of each lane of `wide` in turn, or else of one `lane`.
  struct View {
    Value* wide = nullptr;
    Value* lane = nullptr;
    /// How many lanes there are, if it holds them all.
    Value* count = nullptr;
  };

  /// Calls the body once, and copies the lanes of each result into an array.
  Values emitCall(Builder& builder, const Inst& inst, Function& body) {
    auto map = inst.as<op::LaneMap>();
    Value* indices = builder.value(op::LaneIndices{}, body.parameters.front().type);
    Values outputs = builder.call(body, joined({&indices, 1}, map.arguments));
    Values results;
    for (Value* result : inst.results) {
      Value* wide = outputs[result->index];
      Value* array = builder.allocate(result->type, map.count);
      auto copyLane = [&](Builder& inner, Value* lane, const Values& carried) {
        Value* element = narrow(inner, wide, lane, result->type.element());
        return Values{inner.withElement(carried.front(), lane, element, Initializes)};
      };
      append(results, builder.forLoop(builder.integer(0), map.count, {&array, 1}, copyLane));
      views[results.back()] = {.wide = wide, .count = map.count};
    }
    return results;
  }

  /// If the instruction reads from such a copy, reads from the lanes instead; otherwise gives null. Where nothing needs
  /// the whole copy, it is then dead code.
  Value* readThroughView(Builder& builder, const Inst& inst) {
    if (auto count = inst.match<op::ArrayCount>()) {
      View view = views.lookup(count->array);
      return view.lane ? builder.count(view.wide) : view.count;
    }
    auto read = inst.match<op::Extract>();
    View view = read ? views.lookup(read->base) : View();
    if (!view.wide) return nullptr;
    std::span<const int> path = read->path;
    ValueSpan subscripts = read->subscripts;
    if (!view.lane) {
      view.lane = subscripts.front();
      subscripts = subscripts.subspan(1);
      path = path.subspan(1);
    }
    view.wide = builder.extract(view.wide, path, subscripts);
    Value* part = narrow(builder, view.wide, view.lane, inst.result()->type);
    if (view.wide->type.isArray()) views[part] = view;
    return part;
  }

  Rewriter rewriter;
  ValueTable<View> views;
};

class LaneLowering {
public:
  LaneLowering(Module& module, bool usesVectors) : module(module), usesVectors(usesVectors) {}

  /// Gives whether the function held a `lane_map`.
  bool lower(Function& function) {
    // A callee may lead back to this function, so all are analysed before it is changed.
    MapRewriter::Bodies bodies;
    walk(function, [&](const Inst& inst) {
      if (inst.op != Op::LaneMap) return;
      lowered.insert(&function);
      bodies[&inst] = bodyOnLanes(inst.as<op::LaneMap>());
    });
    if (!bodies.empty()) MapRewriter(function).run(bodies);
    return !bodies.empty();
  }

private:
  Function* bodyOnLanes(const op::LaneMap& map) {
    int64_t width = integerConstant(map.count).value_or(0);
    bool fits = usesVectors && width > 1 && width <= maxWidth && std::has_single_bit(static_cast<uint64_t>(width));
    Function* callee = directFunction(map.callee);
    if (!fits || !callee || callee->isDeclaration()) return nullptr;
    LaneAnalysis analysis(lowered);
    Instance* root = analysis.analyze(*callee);
    return root ? &writeWithLanes(module, analysis, *root, static_cast<unsigned>(width)) : nullptr;
  }

  Module& module;
  bool usesVectors;
  std::unordered_set<const Function*> lowered;
};

/// A `lane_any` or `lane_mean` whose operand got no lanes gives that operand. This leaves it unused, for `dce`.
void bypassScalarReductions(Function& function) {
  Rewriter rewriter(function);
  rewriter.run([&](Builder&, Inst& inst) {
    if (inst.op != Op::LaneAny && inst.op != Op::LaneMean) return true;
    Value* operand = inst.as<op::Unary>().operand;
    if (!operand->type.is(TypeKind::Lanes)) rewriter.replace(inst.result(), operand);
    return true;
  });
}

} // namespace
} // namespace lanes

Values emitLanesAsLoop(Builder& builder, const Inst& laneMap) {
  auto map = laneMap.as<op::LaneMap>();
  Values arrays;
  for (Value* result : laneMap.results) arrays.push_back(builder.allocate(result->type, map.count));
  return builder.forLoop(builder.integer(0), map.count, arrays, [&](Builder& inner, Value* lane, Values carried) {
    Values outputs = inner.apply(map.callee, joined({&lane, 1}, map.arguments));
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
  for (Function* function : module.functions()) lanes::bypassScalarReductions(*function);
  return changed;
}

} // namespace talus

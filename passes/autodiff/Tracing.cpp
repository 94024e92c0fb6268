#include "passes/autodiff/Tracing.h"

#include "ir/DerivedNames.h"
#include "ir/Views.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/Operators.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Reruns.h"
#include "passes/autodiff/RuleMarks.h"
#include "passes/autodiff/Rules.h"
#include "passes/autodiff/Slopes.h"

namespace talus::autodiff {
namespace {

using enum RuntimeFunction;

bool hasFloatArray(const std::vector<Type>& types) {
  return std::ranges::any_of(types, [](Type type) { return type.isArray() && type.holdsFloats(); });
}

/// The array with its numbers in another precision.
Value* converted(Builder& builder, Value* array, Type element) {
  if (array->type.element() == element) return array;
  Value* count = builder.count(array);
  auto step = [&](Builder& inner, Value* index, const Values& carried) {
    return Values{
        inner.withElement(carried[0], index, inner.convert(inner.elementAt(array, index), element), Initializes)};
  };
  return builder.forLoop(builder.integer(0), count, Values{builder.allocate(Type::array(element), count)}, step)[0];
}

class Tracer {
public:
  Tracer(Differentiator& differentiator, Builder& builder, const Inst& inst, const Activity& activity, const Inst& copy,
         const Values& nodes)
      : differentiator(differentiator), builder(builder), inst(inst), activity(activity), copy(copy), known(nodes) {}

  Traced run() {
    noteFloats(differentiator, builder, inst, activity);
    if (inst.op == Op::Apply) return call();
    if (inst.op == Op::Vjp) return reverseOperator();
    if (inst.op == Op::WithRule) return rule();
    Value* node = inst.op == Op::MatrixProduct ? matrixProduct() : inst.op == Op::Convert ? conversion() : arithmetic();
    return {emitCopy(), {node}};
  }

private:
  Values runtime(RuntimeFunction function, const Values& arguments = {}) {
    return callRuntime(differentiator.module, builder, function, arguments);
  }

  Values emitCopy() { return builder.create(copy, typesOf(inst.results))->results; }
  Value* zeroLike(Value* value) { return differentiator.tangents.zeroLike(builder, value); }

  Values zerosLike(ValueSpan values) {
    Values zeros;
    for (Value* value : values) zeros.push_back(zeroLike(value));
    return zeros;
  }

  Values mapped(ValueSpan nodes, RuntimeFunction function) {
    Values results;
    for (Value* node : nodes) results.push_back(differentiator.tangents.mapped(builder, node, function));
    return results;
  }

  /// The node of one of `copy`'s operands, given by its place in memory; null for a constant.
  Value* knownNode(Value* const& operand) const { return known[&operand - copy.operands.data()]; }
  Value* nodeOf(Value* const& operand) { return knownNode(operand) ? knownNode(operand) : zeroLike(operand); }

  Values nodesOf(ValueSpan operands, const Indices& positions) {
    Values nodes;
    for (int position : positions) nodes.push_back(nodeOf(operands[position]));
    return nodes;
  }

  Value* link(RuntimeFunction function, Value* left, Value* right) {
    if (!left || !right) return left ? left : right;
    Values both{builder.convert(left, Type::f64()), builder.convert(right, Type::f64())};
    return builder.convert(runtime(function, both).front(), left->type);
  }

  Value* curve(Value* node) { return node ? mapped({&node, 1}, TraceCurve).front() : nullptr; }

  Value* conversion() { return known[0] ? builder.convert(known[0], inst.result()->type) : nullptr; }

  Value* arithmetic() {
    Value* left = known.front();
    Value* right = known.size() > 1 ? known.back() : nullptr;
    if (inst.op == Op::Multiply || inst.op == Op::Scale) return link(TraceProduct, left, right);
    if (inst.op == Op::Divide) return link(TraceProduct, left, curve(right));
    auto math = inst.match<op::Math>();
    if (math && math->function == MathFunction::Refine) return left;
    Value* sum = link(TraceSum, left, right);
    return !math || math->function == MathFunction::Abs || choosesAnOperand(inst) ? sum : curve(sum);
  }

  Value* matrixProduct() {
    auto product = copy.as<op::MatrixProduct>();
    Type element = product.sum->type.element();
    auto nodesOfArray = [&](Value* array) {
      Value* node = knownNode(*std::ranges::find(copy.operands, array));
      return node ? converted(builder, node, Type::f64()) : builder.defaultOf(Type::array(Type::f64()));
    };
    Value* sum = nodesOfArray(product.sum);
    if (sum->definedBy(Op::Default) || inst.has(Initializes))
      sum = TangentOps::zeros(builder, sum->type, builder.count(product.sum));
    Values nodes =
        runtime(TraceMatrixProduct,
                {sum, nodesOfArray(product.left), nodesOfArray(product.right), product.rows, product.columns,
                 product.inner, builder.boolean(inst.has(TransposeLeft)), builder.boolean(inst.has(TransposeRight))});
    return converted(builder, nodes.front(), element);
  }

  /// Makes each of the results depend on each of the `nodes`.
  Traced joinAll(const Values& nodes, const Values& results) {
    mapped(nodes, TraceGive);
    runtime(TraceJoin);
    return {results, mapped(zerosLike(results), TraceTake)};
  }

  /// A call of a function that has no trace.
  Traced call() {
    Call call(copy);
    Indices active = activity.activeArguments(inst);
    // With an array, linking all to all would lose the pattern.
    if (!localCallee(inst) && hasFloatArray(typesOf(pick(call.arguments, active)))) {
      runtime(TraceNoteGap);
      Values results = emitCopy();
      return {results, zerosLike(results)};
    }
    Values nodes = nodesOf(call.arguments, active);
    return joinAll(nodes, emitCopy());
  }

  Values trace(Value* callee, ValueSpan arguments, const Values& nodes, const Indices& wrt) {
    return builder.create(op::Trace{callee, arguments, nodes, wrt}, callee->type.results())->results;
  }

  /// New nodes for a point, and the range of them in the graph.
  struct Point {
    Values nodes;
    Values range;
  };

  Point pointOf(const Values& nodes) {
    Value* first = runtime(TraceSize).front();
    Values copies = mapped(nodes, TraceCopy);
    return {copies, {first, runtime(TraceSize).front()}};
  }

  /// The nodes of the point's adjoints, by a reverse sweep over the part of the graph that came after it.
  Values sweep(const Point& point, const Values& results, const Values& seeds) {
    mapped(joined(results, seeds), TraceGive);
    runtime(TraceSweep, point.range);
    return mapped(point.nodes, TraceTake);
  }

  Traced reverseOperator() {
    Call call(copy);
    Indices seeded = seededResults(differentiator, inst);
    Values seeds = nodesOf(call.tangents, seeded);
    Point point = pointOf(nodesOf(call.arguments, Indices(call.wrt.begin(), call.wrt.end())));
    Indices varied = positionsWhere(call.arguments.size(),
                                    [&](size_t i) { return contains(call.wrt, i) || knownNode(call.arguments[i]); });
    Values inputs;
    for (int i : varied)
      inputs.push_back(contains(call.wrt, i) ? point.nodes[placeOf(call.wrt, i)] : knownNode(call.arguments[i]));
    auto traceCallee = [&] { return trace(call.callee, call.arguments, inputs, varied); };

    Values results;
    Values nodes;
    if (differentiator.effects.mayWrite(inst)) {
      runtime(BeginRecording);
      results = emitCopy();
      nodes = Reruns(differentiator.module).rerun(builder, runtime(EndRecording).front(), traceCallee);
    } else {
      results = emitCopy();
      nodes = traceCallee();
    }
    return {results, joined(nodes, sweep(point, pick(nodes, seeded), seeds))};
  }

  /// The closure links the tangents as the function links the values. What it captures may depend on any of those.
  Traced rule() {
    auto rule = copy.as<op::WithRule>();
    Values values = toValues(ValueSpan(rule.values));
    size_t count = rule.arguments.size();
    Values arguments = nodesOf(ValueSpan(copy.operands).last(count), allPositions(count));
    if (!inst.has(Linear)) return joinAll(arguments, values);
    Values nodes = inRuleClosure(differentiator, builder, inst, [&] {
      if (rule.mode == DerivativeKind::Jvp)
        return trace(rule.closure, zerosLike(arguments), arguments, allPositions(count));
      Values zeros = zerosLike(values);
      Point seeds = pointOf(zeros);
      return sweep(seeds, trace(rule.closure, zeros, seeds.nodes, allPositions(zeros.size())), arguments);
    });
    return {values, slopesMayVary(inst.as<op::WithRule>().closure) ? mapped(nodes, TraceCurve) : nodes};
  }

  /// A closure may capture a varied array only for its shape.
  bool slopesMayVary(const Value* linear) const {
    auto closure = linear->match<op::Closure>();
    const Function* code = closure ? directFunction(closure->code) : nullptr;
    if (!code) return activity.isVaried(linear);
    size_t first = linear->type.parameters().size();
    for (size_t result = 0; result < code->results.size(); ++result)
      for (size_t i = 0; i < closure->captures.size(); ++i)
        if (activity.isVaried(closure->captures[i]) && differentiator.dependences.depends(*code, result, first + i))
          return true;
    return false;
  }

  Differentiator& differentiator;
  Builder& builder;
  const Inst& inst;
  const Activity& activity;
  const Inst& copy;
  const Values& known;
};

} // namespace

void noteFloats(Differentiator& differentiator, Builder& builder, const Inst& inst, const Activity& activity) {
  auto isSingle = [&](Value* value) {
    Type type = value->type;
    return activity.isActive(value) && (type.isArray() ? type.element() : type).is(TypeKind::Float);
  };
  if (std::ranges::any_of(joined(inst.operands, inst.results), isSingle))
    callRuntime(differentiator.module, builder, TraceNoteFloat);
}

bool hasOwnTrace(Differentiator& differentiator, const Inst& inst, const Activity& activity) {
  if (inst.op != Op::Apply)
    return hasSlopes(inst) || inst.op == Op::Convert || inst.op == Op::MatrixProduct || inst.op == Op::Vjp ||
           inst.op == Op::WithRule;
  const Function* callee = localCallee(inst);
  return !callee ||
         (!callee->rules.empty() && !hasTraceableRule(differentiator, *callee, activity.activeArguments(inst)));
}

Traced traceInstruction(Differentiator& differentiator, Builder& builder, const Inst& inst, const Activity& activity,
                        const Inst& copy, const Values& nodes) {
  return Tracer(differentiator, builder, inst, activity, copy, nodes).run();
}

bool hasTraceableRule(Differentiator& differentiator, const Function& function, const Indices& parameters) {
  std::vector<const Rule*> rules = rulesCovering(function, parameters, DerivativeKind::Jvp);
  if (rules.empty() || rules.front()->thunk->isLibrary) return false;
  // One number from a few others has no pattern to find. This way its rule need not be compiled again.
  auto isArray = [&](int position) { return function.parameters[position].type.isArray(); };
  if (function.results.size() == 1 && function.results.front().isFloat() && std::ranges::none_of(parameters, isArray))
    return false;
  differentiator.settleQueries(*rules.front()->thunk);
  Verdict verdict = differentiator.linearity.of(*rules.front());
  return !verdict.fault && verdict.calls.empty();
}

Function& traceForWitness(Differentiator& differentiator, Function& original, const Selection& selection) {
  try {
    Function* trace = nullptr;
    differentiator.transaction([&] { return std::vector{trace = &differentiator.trace(original, selection)}; });
    return *trace;
  } catch (const Obstacle&) {
    std::string name = format("{}{}.{}.gap{}", original.name, suffix::trace, differentiator.module.name,
                              listed("p", selection.parameters));
    Function& stub = differentiator.createFunction(name, jvpType(original.type(), selection), original);
    Builder builder(stub, stub.entry());
    callRuntime(differentiator.module, builder, TraceNoteGap);
    Values results = builder.call(original, ValueSpan(stub.entry().arguments).first(original.parameters.size()));
    for (int result : selection.results) results.push_back(differentiator.tangents.zeroLike(builder, results[result]));
    builder.returnValues(results);
    return stub;
  }
}

} // namespace talus::autodiff

// Forward mode. It copies a function, and adds beside each active value its tangent, or its Taylor coefficients:
//
//   func @f(%x, %k) {              func @f.$jvp.p0.r0(%x, %k, %dx) {
//     %s = math [sin] %x             %s = math [sin] %x
//                                    %c = math [cos] %x
//                           =>       %ds = scale %dx, %c
//     %y = multiply %s, %k           %y = multiply %s, %k
//                                    %dy = scale %ds, %k
//     return %y                      return %y, %dy
//   }                              }
//
// Branches and loops keep their shape, and pass the coefficients on as further results and carried values.
#include "passes/autodiff/Forward.h"

#include "ir/Cloner.h"
#include "ir/DerivedNames.h"
#include "ir/Views.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/LinearOperators.h"
#include "passes/autodiff/OmittedTangents.h"
#include "passes/autodiff/OpGroups.h"
#include "passes/autodiff/Operators.h"
#include "passes/autodiff/Outline.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Prepare.h"
#include "passes/autodiff/RuleMarks.h"
#include "passes/autodiff/Rules.h"
#include "passes/autodiff/Series.h"
#include "passes/autodiff/Slopes.h"
#include "passes/autodiff/Tracing.h"

namespace talus::autodiff {
namespace {

/// A zero tangent of an array is made from that array, for its shape. So the methods get their coefficients before they
/// copy the instruction: reading the array after its update would cost a copy of it.
class ForwardTransform : public Cloner {
public:
  ForwardTransform(Differentiator& differentiator, const Prepared& source, SeriesShape shape)
      : differentiator(differentiator), source(*source.function), activity(source.activity), zeros(source.zeros),
        shape(shape) {}

  void run(Function& target, const Selection& selection) {
    Builder builder(target, target.createEntry());
    const Block& entry = source.entry();
    ValueSpan inputs = target.entry().arguments;
    for (Value* argument : entry.arguments) inputs[argument->index]->name = argument->name;
    setSeries(entry.arguments, selection.parameters, inputs.subspan(entry.arguments.size()), shape.given);
    for (Value* parameter : pick(entry.arguments, selection.omissible))
      omissions.note(builder, parameter, tangentOf(parameter));
    Values results = transformBody(builder, entry, inputs, entry.outputs(), selection.results);
    builder.returnValues(results);
  }

  void clone(Builder& builder, const Inst& inst) override {
    builder.location = inst.location;
    if (auto rule = inst.match<op::WithRule>()) map(inst.results, mapped(rule->values));
    if (isLoop(inst) && !activity.activeAmong(Loop(inst).carried).empty()) return transformLoop(builder, inst);
    if (activity.isActive(inst)) {
      transform(builder, inst);
      for (Value* result : inst.results) nameSeries(*result);
    } else if (inst.op != Op::WithRule) {
      Cloner::clone(builder, inst);
    }
  }

private:
  static Builder tangentCode(Builder builder) {
    builder.flags = InForwardMode;
    return builder;
  }

  Series seriesOf(const Value* value) const {
    Series found = series.lookup(value);
    found.resize(shape.order);
    return found;
  }

  /// Null for a constant. It may be omitted.
  Value* tangentOf(const Value* value) const { return seriesOf(value).front(); }

  Series filledSeries(Builder& builder, Value* value) {
    return omissions.mayLack(value) ? Series{coefficient(builder, value, 0)} : seriesOf(value);
  }

  /// For a user that knows of omissions.
  Value* tangentOrEmpty(Builder& builder, const Value* value) const {
    return tangentOf(value) ? tangentOf(value) : builder.defaultOf(value->type);
  }

  /// Entry `j` of the value's series, where 0 is its tangent. A zero is made if need be.
  Value* coefficient(Builder& builder, Value* value, size_t j) {
    Value* known = seriesOf(value)[j];
    if (omissions.mayLack(value))
      return omissions.fill(builder, value, known,
                            [&](Builder& inner) { return differentiator.tangents.zeroLike(inner, mapped(value)); });
    if (known) return known;
    // Storage that nothing has set needs no zeros either.
    if (auto allocation = value->match<op::ArrayAllocate>())
      return builder.allocate(value->type, mapped(allocation->count));
    return differentiator.tangents.zeroLike(builder, mapped(value));
  }

  /// The first `count` coefficients of each chosen value, with zeros for those that are not `omissible`.
  Values coefficients(Builder& builder, ValueSpan values, const Indices& chosen, size_t count,
                      const Indices& omissible = {}) {
    Values all;
    for (int position : chosen)
      for (size_t j = 0; j < count; ++j)
        all.push_back(contains(omissible, position) ? tangentOrEmpty(builder, values[position])
                                                    : coefficient(builder, values[position], j));
    return all;
  }

  /// `all` holds `count` coefficients for each chosen value.
  void setSeries(ValueSpan values, const Indices& chosen, ValueSpan all, size_t count) {
    for (size_t i = 0; i < chosen.size(); ++i) {
      series[values[chosen[i]]] = slice(all, i * count, count);
      nameSeries(*values[chosen[i]]);
    }
  }

  /// `x$tangent`, `x$coefficient2` and so on. The JVP of a JVP has those names already, and calls its own
  /// `x$tangent_2`.
  void nameSeries(const Value& value) {
    if (value.name.empty()) return;
    std::string level = depth == 0 ? "" : format("_{}", depth + 1);
    Series all = series.lookup(&value);
    for (size_t j = 0; j < all.size(); ++j)
      if (all[j]) nameAfter(value, (j == 0 ? "tangent" : format("coefficient{}", j + 1)) + level, *all[j]);
  }

  /// `outputs` holds the copies of the instruction's results, and then the series of the chosen ones.
  void takeResults(const Inst& inst, const Indices& chosen, ValueSpan outputs) {
    map(inst.results, outputs);
    for (Value* result : inst.results) outputs[result->index]->name = result->name;
    setSeries(inst.results, chosen, outputs.subspan(inst.results.size()), shape.order);
  }

  Values transformBody(Builder& builder, const Block& block, ValueSpan arguments, ValueSpan outputs,
                       const Indices& chosen) {
    Values results = cloneBody(builder, block, arguments);
    return joined(results, coefficients(builder, outputs, chosen, shape.order));
  }

  void transform(Builder& builder, const Inst& inst) {
    if (shape.traced && hasOwnTrace(differentiator, inst, activity)) return transformTraced(builder, inst);
    if (inst.op == Op::Extract && omissions.mayLack(Access(inst).base)) return extractIfGiven(builder, inst);
    if (inst.op == Op::Select && mayChooseAConstant(inst.result())) return selectTangent(builder, inst);
    switch (inst.op) {
    case SLOPED_OPS: return transformArithmetic(builder, inst);
    case MOVING_OPS:
    case Op::Convert:
    case Op::Select: return mirror(builder, inst);
    case Op::MatrixProduct: return transformProduct(builder, inst);
    case Op::If: return transformIf(builder, inst);
    case Op::For:
    case Op::While: return transformLoop(builder, inst);
    case Op::WithRule: return transformRule(builder, inst);
    case Op::ParallelMap: return transformLocalCall(builder, inst, *Call(inst).direct());
    case Op::Apply:
      if (Function* callee = localCallee(inst)) return transformLocalCall(builder, inst, *callee);
      if (shape.order > 1) return transformOutlined(builder, inst);
      transformForeignCall(builder, inst);
      return;
    case Op::Vjp: return shape.order > 1 ? transformOutlined(builder, inst) : transformVjp(builder, inst);
    case Op::Jvp:
    case Op::TapedVjp: return transformLinearOperator(builder, inst);
    case FUNCTION_VALUE_OPS: refuseFunctionValue(inst, activity);
    case Op::WithoutDerivative:
    case NEVER_ACTIVE_OPS:
    case PREPARED_AWAY_OPS:
    case OTHER_STAGE_OPS: refuseInstruction(inst);
    }
  }

  void extractIfGiven(Builder& builder, const Inst& inst) {
    Cloner::clone(builder, inst);
    Access access(inst);
    series[inst.result()] = {omissions.extract(builder, inst, tangentOf(access.base), mapped(access.subscripts))};
  }

  bool mayChooseAConstant(const Value* chosen) const {
    return shape.order == 1 && omissions.mayChooseAConstant(chosen);
  }

  void selectTangent(Builder& builder, const Inst& inst) {
    auto choice = inst.as<op::Select>();
    Cloner::clone(builder, inst);
    Value* tangent = builder.select(mapped(choice.condition), tangentOrEmpty(builder, choice.ifTrue),
                                    tangentOrEmpty(builder, choice.ifFalse));
    series[inst.result()] = {tangent};
    omissions.note(builder, inst.result(), tangent);
  }

  void transformTraced(Builder& builder, const Inst& inst) {
    Inst copy = inst;
    copy.operands = mapped(inst.operands);
    if (inst.op == Op::Apply && !localCallee(inst) && transformForeignCall(builder, inst)) return;
    Values known;
    for (Value* operand : inst.operands) known.push_back(filledSeries(builder, operand).front());
    Traced traced = traceInstruction(differentiator, builder, inst, activity, copy, known);
    map(inst.results, traced.results);
    for (Value* result : inst.results)
      if (activity.isActive(result)) series[result] = {traced.nodes[result->index]};
  }

  void transformArithmetic(Builder& builder, const Inst& inst) {
    Cloner::clone(builder, inst);
    std::vector<Series> operands;
    operands.reserve(inst.operands.size());
    for (Value* operand : inst.operands) operands.push_back(seriesOf(operand));
    Builder tangent = tangentCode(builder);
    auto mayBeCutOff = [&](size_t operand) { return zeros.mayCutOff(inst, operand); };
    series[inst.result()] =
        seriesOfArithmetic(tangent, *mapped(inst.result())->def, operands, shape.summed, mayBeCutOff);
  }

  /// An instruction that only moves numbers does the same to each coefficient. For an operand that has none, such as
  /// a subscript or a condition, `coefficient` gives the operand itself.
  void mirror(Builder& builder, const Inst& inst) {
    std::vector<Values> operands(shape.order);
    for (size_t j = 0; j < shape.order; ++j) {
      if (std::ranges::none_of(inst.operands, [&](Value* operand) { return seriesOf(operand)[j]; })) continue;
      for (Value* operand : inst.operands) operands[j].push_back(coefficient(builder, operand, j));
    }
    Cloner::clone(builder, inst);
    for (Value* result : inst.results) series[result].resize(shape.order);
    for (size_t j = 0; j < shape.order; ++j) {
      if (operands[j].empty()) continue;
      Inst* twin = builder.create(inst.withOperands(operands[j]), typesOf(inst.results));
      for (Value* result : inst.results)
        if (result->type.holdsFloats()) series[result][j] = twin->results[result->index];
    }
  }

  /// Coefficient j of C + A·B is C[j] + Σ A[i]·B[j - i], where coefficient 0 is the value.
  void transformProduct(Builder& builder, const Inst& inst) {
    auto product = inst.as<op::MatrixProduct>();
    Series left = joined(Values{mapped(product.left)}, filledSeries(builder, product.left));
    Series right = joined(Values{mapped(product.right)}, filledSeries(builder, product.right));
    Series sums = filledSeries(builder, product.sum);
    for (size_t j = 1; j <= shape.order; ++j)
      for (size_t i = 0; i <= j; ++i) {
        if (!left[i] || !right[j - i]) continue;
        Value* sum = sums[j - 1] ? sums[j - 1] : coefficient(builder, product.sum, j - 1);
        op::MatrixProduct term{
            sum, left[i], right[j - i], mapped(product.rows), mapped(product.columns), mapped(product.inner)};
        sums[j - 1] = tangentCode(builder).value({term, inst.flags}, sum->type);
      }
    Cloner::clone(builder, inst);
    series[inst.result()] = sums;
  }

  void transformIf(Builder& builder, const Inst& inst) {
    Indices chosen = activity.activeAmong(inst.results);
    Indices omissible = chosen;
    std::erase_if(omissible, [&](int position) { return !mayChooseAConstant(inst.results[position]); });
    Choice choice(inst);
    auto arm = [&](size_t index) {
      return [&, body = choice.arms[index]](Builder& inner) {
        Values results = cloneBody(inner, *body, {});
        return joined(results, coefficients(inner, body->outputs(), chosen, shape.order, omissible));
      };
    };
    takeResults(inst, chosen, builder.ifThenElse(mapped(choice.condition), arm(0), arm(1)));
    for (Value* result : pick(inst.results, omissible)) omissions.note(builder, result, tangentOf(result));
  }

  void transformLoop(Builder& builder, const Inst& inst) {
    Loop loop(inst);
    Indices chosen = activity.activeAmong(loop.carried);
    Values initial = joined(mapped(loop.initial), coefficients(builder, loop.initial, chosen, shape.order));
    auto body = [&](Builder& inner, Value* index, const Values& carried) {
      setSeries(loop.carried, chosen, ValueSpan(carried).subspan(loop.carried.size()), shape.order);
      for (size_t i = 0; i < loop.carried.size(); ++i) carried[i]->name = loop.carried[i]->name;
      return transformBody(inner, loop.body, index ? joined({&index, 1}, carried) : carried, loop.next, chosen);
    };
    takeResults(inst, chosen,
                loop.isCounted ? builder.forLoop(mapped(loop.begin), mapped(loop.end), initial, body, inst.flags)
                               : builder.whileLoop(initial, [&](Builder& inner, const Values& carried) {
                                   return body(inner, nullptr, carried);
                                 }));
  }

  Selection withOmissions(const Function& callee, ValueSpan arguments, Selection selection) {
    if (shape.order > 1) return selection;
    Indices all = selection.parameters;
    std::erase_if(all, [&](int position) { return !takesAccumulator(callee.parameters[position]); });
    Indices wanted = all;
    std::erase_if(wanted, [&](int i) { return tangentOf(arguments[i]) && !omissions.mayLack(arguments[i]); });
    selection.omissible = differentiator.variants.omit(callee, wanted, all);
    return selection;
  }

  /// Calls the JVP of `callee` in place of `inst`. It passes only as many coefficients as can be other than zero.
  void callJvp(Builder& builder, const Inst& inst, Function& callee, ValueSpan arguments, const Indices& active,
               bool fromFirstOrder) {
    Selection selection{active, activity.activeAmong(inst.results)};
    SeriesShape inner = shape;
    inner.given = 1;
    for (int position : active)
      for (unsigned j = 0; j < shape.order; ++j)
        if (seriesOf(arguments[position])[j]) inner.given = std::max(inner.given, j + 1);
    if (fromFirstOrder)
      differentiator.firstOrderOnly.insert(&callee);
    else
      selection = differentiator.selectFor(callee, selection, [&](const Selection& wider) {
        differentiator.jvp(callee, withOmissions(callee, arguments, wider), inner);
      });
    selection = withOmissions(callee, arguments, selection);
    Function& derivative =
        throughCall(inst, callee, [&]() -> Function& { return differentiator.jvp(callee, selection, inner); });
    Value* function = builder.functionRef(derivative);
    Values inputs = joined(mapped(arguments),
                           coefficients(builder, arguments, selection.parameters, inner.given, selection.omissible));
    takeResults(inst, selection.results,
                inst.op == Op::ParallelMap ? builder.parallelMap(function, inputs) : builder.apply(function, inputs));
  }

  void transformLocalCall(Builder& builder, const Inst& inst, Function& callee) {
    callJvp(builder, inst, callee, Call(inst).arguments, activity.activeArguments(inst), /*fromFirstOrder=*/false);
  }

  /// For an instruction that has only a first derivative. As a function of its own, it gets `buildSeriesFromJvp`.
  void transformOutlined(Builder& builder, const Inst& inst) {
    Outlined outlined = outlineInstruction(differentiator, source, inst);
    callJvp(builder, inst, *outlined.function, outlined.captures, activity.activeAmong(outlined.captures),
            /*fromFirstOrder=*/true);
  }

  /// Gives false, and does nothing, if a trace is wanted and the callee has none.
  bool transformForeignCall(Builder& builder, const Inst& inst) {
    Call call(inst);
    if (activity.isVaried(call.callee)) refuseFunctionValue(inst, activity);
    auto [function, selection] =
        lookUpDerivative(differentiator, builder, inst, mapped(call.callee), activity.activeArguments(inst),
                         shape.traced ? DerivativeKind::Trace : DerivativeKind::Jvp);
    if (!function) return false;
    if (shape.traced) noteFloats(differentiator, builder, inst, activity);
    Values arguments = mapped(call.arguments);
    for (int position : selection.parameters) {
      Value* argument = call.arguments[position];
      bool isOnlyRead = function->definedBy(Op::WitnessFunction) && !call.callee->type.parameters()[position].owned;
      if (contains(selection.omissible, position))
        arguments.push_back(tangentOrEmpty(builder, argument));
      else if (isOnlyRead && isFlatArray(argument->type))
        arguments.push_back(tangentOrSharedZeros(builder, argument));
      else
        arguments.push_back(coefficient(builder, argument, 0));
    }
    takeResults(inst, selection.results, builder.apply(function, arguments));
    return true;
  }

  Value* tangentOrSharedZeros(Builder& builder, Value* array) {
    auto zeros = [&](Builder& inner) {
      return differentiator.tangents.sharedZeros(inner, array->type, inner.count(mapped(array)));
    };
    if (omissions.mayLack(array)) return omissions.fill(builder, array, tangentOf(array), zeros);
    return tangentOf(array) ? tangentOf(array) : zeros(builder);
  }

  void transformRule(Builder& builder, const Inst& inst) {
    auto rule = inst.as<op::WithRule>();
    Values tangents = coefficients(builder, rule.arguments, allPositions(rule.arguments.size()), 1);
    Values outputs = inRuleClosure(differentiator, builder, inst, [&] {
      if (rule.mode == DerivativeKind::Jvp) return applyRule(builder, inst, mapped(rule.closure), tangents);
      Values zeros;
      for (Value* value : rule.values) zeros.push_back(differentiator.tangents.zeroLike(builder, mapped(value)));
      return applyTranspose(builder, mapped(rule.closure), zeros, tangents);
    });
    for (int position : activity.activeAmong(inst.results)) series[inst.results[position]] = {outputs[position]};
  }

  /// `prepare` leaves only those whose point is constant. Their tangents come from a twin on the tangents.
  void transformLinearOperator(Builder& builder, const Inst& inst) {
    Call call(inst);
    Values operands = mapped(inst.operands);
    size_t firstTangent = 1 + call.arguments.size();
    for (size_t i = 0; i < call.tangents.size(); ++i)
      operands[firstTangent + i] = coefficient(builder, call.tangents[i], 0);
    Cloner::clone(builder, inst);
    mapped(inst.results.front())->def->setFlag(Repeated);
    Values twins = builder.create(inst.withOperands(operands), typesOf(inst.results))->results;
    // A `jvp` first gives its callee's results, which are constant.
    size_t firstLinear = inst.op == Op::Jvp ? twins.size() / 2 : 0;
    for (size_t i = firstLinear; i < twins.size(); ++i)
      if (activity.isActive(inst.results[i])) series[inst.results[i]] = {twins[i]};
  }

  /// The tangent of (y, g) = vjp f(x; v), where g = Jᵀv, is a `vjp` of the JVP of f. With (y, ẏ) = JVP f(x, ẋ), seed y
  /// with v̇ and ẏ with v. Then the adjoint of ẋ is g, and the adjoint of x is the tangent of g:
  ///
  ///   %y, %g = vjp [wrt 0] %f, %x, %v     =>     %y, %dy, %dg, %g = vjp [wrt 0, 1] %jvp, %x, %dx, %dv, %v
  void transformVjp(Builder& builder, const Inst& inst) {
    auto vjp = inst.as<op::Vjp>();
    Function& callee = *directFunction(vjp.callee);
    Indices seeded = seededResults(differentiator, inst);
    size_t count = callee.results.size();
    Indices active = activity.activeAmong(vjp.arguments);
    Selection selection{
        positionsWhere(vjp.arguments.size(),
                       [&](size_t i) {
                         return contains(active, i) || (contains(vjp.wrt, i) && vjp.arguments[i]->type.holdsFloats());
                       }),
        positionsWhere(count, [&](size_t i) { return contains(seeded, i) || activity.isActive(inst.results[i]); })};
    Function& jvp = throughCall(inst, callee, [&]() -> Function& { return differentiator.jvp(callee, selection); });

    Value* function = builder.functionRef(jvp);
    Values arguments = joined(mapped(vjp.arguments), coefficients(builder, vjp.arguments, selection.parameters, 1));
    Values seeds;
    for (size_t i = 0; i < count; ++i) {
      Value* tangent = contains(seeded, i) ? filledSeries(builder, vjp.seeds[i]).front() : nullptr;
      seeds.push_back(tangent ? tangent : builder.defaultOf(callee.results[i]));
    }
    for (int i : selection.results)
      seeds.push_back(contains(seeded, i) ? mapped(vjp.seeds[i]) : builder.defaultOf(callee.results[i]));
    Indices wanted = vjp.wrt;
    for (int position : vjp.wrt)
      if (contains(selection.parameters, position))
        wanted.push_back(static_cast<int>(vjp.arguments.size() + placeOf(selection.parameters, position)));
    std::vector<Type> types = jvp.results;
    for (int position : wanted) types.push_back(jvp.parameters[position].type);
    Values outputs = builder.create(op::Vjp{function, arguments, seeds, wanted}, types)->results;

    // The outputs are y, ẏ, the adjoints of x, and the adjoints of ẋ. An x that holds no floats has no ẋ.
    map(ValueSpan(inst.results).first(count), outputs);
    setSeries(inst.results, selection.results, ValueSpan(outputs).subspan(count), 1);
    size_t nextAdjoint = jvp.results.size() + vjp.wrt.size();
    for (size_t i = 0; i < vjp.wrt.size(); ++i) {
      Value* ofValue = outputs[jvp.results.size() + i];
      bool hasTangent = contains(selection.parameters, vjp.wrt[i]);
      map(inst.results[count + i], hasTangent ? outputs[nextAdjoint++] : ofValue);
      if (hasTangent) series[inst.results[count + i]] = {ofValue};
    }
  }

  Differentiator& differentiator;
  const Function& source;
  const Activity& activity;
  const ConstantZeros& zeros;
  SeriesShape shape;
  unsigned depth = forwardDepth(source.name);
  ValueTable<Series> series;
  OmittedTangents omissions{source, activity};
};

} // namespace

void adoptBody(Function& target, const Block& body, Cloner&& cloner) {
  Builder builder(target, target.createEntry());
  for (Value* argument : body.arguments) target.entry().arguments[argument->index]->name = argument->name;
  Values results = cloner.cloneBody(builder, body, target.entry().arguments);
  builder.returnValues(results);
}

void buildJvp(Differentiator& differentiator, Function& target, Function& original, const Selection& selection,
              SeriesShape shape) {
  if (shape.order > 1 && (isOpaque(original) || differentiator.firstOrderOnly.contains(&original)))
    return buildSeriesFromJvp(differentiator, target, original, selection, shape);
  DerivativeKind mode = shape.order > 1 ? DerivativeKind::Original : DerivativeKind::Jvp;
  if (shape.traced && !hasTraceableRule(differentiator, original, selection.parameters)) mode = DerivativeKind::Trace;
  Prepared source = prepare(differentiator, original, selection, mode, shape.order);
  Function draft{FunctionHeader(target)};
  ForwardTransform(differentiator, source, shape).run(draft, selection);
  // A trace is never differentiated, and few are used, so those wait for the final passes.
  differentiator.tidy(draft, /*mayOptimize=*/!shape.traced);
  shareRunsOfDifferentials(differentiator, draft);
  adoptBody(target, draft.entry());
  target.recompute = original.recompute;
}

} // namespace talus::autodiff

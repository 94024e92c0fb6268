#include "passes/autodiff/Forward.h"

#include "ir/Cloner.h"
#include "ir/Views.h"
#include "passes/analysis/Moves.h"
#include "passes/autodiff/Callees.h"
#include "passes/autodiff/Operators.h"
#include "passes/autodiff/Outline.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Prepare.h"
#include "passes/autodiff/Rules.h"
#include "passes/autodiff/Series.h"
#include "passes/autodiff/Slopes.h"
#include "passes/opt/Rewriting.h"

namespace talus::autodiff {
namespace {

/// A zero takes its shape from a value, so each one is made before the instruction that consumes that value.
class ForwardTransform : public Cloner {
public:
  ForwardTransform(Differentiator& differentiator, const Prepared& source, SeriesShape shape)
      : differentiator(differentiator), source(*source.function), activity(source.activity), shape(shape) {}

  void run(Function& target, const Selection& selection) {
    Builder builder(target, target.createEntry());
    const Block& entry = source.entry();
    ValueSpan inputs = target.entry().arguments;
    for (Value* argument : entry.arguments) inputs[argument->index]->name = argument->name;
    setSeries(entry.arguments, selection.parameters, inputs.subspan(entry.arguments.size()), shape.given);
    Values results = transformBody(builder, entry, inputs, entry.terminator().operands, selection.results);
    builder.returnValues(results);
  }

  void clone(Builder& builder, const Inst& inst) override {
    builder.location = inst.location;
    if (inst.op == Op::WithRule) map(inst.results, mapped(RuleUse(inst).values));
    if (isLoop(inst) && !activity.activeAmong(Loop(inst).carried).empty()) return transformLoop(builder, inst);
    if (activity.isActive(inst)) return transform(builder, inst);
    if (inst.op != Op::WithRule) Cloner::clone(builder, inst);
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

  Value* coefficient(Builder& builder, Value* value, size_t j) {
    Value* known = seriesOf(value)[j];
    if (known) return known;
    // Storage that nothing has set needs no zeros either.
    if (const Inst* allocation = value->definedBy(Op::ArrayAllocate))
      return builder.value(Op::ArrayAllocate, mapped(allocation->operands), value->type);
    return differentiator.tangents.zeroLike(builder, mapped(value));
  }

  /// The first `count` coefficients of each chosen value, zeros included.
  Values coefficients(Builder& builder, ValueSpan values, const Indices& chosen, size_t count) {
    Values all;
    for (int position : chosen)
      for (size_t j = 0; j < count; ++j) all.push_back(coefficient(builder, values[position], j));
    return all;
  }

  void setSeries(ValueSpan values, const Indices& chosen, ValueSpan all, size_t count) {
    for (size_t i = 0; i < chosen.size(); ++i) series[values[chosen[i]]] = slice(all, i * count, count);
  }

  /// Takes the results of an instruction, and after them the series of the chosen ones.
  void setResults(const Inst& inst, const Indices& chosen, ValueSpan outputs) {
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
    if (hasSlopes(inst)) return transformArithmetic(builder, inst);
    if (movesElements(inst.op)) return mirror(builder, inst);
    switch (inst.op) {
    case Op::Convert:
    case Op::Select: return mirror(builder, inst);
    case Op::WithoutDerivative: return startAtZero(builder, inst);
    case Op::MatrixProduct: return transformProduct(builder, inst);
    case Op::If: return transformIf(builder, inst);
    case Op::WithRule: return transformRule(builder, inst);
    case Op::ParallelMap: return transformLocalCall(builder, inst, *Call(inst).direct());
    case Op::Apply:
      if (Function* callee = localCallee(inst)) return transformLocalCall(builder, inst, *callee);
      return shape.order > 1 ? transformOutlined(builder, inst) : transformForeignCall(builder, inst);
    case Op::Vjp: return shape.order > 1 ? transformOutlined(builder, inst) : transformVjp(builder, inst);
    default: refuse(inst, activity);
    }
  }

  /// It is active only as one of `aliasConstantArrays`.
  void startAtZero(Builder& builder, const Inst& inst) {
    Cloner::clone(builder, inst);
    series[inst.result()] = {coefficient(builder, inst.result(), 0)};
  }

  void transformArithmetic(Builder& builder, const Inst& inst) {
    Cloner::clone(builder, inst);
    std::vector<Series> operands;
    operands.reserve(inst.operands.size());
    for (Value* operand : inst.operands) operands.push_back(seriesOf(operand));
    Builder tangent = tangentCode(builder);
    series[inst.result()] = seriesOfArithmetic(tangent, *mapped(inst.result())->def, operands, shape.summed);
  }

  /// An instruction that only moves numbers does the same to each coefficient.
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
      Inst* twin = builder.create(inst.op, operands[j], typesOf(inst.results), inst.attributes);
      for (Value* result : inst.results)
        if (result->type.holdsFloats()) series[result][j] = twin->results[result->index];
    }
  }

  void transformProduct(Builder& builder, const Inst& inst) {
    MatrixProduct product(inst);
    Series left = joined(Values{mapped(product.left)}, seriesOf(product.left));
    Series right = joined(Values{mapped(product.right)}, seriesOf(product.right));
    Series sums = seriesOf(product.sum);
    Values sizes = mapped(inst.operandsFrom(3));
    for (size_t j = 1; j <= shape.order; ++j)
      for (size_t i = 0; i <= j; ++i) {
        if (!left[i] || !right[j - i]) continue;
        Value* sum = sums[j - 1] ? sums[j - 1] : coefficient(builder, product.sum, j - 1);
        sums[j - 1] = tangentCode(builder).value(inst.op, joined(Values{sum, left[i], right[j - i]}, sizes), sum->type,
                                                 inst.attributes);
      }
    Cloner::clone(builder, inst);
    series[inst.result()] = sums;
  }

  void transformIf(Builder& builder, const Inst& inst) {
    Indices chosen = activity.activeAmong(inst.results);
    auto arm = [&](size_t index) {
      return [&, index](Builder& inner) {
        return transformBody(inner, inst.body(index), {}, inst.body(index).terminator().operands, chosen);
      };
    };
    setResults(inst, chosen, builder.ifThenElse(mapped(inst.operands[0]), arm(0), arm(1)));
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
    setResults(inst, chosen,
               loop.isCounted
                   ? builder.forLoop(mapped(loop.begin), mapped(loop.end), initial, body, inst.attributes.flags)
                   : builder.whileLoop(initial, [&](Builder& inner, const Values& carried) {
                       return body(inner, nullptr, carried);
                     }));
  }

  /// Passes only as many coefficients as can be other than zero.
  void callJvp(Builder& builder, const Inst& inst, Function& callee, ValueSpan arguments, const Indices& active,
               bool fromFirstOrder) {
    Selection selection{active, activity.activeAmong(inst.results)};
    SeriesShape inner = shape;
    inner.given = 1;
    for (int position : active)
      for (unsigned j = 0; j < shape.order; ++j)
        if (seriesOf(arguments[position])[j]) inner.given = std::max(inner.given, j + 1);
    if (fromFirstOrder) differentiator.firstOrderOnly.insert(&callee);
    Function& derivative =
        throughCall(inst, callee, [&]() -> Function& { return differentiator.jvp(callee, selection, inner); });
    Values operands = joined(Values{builder.functionRef(derivative)}, mapped(arguments));
    append(operands, coefficients(builder, arguments, active, inner.given));
    std::vector<Type> types = derivative.results;
    bool isParallel = inst.op == Op::ParallelMap;
    for (Type& type : types) type = isParallel ? Type::array(type) : type;
    setResults(inst, selection.results, builder.create(isParallel ? inst.op : Op::Apply, operands, types)->results);
  }

  void transformLocalCall(Builder& builder, const Inst& inst, Function& callee) {
    callJvp(builder, inst, callee, Call(inst).arguments, activity.activeArguments(inst), false);
  }

  void transformOutlined(Builder& builder, const Inst& inst) {
    Outlined outlined = outlineInstruction(differentiator, source, inst);
    callJvp(builder, inst, *outlined.function, outlined.captures, activity.activeAmong(outlined.captures), true);
  }

  void transformForeignCall(Builder& builder, const Inst& inst) {
    Call call(inst);
    if (activity.isVaried(call.callee)) refuse(inst, activity);
    auto [function, selection] = lookUpDerivative(differentiator, builder, inst, mapped(call.callee),
                                                  activity.activeArguments(inst), DerivativeKind::Jvp);
    Values arguments = mapped(call.arguments);
    for (int position : selection.parameters) {
      Value* argument = call.arguments[position];
      bool isOnlyRead = function->definedBy(Op::WitnessFunction) && !call.callee->type.parameters()[position].owned;
      bool isShared = isOnlyRead && !seriesOf(argument)[0] && isFlatArray(argument->type);
      arguments.push_back(
          isShared ? differentiator.tangents.sharedZeros(builder, argument->type, builder.count(mapped(argument)))
                   : coefficient(builder, argument, 0));
    }
    setResults(inst, selection.results, builder.apply(function, arguments));
  }

  void transformRule(Builder& builder, const Inst& inst) {
    RuleUse rule(inst);
    Values tangents = coefficients(builder, rule.arguments, withRange({}, 0, rule.arguments.size()), 1);
    Values outputs;
    if (rule.kind == DerivativeKind::Jvp) {
      outputs = applyRule(builder, inst, mapped(rule.closure), tangents);
    } else {
      Values zeros;
      for (Value* value : rule.values) zeros.push_back(differentiator.tangents.zeroLike(builder, mapped(value)));
      outputs = applyTranspose(builder, mapped(rule.closure), zeros, tangents);
    }
    for (int position : activity.activeAmong(inst.results)) series[inst.results[position]] = {outputs[position]};
  }

  /// With (y, ẏ) = JVP f(x, ẋ), the adjoint of ẋ under the seeds (v̇, v) is Jᵀv, and that of x is its tangent.
  void transformVjp(Builder& builder, const Inst& inst) {
    Call call(inst);
    Function& callee = *call.direct();
    const Indices& indices = inst.attributes.indices;
    Indices seeded = seededResults(differentiator, inst);
    size_t count = callee.results.size();
    Indices active = activity.activeAmong(call.arguments);
    Selection selection{
        positionsWhere(call.arguments.size(),
                       [&](size_t i) {
                         return contains(active, i) || (contains(indices, i) && call.arguments[i]->type.holdsFloats());
                       }),
        positionsWhere(count, [&](size_t i) { return contains(seeded, i) || activity.isActive(inst.results[i]); })};
    Function& jvp = throughCall(inst, callee, [&]() -> Function& { return differentiator.jvp(callee, selection); });

    Values operands = joined(Values{builder.functionRef(jvp)}, mapped(call.arguments));
    append(operands, coefficients(builder, call.arguments, selection.parameters, 1));
    for (size_t i = 0; i < count; ++i) {
      Value* tangent = contains(seeded, i) ? seriesOf(call.tangents[i])[0] : nullptr;
      operands.push_back(tangent ? tangent : builder.defaultOf(callee.results[i]));
    }
    for (int i : selection.results)
      operands.push_back(contains(seeded, i) ? mapped(call.tangents[i]) : builder.defaultOf(callee.results[i]));
    Indices wanted = indices;
    for (int position : indices)
      if (contains(selection.parameters, position))
        wanted.push_back(static_cast<int>(call.arguments.size() + placeOf(selection.parameters, position)));
    std::vector<Type> types = jvp.results;
    for (int position : wanted) types.push_back(jvp.parameters[position].type);
    Values outputs = builder.create(Op::Vjp, operands, types, {.indices = wanted})->results;

    map(ValueSpan(inst.results).first(count), outputs);
    setSeries(inst.results, selection.results, ValueSpan(outputs).subspan(count), 1);
    size_t nextAdjoint = jvp.results.size() + indices.size();
    for (size_t i = 0; i < indices.size(); ++i) {
      Value* ofValue = outputs[jvp.results.size() + i];
      bool hasTangent = contains(selection.parameters, indices[i]);
      map(inst.results[count + i], hasTangent ? outputs[nextAdjoint++] : ofValue);
      if (hasTangent) series[inst.results[count + i]] = {ofValue};
    }
  }

  Differentiator& differentiator;
  const Function& source;
  const Activity& activity;
  SeriesShape shape;
  ValueTable<Series> series;
};

} // namespace

void adoptBody(Function& target, const Block& body) {
  Builder builder(target, target.createEntry());
  for (Value* argument : body.arguments) target.entry().arguments[argument->index]->name = argument->name;
  Values results = Cloner().cloneBody(builder, body, target.entry().arguments);
  builder.returnValues(results);
}

void buildJvp(Differentiator& differentiator, Function& target, Function& original, const Selection& selection,
              SeriesShape shape) {
  if (shape.order > 1 && (isOpaque(original) || differentiator.firstOrderOnly.contains(&original)))
    return buildSeriesFromJvp(differentiator, target, original, selection, shape);
  Prepared source =
      prepare(differentiator, original, selection, shape.order > 1 ? DerivativeKind::Original : DerivativeKind::Jvp);
  Function draft{FunctionHeader(target)};
  ForwardTransform(differentiator, source, shape).run(draft, selection);
  differentiator.tidy(draft);
  adoptBody(target, draft.entry());
  target.recompute = original.recompute;
}

} // namespace talus::autodiff

#include "backend/interpreter/Oracle.h"

#include "backend/interpreter/Machine.h"
#include "backend/interpreter/Operations.h"
#include "backend/interpreter/Series.h"
#include "ir/LibraryNames.h"
#include "ir/Views.h"
#include "runtime/Runtime.h"
#include "support/FunctionRef.h"

#include <algorithm>

namespace talus::interpret {
namespace {

using Types = std::vector<Type>;
using Combine = FunctionRef<Datum(const Datum&, const Datum&)>;

/// `value` with each floating-point scalar combined with the one at the same place in `other`.
Datum zipScalars(Type type, const Datum& value, const Datum& other, Combine combine) {
  if (type.isFloat()) return type.is(TypeKind::Float) ? roundedToFloat(combine(value, other)) : combine(value, other);
  if (!type.holdsFloats()) return value;
  size_t count = type.isArray() ? value.items().size() : type.isAggregate() ? type.fields().size() : type.number();
  Data items;
  for (size_t i = 0; i < count; ++i)
    items.push_back(
        zipScalars(type.isAggregate() ? type.fields()[i] : type.element(), value.item(i), other.item(i), combine));
  return Datum::ofItems(std::move(items));
}

Data zipScalars(const Types& types, const Data& values, const Data& others, Combine combine) {
  if (values.size() != types.size() || others.size() != types.size()) throw Fault{"a rule has the wrong shape"};
  Data combined;
  for (size_t i = 0; i < types.size(); ++i) combined.push_back(zipScalars(types[i], values[i], others[i], combine));
  return combined;
}

Data mapScalars(const Types& types, const Data& values, FunctionRef<Datum(const Datum&)> change) {
  return zipScalars(types, values, values, [&](const Datum& x, const Datum&) { return change(x); });
}

/// Changes each series in the value. It goes by the data and not by the type, so it reaches what closures capture.
Datum mapSeries(const Datum& value, FunctionRef<Datum(const Datum&)> change) {
  if (value.tag() != 0) return change(value);
  if (value.items().empty()) return value;
  Data items;
  for (const Datum& item : value.items()) items.push_back(mapSeries(item, change));
  return Datum::ofItems(std::move(items), value.integer());
}

Data mapSeries(const Data& values, FunctionRef<Datum(const Datum&)> change) {
  return mapSeries(Datum::ofItems(values), change).items();
}

/// The series with the highest tag in `value`. Its tag is 0 if there is none.
const Datum& highestSeries(const Datum& value) {
  const Datum* highest = &value;
  if (value.tag() == 0)
    for (const Datum& item : value.items())
      if (const Datum& inner = highestSeries(item); inner.tag() > highest->tag()) highest = &inner;
  return *highest;
}

Data constantTerms(uint64_t tag, const Data& values) {
  return mapSeries(values, [&](const Datum& x) { return coefficient(tag, x, 0); });
}

Data coefficients(uint64_t tag, const Types& types, const Data& values, size_t power) {
  return mapScalars(types, values, [&](const Datum& x) { return coefficient(tag, x, power); });
}

void append(Data& data, const Data& more) { data.insert(data.end(), more.begin(), more.end()); }

/// Values with their types.
struct Point {
  Types types;
  Data values;
};

/// Applies the transpose of a linear `map` to `weights`, by calling it on each unit vector eᵢ of the shape of `point`:
/// scalar i of the result is map(eᵢ) · `weights`. What those calls print is dropped.
Data transposed(const Point& point, FunctionRef<Data(const Data&)> map, const Point& weights) {
  runtime::addToMuteCount(1);
  size_t chosen = 0;
  Data result = mapScalars(point.types, point.values, [&](const Datum&) {
    size_t position = 0;
    Data unit =
        mapScalars(point.types, point.values, [&](const Datum&) { return Datum::ofReal(position++ == chosen); });
    ++chosen;
    Datum sum;
    zipScalars(weights.types, map(unit), weights.values, [&](const Datum& entry, const Datum& weight) {
      if (!isZero(entry)) sum = add(sum, scale(weight, entry));
      return Datum();
    });
    return sum;
  });
  runtime::addToMuteCount(-1);
  return result;
}

bool covers(const Rule& rule, const Function& function, size_t parameter) {
  int origin = function.parameterOrigins.empty() ? static_cast<int>(parameter) : function.parameterOrigins[parameter];
  return std::ranges::count(rule.parameters, origin) != 0;
}

/// A rule that covers each argument that varies with `tag`. A differential is preferred, as it takes a single call.
const Rule* findRule(const Function& function, const Data& arguments, uint64_t tag) {
  const Rule* found = nullptr;
  for (const Rule& rule : function.rules) {
    bool fits = true;
    for (size_t i = 0; i < arguments.size(); ++i)
      fits &= covers(rule, function, i) || highestSeries(arguments[i]).tag() != tag;
    if (fits && (!found || rule.kind == DerivativeKind::Jvp)) found = &rule;
  }
  return found;
}

} // namespace

struct Oracle::Subject {
  Subject(const Operands& operands, SingleField calleeField, MultipleField argumentsField)
      : type(operands.typeOf(calleeField)), callee(operands[calleeField]), arguments(operands.list(argumentsField)),
        wrt(Call(*operands.step.inst).wrt) {}

  Point differentiatedArguments() const {
    Point point;
    for (int index : wrt) {
      point.types.push_back(type.parameters()[index].type);
      point.values.push_back(arguments[index]);
    }
    return point;
  }

  Type type;
  const Datum& callee;
  OperandRun arguments;
  op::Wrt wrt;
};

Oracle::Perturbed Oracle::perturb(const Subject& subject, const Data& tangents, size_t order, Location site) {
  uint64_t tag = ++lastTag;
  Point point = subject.differentiatedArguments();
  Data moved = zipScalars(point.types, point.values, tangents, [&](const Datum& x, const Datum& tangent) {
    return isZero(tangent) ? x : integrated(tag, order, x, tangent);
  });
  Data arguments = subject.arguments.copies();
  for (size_t i = 0; i < moved.size(); ++i) arguments[subject.wrt[i]] = std::move(moved[i]);
  ++depth;
  Data results = machine.apply(subject.type, subject.callee, std::move(arguments), site);
  --depth;
  return {tag, std::move(results)};
}

Data Oracle::jvp(const Operands& operands, Location site) {
  Subject subject(operands, &op::Jvp::callee, &op::Jvp::arguments);
  size_t order = operands.step.inst->as<op::Jvp>().order;
  auto [tag, series] = perturb(subject, operands.list(&op::Jvp::tangents).copies(), order, site);
  Data results = constantTerms(tag, series);
  for (size_t power = 1; power <= order; ++power)
    append(results, coefficients(tag, subject.type.results(), series, power));
  return results;
}

Data Oracle::taylorSeries(const Operands& operands, Location site) {
  Subject subject(operands, &op::TaylorSeries::callee, &op::TaylorSeries::arguments);
  size_t order = elementCount(operands[&op::TaylorSeries::order].integer());
  auto [tag, series] = perturb(subject, operands.list(&op::TaylorSeries::tangents).copies(), order, site);
  Data arrays(series.size());
  for (size_t power = 1; power <= order; ++power) {
    Data terms = coefficients(tag, subject.type.results(), series, power);
    for (size_t i = 0; i < terms.size(); ++i) arrays[i].ownItems().push_back(terms[i]);
  }
  Data results = constantTerms(tag, series);
  append(results, arrays);
  return results;
}

Data Oracle::vjp(const Operands& operands, Location site) {
  Subject subject(operands, &op::Vjp::callee, &op::Vjp::arguments);
  Data results = machine.apply(subject.type, subject.callee, subject.arguments.copies(), site);
  auto differential = [&](const Data& direction) {
    auto [tag, series] = perturb(subject, direction, 1, site);
    return coefficients(tag, subject.type.results(), series, 1);
  };
  Point seeds{subject.type.results(), operands.list(&op::Vjp::seeds).copies()};
  append(results, transposed(subject.differentiatedArguments(), differential, seeds));
  return results;
}

Data Oracle::trace(const Operands& operands, Location site) {
  Subject subject(operands, &op::Trace::callee, &op::Trace::arguments);
  Data results = machine.apply(subject.type, subject.callee, subject.arguments.copies(), site);
  runtime::talus_trace_note_gap();
  return mapScalars(subject.type.results(), results, [](const Datum&) { return Datum(); });
}

Data Oracle::tapedApply(const Operands& operands, Location site) {
  Subject subject(operands, &op::TapedApply::callee, &op::TapedApply::arguments);
  Data results = machine.apply(subject.type, subject.callee, subject.arguments.copies(), site);
  results.emplace_back();
  return results;
}

Data Oracle::tapedVjp(const Operands& operands, Location site) {
  Subject subject(operands, &op::TapedVjp::callee, &op::TapedVjp::arguments);
  std::vector<int64_t> words;
  for (const Datum& word : operands[&op::TapedVjp::recording].items()) words.push_back(word.integer());
  runtime::Array<int64_t> recording{words.data(), std::ssize(words), std::ssize(words)};
  auto differential = [&](const Data& direction) {
    runtime::talus_begin_rerun(&recording);
    auto [tag, series] = perturb(subject, direction, 1, site);
    runtime::talus_end_rerun();
    return coefficients(tag, subject.type.results(), series, 1);
  };
  Point seeds{subject.type.results(), operands.list(&op::TapedVjp::seeds).copies()};
  return transposed(subject.differentiatedArguments(), differential, seeds);
}

Datum Oracle::withoutDerivative(const Datum& value) const {
  return isDifferentiating() ? mapSeries(value, [](const Datum& x) { return Datum::ofReal(x.real()); }) : value;
}

std::optional<Data> Oracle::applyRule(Callable& callee, const Data& arguments, Location site) {
  if (callee.function->home == library::coreModule && callee.function->sourceName == library::norm.name &&
      callee.function->parameters.front().type == Type::array(callee.function->results.front()))
    if (std::optional<Datum> length = lengthAtOrigin(arguments.front().items())) return Data{*length};
  for (Callable* owner : {&callee, callee.definition}) {
    if (!owner || owner->function->rules.empty()) continue;
    uint64_t tag = highestSeries(Datum::ofItems(arguments)).tag();
    const Rule* rule = tag == 0 ? nullptr : findRule(*owner->function, arguments, tag);
    if (rule) return applyRule(*owner, *rule, arguments, tag, site);
  }
  return std::nullopt;
}

// The results solve y′ = Df(x)·x′, for which the rule runs on series of one order less.
Data Oracle::applyRule(Callable& owner, const Rule& rule, const Data& arguments, uint64_t tag, Location site) {
  const Function& function = *owner.function;
  size_t order = orderIn(tag, highestSeries(Datum::ofItems(arguments)));
  Point velocity;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!covers(rule, function, i)) continue;
    velocity.types.push_back(function.parameters[i].type);
    velocity.values.push_back(arguments[i]);
  }
  velocity.values = mapScalars(velocity.types, velocity.values, [&](const Datum& x) { return differentiated(tag, x); });

  Data shorter = mapSeries(arguments, [&](const Datum& x) { return truncated(tag, x); });
  Point value{function.results, machine.call(program.callable(*owner.module, *rule.thunk), std::move(shorter), site)};
  if (value.values.empty() || !rule.thunk->results.back().is(TypeKind::Function))
    throw Fault{"a rule gives no linear closure"};
  Datum closure = std::move(value.values.back());
  value.values.pop_back();
  auto linear = [&](const Data& tangents) {
    return machine.apply(rule.thunk->results.back(), closure, tangents, site);
  };
  Data rates = rule.kind == DerivativeKind::Jvp ? linear(velocity.values) : transposed(value, linear, velocity);
  return zipScalars(value.types, value.values, rates, [&](const Datum& y, const Datum& rate) {
    return integrated(tag, order, coefficient(tag, y, 0), rate);
  });
}

} // namespace talus::interpret

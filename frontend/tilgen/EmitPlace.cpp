// Reading, writing and changing places. A part is reached by one path from its variable, so nothing is copied.
#include "frontend/tilgen/FunctionEmitter.h"
#include "ir/Views.h"

#include <algorithm>

namespace talus::tilgen {

FunctionEmitter::Place FunctionEmitter::evaluatePlace(const ast::Expr& expr) {
  if (const auto* variable = expr.as<ast::VariableExpr>()) return {.variable = variable->variable};
  if (const auto* accessor = expr.as<ast::AccessorExpr>()) return evaluateAccessor(*accessor);
  Place place;
  Step step{.kind = Step::Kind::Field, .type = lower(expr.type), .location = expr.location};
  if (const auto* field = expr.as<ast::FieldExpr>()) {
    place = evaluatePlace(*field->base);
    step.field = static_cast<int>(field->index);
    step.isNoDerivative = field->property && field->property->isNoDerivative;
  } else if (const auto* index = expr.as<ast::IndexExpr>()) {
    place = evaluatePlace(*index->array);
    step.kind = Step::Kind::Element;
    step.subscript = emit(*index->index);
  } else if (const auto* force = expr.as<ast::ForceExpr>()) {
    place = evaluatePlace(*force->operand);
    step.kind = Step::Kind::Payload;
  } else {
    return {.value = emit(expr)};
  }
  place.steps.push_back(step);
  return place;
}

FunctionEmitter::Place FunctionEmitter::evaluateAccessor(const ast::AccessorExpr& accessor) {
  Place place{.accessor = &accessor};
  if (accessor.base) place.accessorBase = std::make_unique<Place>(evaluatePlace(*accessor.base));
  place.accessorIndices = emitAll(accessor.indices);
  return place;
}

/// If the whole is given, checks on the way that each element and each payload is there.
FunctionEmitter::Path FunctionEmitter::pathOf(const Place& place, Value* wholeToCheck) {
  Path path;
  Type container;
  for (const Step& step : place.steps) {
    Locating here(*this, step.location);
    switch (step.kind) {
    case Step::Kind::Field: path.indices.push_back(step.field); break;
    case Step::Kind::Element:
      if (wholeToCheck)
        builder.create(op::CheckIndex{step.subscript, builder.count(extractAt(wholeToCheck, path, container))});
      path.indices.push_back(indexStep);
      path.subscripts.push_back(step.subscript);
      break;
    case Step::Kind::Payload:
      if (wholeToCheck)
        builder.check(hasTag(extractAt(wholeToCheck, path, container), someTag),
                      "unexpectedly found nil while unwrapping an optional");
      path.indices.insert(path.indices.end(), {payloadField(someTag), 0});
      break;
    }
    container = step.type;
  }
  return path;
}

Value* FunctionEmitter::extractAt(Value* whole, const Path& path, Type type) {
  if (path.indices.empty()) return whole;
  return builder.value(op::Extract{whole, path.indices, path.subscripts}, type);
}

Value* FunctionEmitter::updateAt(Value* whole, const Path& path, Value* element) {
  return builder.update(whole, path.indices, path.subscripts, element);
}

Value* FunctionEmitter::hideDerivative(const Place& place, Value* value) {
  bool isHidden = std::ranges::any_of(place.steps, &Step::isNoDerivative);
  bool couldHaveOne = !value->type.is(TypeKind::Int) && !value->type.is(TypeKind::Bool);
  return isHidden && couldHaveOne ? builder.unary(Op::WithoutDerivative, value) : value;
}

Value* FunctionEmitter::callGetter(const Place& place, Value* base) {
  const ast::AccessorExpr& accessor = *place.accessor;
  Locating here(*this, accessor.location);
  Values arguments = place.accessorIndices;
  if (base) arguments.push_back(base);
  Value* value = invoke(*accessor.property->getter, accessor.genericArguments, arguments, lower(accessor.type))[0];
  return accessor.property->isNoDerivative ? builder.unary(Op::WithoutDerivative, value) : value;
}

Value* FunctionEmitter::read(const Place& place) {
  Value* whole = place.variable ? readVariable(*place.variable) : place.value;
  if (place.accessor) whole = callGetter(place, place.accessorBase ? read(*place.accessorBase) : nullptr);
  if (place.steps.empty()) return whole;
  return hideDerivative(place, extractAt(whole, pathOf(place, whole), place.steps.back().type));
}

Value* FunctionEmitter::openWhole(Place& place) {
  if (!place.accessor) return readVariable(*place.variable);
  if (place.accessorBase) place.openBase = open(*place.accessorBase);
  return callGetter(place, place.openBase);
}

void FunctionEmitter::closeWhole(Place& place, Value* whole) {
  if (!place.accessor) return writeVariable(*place.variable, whole);
  Locating here(*this, place.accessor->location);
  Values arguments = place.accessorIndices;
  arguments.push_back(whole);
  if (place.openBase) arguments.push_back(place.openBase);
  Values results = invoke(*place.accessor->property->setter, place.accessor->genericArguments, arguments, voidType());
  if (place.accessorBase) close(*place.accessorBase, results.back());
}

Value* FunctionEmitter::open(Place& place) {
  Value* whole = place.openWhole = openWhole(place);
  if (place.steps.empty()) return whole;
  Path path = pathOf(place, whole);
  Type type = place.steps.back().type;
  if (type.isTrivial()) return hideDerivative(place, extractAt(whole, path, type));
  const Inst& take = *builder.create(op::Take{whole, path.indices, path.subscripts}, {whole->type, type});
  place.openWhole = take.result();
  // Another part of the same variable may be open too, as in `f(&s.a, &s.b)`.
  if (place.variable) writeVariable(*place.variable, place.openWhole);
  return hideDerivative(place, Access(take).element);
}

void FunctionEmitter::close(Place& place, Value* value) {
  if (place.steps.empty()) return closeWhole(place, value);
  Value* whole = place.variable ? readVariable(*place.variable) : place.openWhole;
  closeWhole(place, updateAt(whole, pathOf(place, nullptr), value));
}

void FunctionEmitter::write(Place& place, Value* value) {
  if (!place.steps.empty()) {
    Value* whole = openWhole(place);
    value = updateAt(whole, pathOf(place, whole), value);
  } else if (place.accessorBase) {
    place.openBase = open(*place.accessorBase);
  }
  closeWhole(place, value);
}

void FunctionEmitter::emitAssignment(const ast::AssignExpr& assignment) {
  Locating here(*this, assignment.location);
  std::vector<Place> places;
  collectTargets(*assignment.target, places);
  Value* value = emit(*assignment.value);
  Place* next = places.data();
  const ast::FunctionRef& combine = assignment.combine;
  if (!combine.decl) return assignTargets(*assignment.target, value, next);
  Value* old = open(*next);
  close(*next, invoke(*combine.decl, combine.genericArguments, {old, value}, old->type)[0]);
}

void FunctionEmitter::collectTargets(const ast::Expr& target, std::vector<Place>& places) {
  if (const auto* tuple = target.as<ast::TupleExpr>()) {
    for (const ast::Argument& element : tuple->elements) collectTargets(*element.value, places);
  } else if (!target.is<ast::DiscardExpr>()) {
    places.push_back(evaluatePlace(target));
  }
}

void FunctionEmitter::assignTargets(const ast::Expr& target, Value* value, Place*& next) {
  if (const auto* tuple = target.as<ast::TupleExpr>()) {
    int field = 0;
    for (const ast::Argument& element : tuple->elements)
      assignTargets(*element.value, builder.extract(value, {field++}), next);
  } else if (!target.is<ast::DiscardExpr>()) {
    write(*next++, value);
  }
}

} // namespace talus::tilgen

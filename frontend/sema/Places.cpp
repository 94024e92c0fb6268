// Assignment, and the rules on what may be changed.
#include "frontend/sema/BodyChecker.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(CannotChange, "cannot change '{}': {}");
TALUS_DIAGNOSTIC(ChangeOfCapture, "a {} cannot change '{}', which it captures by value; return the new value, or take "
                                  "an 'inout' parameter");
TALUS_DIAGNOSTIC(ChangeThroughChain, "Talus does not support a change through '?'; test for 'nil', then use '!'");
TALUS_DIAGNOSTIC(NotAPlace, "this is a temporary value, so it cannot be changed; keep it in a 'var'");
TALUS_DIAGNOSTIC(OverlappingAccess, "'{}' is passed as 'inout' twice in one call; copy one of the two to a variable "
                                    "first, or use 'swapAt'");

/// The place that `place` is a part of; null for a whole variable, and for anything that is no place.
Expr* containerOf(const Expr& place) {
  if (const auto* field = place.as<FieldExpr>()) return field->base;
  if (const auto* index = place.as<IndexExpr>()) return index->array;
  if (const auto* accessor = place.as<AccessorExpr>()) return accessor->base;
  if (const auto* force = place.as<ForceExpr>()) return force->operand;
  return nullptr;
}

bool isOptionalChain(const Expr& expr) {
  return expr.is<UnwrapExpr>() && expr.cast<UnwrapExpr>().whenNone->is<EnumCaseExpr>() && expr.type->isOptional();
}

/// From the variable outwards.
std::vector<const Expr*> pathOf(const Expr* place) {
  std::vector<const Expr*> path;
  for (; place; place = containerOf(*place)) path.push_back(place);
  std::ranges::reverse(path);
  return path;
}

/// Only different stored properties are known to be apart.
const VarDecl* overlap(const Expr* a, const Expr* b) {
  std::vector<const Expr*> first = pathOf(a), second = pathOf(b);
  const auto *root = first[0]->as<VariableExpr>(), *otherRoot = second[0]->as<VariableExpr>();
  if (!root || !otherRoot || root->variable != otherRoot->variable) return nullptr;
  for (size_t i = 1; i < std::min(first.size(), second.size()); ++i) {
    const auto *field = first[i]->as<FieldExpr>(), *otherField = second[i]->as<FieldExpr>();
    if (field && otherField && field->index != otherField->index) return nullptr;
    if (first[i]->is<AccessorExpr>() || second[i]->is<AccessorExpr>()) break;
  }
  return root->variable;
}

} // namespace

Expr* BodyChecker::checkAssignment(AssignExpr& assign) {
  assign.target = checkTarget(assign.target);
  assign.value = checkAs(assign.value, assign.target->type);
  // What is discarded is the value's only context, and asks nothing of it.
  if (solver.isUnknown(assign.target->type)) solver.addFallback(assign.target->type, context.voidType);
  return typed(&assign, context.voidType);
}

Expr* BodyChecker::checkTarget(Expr* target) {
  if (target->is<DiscardExpr>()) return typed(target, solver.fresh());
  if (auto* tuple = target->as<TupleExpr>()) {
    TypeList types;
    for (Argument& element : tuple->elements) types.push_back((element.value = checkTarget(element.value))->type);
    return typed(tuple, context.tuple(types));
  }
  target = check(target);
  return requireMutable(*target, true) ? target : errorExpr(target->location);
}

std::string BodyChecker::whyImmutable(const VarDecl& variable, bool isInitialization) {
  if (variable.isMutable || variable.isInout) return "";
  if (variable.name == "self") return "mark the method 'mutating'";
  if (variable.isParameter) return "it is a parameter; copy it to a 'var', or declare it 'inout'";
  // Whether it is set only once is a question of control flow.
  if (isInitialization && variable.progress != Progress::Done) return "";
  return "it is a constant; declare it with 'var'";
}

bool BodyChecker::requireMutable(Expr& place, bool isInitialization) {
  if (isError(&place)) return false;
  auto refuse = [&](Name name, std::string_view reason) {
    diagnostics.error(place.location, CannotChange, name, reason);
    return false;
  };
  Expr* part = &place;
  for (; Expr* container = containerOf(*part); part = container) {
    const PropertyDecl* property = part->is<FieldExpr>()      ? part->cast<FieldExpr>().property
                                   : part->is<AccessorExpr>() ? part->cast<AccessorExpr>().property
                                                              : nullptr;
    if (!property) continue;
    if (property->getter && !property->setter) return refuse(property->name, "it has no 'set'");
    const auto* root = container->as<VariableExpr>();
    bool isBeingBuilt = root && root->variable == current.function->instance && !property->initialValue;
    if (!property->getter && !property->isMutable && !isBeingBuilt && !typeOf(container)->is(TypeKind::Tangent))
      return refuse(property->name, "it is a 'let' property; declare it with 'var'");
    Decl setter(*static_cast<const Decl*>(property));
    setter.access = Access::Private;
    if (property->hasPrivateSetter && !isAccessible(setter)) return refuse(property->name, "its setter is private");
  }
  if (const auto* accessor = part->as<AccessorExpr>()) return refuse(accessor->property->name, "it is a constant");
  const auto* root = part->as<VariableExpr>();
  if (!root) return diagnostics.error(place.location, isOptionalChain(*part) ? ChangeThroughChain : NotAPlace), false;
  const VarDecl& variable = *root->variable;
  if (variable.name.empty() && !variable.isParameter)
    return diagnostics.error(place.location, ChangeThroughChain), false;
  bool isCaptured = variable.parent != current.function && current.function->isLocal;
  if (isCaptured && (variable.isMutable || variable.isInout || variable.snapshotOf)) {
    bool isClosure = current.function->role == FuncRole::Closure;
    diagnostics.error(place.location, ChangeOfCapture, isClosure ? "closure" : "nested function", variable.name);
    return false;
  }
  std::string reason =
      whyImmutable(variable, isInitialization && part == &place && variable.parent == current.function);
  return reason.empty() || refuse(variable.name, reason);
}

Expr* BodyChecker::makeInOut(Expr* place) {
  if (!requireMutable(*place)) return errorExpr(place->location);
  auto* inOut = make<InOutExpr>(place->location, place->type);
  inOut->place = place;
  return inOut;
}

void BodyChecker::checkExclusiveAccess(const std::vector<Expr*>& arguments, Expr* self) {
  std::vector<const Expr*> places;
  if (self && self->is<InOutExpr>()) places.push_back(self->cast<InOutExpr>().place);
  for (const Expr* argument : arguments) {
    const auto* inOut = argument->as<InOutExpr>();
    if (!inOut) continue;
    for (const Expr* earlier : places)
      if (const VarDecl* shared = overlap(earlier, inOut->place))
        return diagnostics.error(argument->location, OverlappingAccess, shared->name);
    places.push_back(inOut->place);
  }
}

} // namespace talus::sema

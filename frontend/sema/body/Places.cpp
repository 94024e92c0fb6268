#include "frontend/sema/body/Places.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(ReadBeforeDeclaration, "'{}' is read before the line that sets it");
TALUS_DIAGNOSTIC(FunctionReadsGlobalVariable, "a function cannot read the top-level 'var' '{}'; make it a 'let', or "
                                              "pass it as an argument");
TALUS_DIAGNOSTIC(CannotChange, "cannot change '{}': {}");
TALUS_DIAGNOSTIC(ChangeOfCapture, "a {} cannot change '{}', which it captures by value; only a closure that is written "
                                  "as an argument of a call can. Return the new value, or take an 'inout' parameter");
TALUS_DIAGNOSTIC(ChangeDuringCall, "this closure changes '{}' while the call that it is given to does so too; let one "
                                   "of them change a copy");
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

/// `a`, `a[i]` and `a[i].x`, for the last of these.
std::vector<const Expr*> pathOf(const Expr* place) {
  std::vector<const Expr*> path;
  for (; place; place = containerOf(*place)) path.push_back(place);
  std::ranges::reverse(path);
  return path;
}

/// The variable in which two places may overlap, or null. Parts of one variable are known to be apart only where they
/// lie in different stored properties: two indices may be equal, and an accessor may touch anything.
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

std::string_view whyNoSetter(const PropertyDecl& property) {
  if (!property.isSubscript || !isCoreType(ownerOf(property), library::sparseMatrix)) return "it has no 'set'";
  return "a sparse matrix is built whole; collect '(row, column, value)' for 'SparseMatrix(rows:columns:entries:)', "
         "which adds up the entries of one place";
}

/// Empty if the variable may be changed.
std::string whyImmutable(const VarDecl& variable, bool isInitialization) {
  if (variable.isMutable || variable.isInout) return "";
  if (variable.name == "self") return "mark the method 'mutating'";
  if (variable.isParameter) return "it is a parameter; copy it to a 'var', or declare it 'inout'";
  // This `let` was declared without a value. module/Flow.h checks that it is set only once.
  if (isInitialization && variable.progress != Progress::Done) return "";
  return "it is a constant; declare it with 'var'";
}

} // namespace

Expr* Places::readLocal(VarDecl& variable, Location location) {
  if (variable.parent == &scopes.function() || !(variable.isMutable || variable.isInout))
    return build.read(variable, location);
  // The function that takes the variable from its owner. A closure does so where it stands, and needs no snapshot.
  auto* capturer = &scopes.function();
  while (capturer->parent != variable.parent) capturer = &capturer->parent->cast<FuncDecl>();
  if (capturer->role == FuncRole::Closure) return build.read(variable, location);

  auto found = std::ranges::find(capturer->snapshots, &variable, &VarDecl::snapshotOf);
  if (found != capturer->snapshots.end()) return build.read(**found, location);
  VarDecl* snapshot = build.makeTemporary(variable.type, capturer->location);
  snapshot->name = variable.name;
  snapshot->parent = variable.parent;
  snapshot->snapshotOf = &variable;
  capturer->snapshots.push_back(snapshot);
  return build.read(*snapshot, location);
}

Expr* Places::readTopLevel(VarDecl& variable, Location location) {
  if (variable.module->isInterface) {
    declarations.resolve(variable);
    return build.read(variable, location);
  }
  if (scopes.outermost().role != FuncRole::Main && variable.isMutable)
    return build.fail(location, FunctionReadsGlobalVariable, variable.name);
  if (!variable.type) return build.fail(location, ReadBeforeDeclaration, variable.name);
  if (scopes.outermost().role == FuncRole::Main) return readLocal(variable, location);
  variable.isGlobal = true;
  return build.read(variable, location);
}

bool Places::requireMutable(Expr& place, bool isInitialization) {
  if (solver.isError(&place)) return false;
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
    if (property->getter && !property->setter) return refuse(property->name, whyNoSetter(*property));
    // An initializer may set a `let` property that has no initial value. A tangent's fields are all mutable.
    const auto* root = container->as<VariableExpr>();
    bool isBeingBuilt = root && root->variable == scopes.function().instance && !property->initialValue;
    if (!property->getter && !property->isMutable && !isBeingBuilt && !solver.typeOf(container)->is(TypeKind::Tangent))
      return refuse(property->name, "it is a 'let' property; declare it with 'var'");
    if (!members.isSetterAccessible(*property)) return refuse(property->name, "its setter is private");
  }
  if (const auto* accessor = part->as<AccessorExpr>()) return refuse(accessor->property->name, "it is a constant");
  const auto* root = part->as<VariableExpr>();
  if (!root) return diagnostics.error(place.location, isOptionalChain(*part) ? ChangeThroughChain : NotAPlace), false;
  const VarDecl& variable = *root->variable;
  // The only nameless variable that the source can reach is the payload in `a?.b`.
  if (variable.name.empty() && !variable.isParameter)
    return diagnostics.error(place.location, ChangeThroughChain), false;
  bool isCaptured = variable.parent != &scopes.function() && scopes.function().isLocal;
  if (isCaptured && (variable.isMutable || variable.isInout || variable.snapshotOf))
    return share(variable, place.location);
  std::string reason =
      whyImmutable(variable, isInitialization && part == &place && variable.parent == &scopes.function());
  return reason.empty() || refuse(variable.name, reason);
}

/// Has each closure between the variable and its use share it, if they all may.
bool Places::share(const VarDecl& variable, Location location) {
  for (auto* local = &scopes.function(); local != variable.parent; local = &local->parent->cast<FuncDecl>()) {
    if (!local->isArgument) {
      bool isClosure = local->role == FuncRole::Closure;
      diagnostics.error(location, ChangeOfCapture, isClosure ? "closure that is stored or returned" : "nested function",
                        variable.name);
      return false;
    }
    if (std::ranges::count(local->sharedVariables, &variable) == 0) local->sharedVariables.push_back(&variable);
  }
  return true;
}

void Places::shareAmongClosures(const Operands& operands, const Expr* changedSelf, bool areStored) {
  std::vector<FuncDecl*> closures;
  std::vector<const VarDecl*> changed, passed;
  auto notePassed = [&](const Expr* place) {
    if (const auto* root = pathOf(place)[0]->as<VariableExpr>()) passed.push_back(root->variable);
  };
  if (changedSelf) notePassed(changedSelf);
  for (const Operand& operand : operands) {
    if (const auto* inOut = operand.value->as<InOutExpr>()) notePassed(inOut->place);
    if (!operand.closure) continue;
    closures.push_back(operand.closure);
    std::ranges::copy(operand.closure->sharedVariables, back_inserter(changed));
  }
  for (FuncDecl* closure : closures) {
    for (const VarDecl* variable : closure->sharedVariables) {
      if (areStored)
        diagnostics.error(closure->location, ChangeOfCapture, "closure that is stored or returned", variable->name);
      else if (std::ranges::count(passed, variable) != 0)
        diagnostics.error(closure->location, ChangeDuringCall, variable->name);
    }
    closure->sharedVariables = changed;
  }
}

Expr* Places::makeInOut(Expr* place) {
  if (!requireMutable(*place)) return build.errorExpr(place->location);
  auto* inOut = build.make<InOutExpr>(place->location, place->type);
  inOut->place = place;
  return inOut;
}

void Places::checkExclusiveAccess(const std::vector<Expr*>& arguments, Expr* self) {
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

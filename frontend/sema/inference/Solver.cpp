#include "frontend/sema/inference/Solver.h"

#include <algorithm>

namespace talus::sema {

const Type* Solver::fresh(Literal literal) {
  unsigned index = variables.size();
  variables.push_back({.literal = literal});
  if (index == variableTypes.size())
    variableTypes.push_back(context.unique({.kind = TypeKind::Variable, .index = index}));
  return variableTypes[index];
}

TypeList Solver::open(const GenericDecl& decl, TypeList arguments) {
  size_t given = arguments.size();
  while (arguments.size() < decl.generics.size()) arguments.push_back(fresh());
  for (size_t i = given; i < arguments.size(); ++i) {
    const GenericParameter& parameter = decl.generics[i];
    if (parameter.type != parameter.declared) unify(arguments[i], declarations.substitute(parameter.type, arguments));
    // Backwards, so that the protocol that was written is tried first, and is the one that a message names.
    const std::vector<NominalDecl*>& protocols = parameter.declared->protocols;
    for (size_t next = protocols.size(); next-- > 0;) {
      NominalDecl* protocol = protocols[next];
      const Type* element = protocol == declarations.known.sequence ? parameter.declared->element : nullptr;
      require({arguments[i], protocol, element ? declarations.substitute(element, arguments) : nullptr});
    }
  }
  return arguments;
}

const Type* Solver::head(const Type* type) {
  auto isBound = [&](const Type* each) { return each->is(TypeKind::Variable) && variables[each->index].binding; };
  const Type* link = type;
  while (isBound(type)) type = variables[type->index].binding;
  // Point each variable of the chain straight at its end, so that the chain is walked only once.
  while (isBound(link) && variables[link->index].binding != type) link = std::exchange(change(link).binding, type);
  if (!type->is(TypeKind::Tangent) || !type->hasVariable) return type;
  const Type* base = resolve(type->arguments[0]);
  // A literal that has a tangent is a Double, a Float or a Real, and each of these is its own.
  return literalOf(base) == Literal::None ? declarations.tangentOf(base) : base;
}

const Type* Solver::resolve(const Type* type) {
  if (!type->hasVariable) return type;
  type = head(type);
  if (!type->hasVariable || type->is(TypeKind::Variable) || type->is(TypeKind::Tangent)) return type;
  return declarations.mapParts(type, [&](const Type* part) { return resolve(part); });
}

const Type* Solver::withoutOptional(const Type* type) {
  if (!type) return nullptr;
  for (type = head(type); type->isOptional();) type = head(type->arguments[0]);
  return type;
}

Literal Solver::literalOf(const Type* type) {
  type = head(type);
  return type->is(TypeKind::Variable) ? variables[type->index].literal : Literal::None;
}

const Type* Solver::requiredElement(const Type* type) {
  type = head(type);
  if (!type->is(TypeKind::Variable)) return nullptr;
  for (unsigned next = variables[type->index].firstWaiting; next != none; next = waiting[next].next)
    if (const Obligation& goal = waiting[next].goal; goal.protocol && goal.other) return goal.other;
  return nullptr;
}

std::string Solver::describe(const Type* type) {
  return probe([&] {
    applyDefaults(type);
    return resolve(type)->str();
  });
}

void Solver::collectVariables(const Type* type, TypeList& found) {
  if (!type->hasVariable) return;
  type = head(type);
  if (type->is(TypeKind::Variable)) return found.push_back(type);
  for (const Type* part : type->arguments) collectVariables(part, found);
  if (type->result) collectVariables(type->result, found);
}

Solver::Variable& Solver::change(const Type* variable) {
  trail.emplace_back(variable->index, variables[variable->index]);
  return variables[variable->index];
}

void Solver::undo(const Mark& mark) {
  for (; trail.size() > mark.trail; trail.pop_back()) variables[trail.back().first] = trail.back().second;
  variables.resize(mark.variables);
  waiting.resize(mark.waiting);
  fallbacks.resize(mark.fallbacks);
}

void Solver::reset() {
  trail.clear();
  undo({});
  unmet.reset();
}

bool Solver::unify(const Type* a, const Type* b) {
  a = head(a);
  b = head(b);
  if (a == b) return true;
  if (a->is(TypeKind::Tangent) && a->hasVariable) return unifyTangent(a, b);
  if (b->is(TypeKind::Tangent) && b->hasVariable) return unifyTangent(b, a);
  // The newer variable points to the older, which keeps chains short.
  if (b->is(TypeKind::Variable) && (!a->is(TypeKind::Variable) || a->index < b->index)) std::swap(a, b);
  if (a->is(TypeKind::Variable)) return bind(a, b);
  if (a->is(TypeKind::Error) || b->is(TypeKind::Error)) return true;
  if (a->kind != b->kind || a->decl != b->decl || a->index != b->index || a->labels != b->labels ||
      a->inouts != b->inouts || a->isDifferentiable != b->isDifferentiable)
    return false;
  for (size_t i = 0; i < a->arguments.size(); ++i)
    if (!unify(a->arguments[i], b->arguments[i])) return false;
  return !a->result || unify(a->result, b->result);
}

/// `stuck` is `X.TangentVector` where X has variables. A tangent does not determine its type, so the equation mostly
/// has to wait until X is known.
bool Solver::unifyTangent(const Type* stuck, const Type* other) {
  TypeList inside;
  collectVariables(stuck, inside);
  if (isUnknown(other) && std::ranges::count(inside, other) == 0) return bind(other, stuck);
  const Type* base = stuck->arguments[0];
  if (base->is(TypeKind::Nominal) && !other->is(TypeKind::Variable) && !other->is(TypeKind::Error)) {
    // The tangent of a struct or enum is that type or its Tangent, with the same arguments.
    const Type* otherBase = other->is(TypeKind::Tangent) ? other->arguments[0] : other;
    if (!otherBase->is(TypeKind::Variable) && !unify(base, otherBase)) return false;
    if (head(stuck) != stuck) return unify(stuck, other);
  }
  wait(inside[0], {stuck, nullptr, other});
  return true;
}

/// Whether such a literal can have `type`.
bool Solver::admits(Literal literal, const Type* type) {
  if (literal == Literal::None || type->is(TypeKind::Error)) return true;
  if (type->is(TypeKind::Parameter) || type->is(TypeKind::Nominal)) {
    // A type that takes no literals is reported as a mismatch, and not by the protocol that it lacks.
    std::optional<Obligation> before = unmet;
    const KnownDecls& known = declarations.known;
    bool takesIt = require({type, literal == Literal::Integer ? known.integerLiteral : known.floatLiteral});
    unmet = before;
    return takesIt;
  }
  return type->is(TypeKind::Double) || type->is(TypeKind::Float) ||
         (literal == Literal::Integer && type->is(TypeKind::Int));
}

bool Solver::bind(const Type* variable, const Type* type) {
  Variable before = variables[variable->index];
  if (type->is(TypeKind::Variable)) {
    Variable& other = change(type);
    bool becomesLiteral = other.literal == Literal::None && before.literal != Literal::None;
    other.literal = std::max(other.literal, before.literal);
    other.prefersDouble |= before.prefersDouble;
    // What waited on the other variable may rule a literal out.
    for (unsigned next = other.firstWaiting; becomesLiteral && next != none; next = waiting[next].next)
      if (Obligation goal = waiting[next].goal; !solve(goal)) return false;
  } else if (type->hasVariable) {
    // No type can contain itself.
    TypeList inside;
    collectVariables(type, inside);
    if (std::ranges::count(inside, variable) != 0) return false;
  }
  change(variable).binding = type;
  for (unsigned next = before.firstWaiting; next != none; next = waiting[next].next)
    if (Obligation goal = waiting[next].goal; !solve(goal)) return false;
  return type->is(TypeKind::Variable) || admits(before.literal, type);
}

void Solver::wait(const Type* variable, const Obligation& goal) {
  waiting.push_back({goal, variables[variable->index].firstWaiting});
  change(variable).firstWaiting = waiting.size() - 1;
}

/// Makes the goal wait. A variable that must be a number is also narrowed to the number types that conform: since `Int`
/// is not `Differentiable`, the `3` of `gradient(at: 3)` becomes a floating literal.
bool Solver::requireOfVariable(const Type* variable, const Obligation& goal) {
  const KnownDecls& known = declarations.known;
  Literal literal = variables[variable->index].literal;
  if (literal != Literal::None || goal.protocol == known.numeric || goal.protocol == known.real ||
      goal.protocol == known.field) {
    bool allowsInt = literal != Literal::Floating && declarations.conforms(context.intType, goal.protocol);
    if (!allowsInt && !declarations.conforms(context.doubleType, goal.protocol) &&
        !declarations.conforms(context.floatType, goal.protocol))
      return false;
    Literal narrowed = allowsInt ? Literal::Integer : Literal::Floating;
    if (narrowed != literal) change(variable).literal = narrowed;
  }
  for (unsigned next = variables[variable->index].firstWaiting; next != none; next = waiting[next].next) {
    Obligation earlier = waiting[next].goal;
    if (earlier.protocol == goal.protocol && earlier.other == goal.other && head(earlier.type) == variable) return true;
  }
  wait(variable, goal);
  return true;
}

bool Solver::require(const Obligation& goal) {
  const Type* type = resolve(goal.type);
  bool holds;
  if (type->is(TypeKind::Variable)) {
    holds = requireOfVariable(type, goal);
  } else if (!type->hasVariable && !goal.other) {
    holds = declarations.conforms(type, goal.protocol);
  } else if (type->is(TypeKind::Tangent) && type->hasVariable && goal.protocol != declarations.known.differentiable &&
             goal.protocol != declarations.known.tangent) {
    TypeList inside;
    collectVariables(type, inside);
    wait(inside[0], goal);
    holds = true;
  } else {
    std::vector<Obligation> conditions;
    holds = declarations.reduce({type, goal.protocol, goal.other}, conditions) && attempt([&] {
              return std::ranges::all_of(conditions, [&](const Obligation& each) { return solve(each); });
            });
  }
  if (!holds) unmet = Obligation{frozen(type), goal.protocol, goal.other ? frozen(goal.other) : nullptr};
  return holds;
}

const Type* Solver::frozen(const Type* type) {
  return probe([&] {
    applyDefaults(type);
    TypeList unknown;
    collectVariables(type, unknown);
    for (const Type* variable : unknown) change(variable).binding = context.errorType;
    return resolve(type);
  });
}

void Solver::preferDouble(const Type* type) {
  TypeList inside;
  collectVariables(type, inside);
  for (const Type* variable : inside) change(variable).prefersDouble = true;
}

bool Solver::applyDefault(const Type* variable) {
  variable = head(variable);
  Literal literal = literalOf(variable);
  if (literal == Literal::None) return true;
  if (literal == Literal::Integer && !variables[variable->index].prefersDouble && tryUnify(variable, context.intType))
    return true;
  for (const Type* type : {context.doubleType, context.floatType, context.intType})
    if (tryUnify(variable, type)) return true;
  change(variable).binding = context.errorType;
  return false;
}

void Solver::applyDefaults(const Type* type) {
  TypeList inside;
  collectVariables(type, inside);
  for (const Type* variable : inside) applyDefault(variable);
}

bool Solver::applyAllDefaults() {
  for (size_t i = 0; i < fallbacks.size(); ++i)
    if (auto [variable, type] = fallbacks[i]; head(variable)->is(TypeKind::Variable)) tryUnify(variable, type);
  bool succeeded = true;
  for (size_t i = 0; i < variables.size(); ++i)
    if (!variables[i].binding) succeeded &= applyDefault(variableTypes[i]);
  return succeeded;
}

} // namespace talus::sema

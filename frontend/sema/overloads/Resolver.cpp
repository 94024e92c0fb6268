#include "frontend/sema/overloads/Resolver.h"

#include "frontend/sema/inference/Convertibility.h"

#include <algorithm>

namespace talus::sema {

/// How well a candidate takes the operands.
struct Resolver::Fit {
  const Candidate* candidate;
  /// For each operand, the index of its parameter.
  std::vector<unsigned> positions;
  /// The result does not convert to the expected type.
  bool missesExpectation = false;
  /// Counts conversions, literals that lose their default types, and unknown types that are guessed to be compound.
  /// A literal that becomes a struct counts twice.
  unsigned cost = 0;
  /// Counts the operands' type variables that are bound.
  unsigned decided = 0;
  /// Counts literals, and members like `.pi`, that become a Float. If nothing else decides, Double wins.
  unsigned narrowed = 0;
  /// For each operand that is an unchecked function, the type that it would be given; else null.
  TypeList functionTypes;
};

Choice Resolver::choose(const Overloads& functions, const Operands& operands, const Type* expected) {
  std::string key = choiceKey(functions, operands, expected);
  if (auto known = declarations.overloadChoices.find(key); known != declarations.overloadChoices.end())
    return choice::Best{&functions.candidates[known->second]};

  std::vector<Fit> fits;
  for (const Candidate& candidate : functions.candidates)
    if (auto fit = solver.probe([&] { return tryFit(candidate, functions, operands, expected); }))
      fits.push_back(std::move(*fit));
  if (fits.empty()) return choice::NoFit();
  if (std::ranges::any_of(fits, [](const Fit& fit) { return !fit.candidate->function->module->isCore(); }))
    std::erase_if(fits, [](const Fit& fit) { return fit.candidate->function->isYielding; });
  if (fits.size() > 1)
    if (auto request = findDecidingFunction(fits)) return *request;
  // Some fits are neither better nor worse than each other, so the winner must be confirmed against all.
  const Fit* best = &fits[0];
  for (const Fit& fit : fits)
    if (&fit != best && isBetter(fit, *best)) best = &fit;
  for (const Fit& fit : fits)
    if (&fit != best && !isBetter(*best, fit)) return choice::Ambiguous{best->candidate, fit.candidate};
  if (!key.empty()) declarations.overloadChoices[key] = best->candidate - functions.candidates.data();
  return choice::Best{best->candidate};
}

const Type* Resolver::onlyArrayType(const Overloads& functions, const Operands& operands, size_t position) {
  const Type* only = nullptr;
  auto agrees = [&](const Candidate& candidate) {
    std::optional<std::vector<unsigned>> positions =
        matchLabels(*candidate.function, operands, functions.ignoresLabels);
    std::optional<Instance> instance = instantiate(solver, *candidate.function, candidate.owner);
    if (!positions || !instance) return true;
    const Type* type = argumentType(*candidate.function, instance->parameters, (*positions)[position]);
    if (!type) return false;
    type = solver.resolve(solver.withoutOptional(type));
    if (type->is(TypeKind::Nominal)) return true;
    if (!type->is(TypeKind::Array) || type->hasVariable || (only && only != type)) return false;
    only = type;
    return true;
  };
  auto agreesInProbe = [&](const Candidate& candidate) { return solver.probe([&] { return agrees(candidate); }); };
  return std::ranges::all_of(functions.candidates, agreesInProbe) ? only : nullptr;
}

/// Binds variables, so it runs in a probe.
std::optional<Resolver::Fit> Resolver::tryFit(const Candidate& candidate, const Overloads& functions,
                                              const Operands& operands, const Type* expected) {
  const FuncDecl& function = *candidate.function;
  std::optional<std::vector<unsigned>> positions = matchLabels(function, operands, functions.ignoresLabels);
  if (!positions) return std::nullopt;
  TypeList open;
  for (const Operand& operand : operands)
    if (operand.isChecked()) solver.collectVariables(operand.value->type, open);
  std::vector<Literal> literals;
  for (const Type* variable : open) literals.push_back(solver.literalOf(variable));

  std::optional<Instance> instance = instantiate(solver, *candidate.function, candidate.owner);
  Fit fit{&candidate, std::move(*positions)};
  if (!instance || !fitOperands(fit, *instance, operands)) return std::nullopt;
  for (size_t i = 0; i < open.size(); ++i) chargeForVariable(fit, open[i], literals[i]);
  for (size_t i = 0; i < operands.size(); ++i) {
    bool isFunction = !operands[i].isChecked() && operands[i].isFunction();
    const Type* type = isFunction ? argumentType(function, instance->parameters, fit.positions[i]) : nullptr;
    fit.functionTypes.push_back(type ? solver.resolve(type) : nullptr);
  }
  unsigned ignored = 0;
  fit.missesExpectation = expected && !relate(solver, nullptr, instance->result, expected, ignored);
  return fit;
}

/// Optionals go first, so that `f(1, x)` with `x: Int?` makes the T of `f<T>(_: T, _: T)` an optional, which `1` then
/// converts to. Unchecked operands go last, when most is known of their types.
bool Resolver::fitOperands(Fit& fit, const Instance& instance, const Operands& operands) {
  enum Turn : uint8_t { Optional, Plain, Unchecked };
  const FuncDecl& function = *fit.candidate->function;
  auto turnOf = [&](const Operand& each) {
    if (!each.isChecked()) return Unchecked;
    return solver.typeOf(each.value)->isOptional() ? Optional : Plain;
  };
  for (Turn turn : {Optional, Plain, Unchecked}) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const Type* type = argumentType(function, instance.parameters, fit.positions[i]);
      if (!type || turnOf(operands[i]) != turn) continue;
      const Expr* value = operands[i].value;
      const VarDecl& parameter = *function.parameters[fit.positions[i]];
      bool fits = turn == Unchecked   ? fitsUnchecked(operands[i], type)
                  : parameter.isInout ? solver.unify(value->type, type)
                                      : relate(solver, value, value->type, type, fit.cost);
      if (!fits || value->is<InOutExpr>() != parameter.isInout) return false;
      fit.narrowed += turn == Unchecked && solver.head(type)->is(TypeKind::Float);
      // The `+` of tangents could take `a.max() + 1` by wrapping the `1`, but that is surely a forgotten `!`.
      if (turn == Plain && solver.head(type)->isOptional() &&
          std::ranges::count(parameter.type->protocols, declarations.known.tangent))
        return false;
    }
  }
  return true;
}

/// Whether an unchecked operand could have this type, going by its form alone.
bool Resolver::fitsUnchecked(const Operand& operand, const Type* type) {
  const Expr* value = operand.value;
  if (value->is<NilExpr>()) return solver.unify(type, declarations.optionalOf(solver.fresh()));
  const Type* plain = solver.withoutOptional(type);
  if (const auto* array = value->as<ArrayExpr>()) {
    const Type* element = solver.fresh();
    return solver.unify(plain, context.arrayOf(element)) && fitsUnchecked({{.value = array->elements[0]}}, element);
  }
  const auto* closure = value->as<ClosureExpr>();
  if (operand.isFunction()) {
    if (!plain->is(TypeKind::Function)) return solver.unify(plain, context.function({}, solver.fresh()));
    if (!closure) return fitsFunctions(*operand.functions, plain);
    size_t count = closure->function->parameters.size(), wanted = plain->arguments.size();
    if (wanted == 1 && count > 1) return solver.head(plain->arguments[0])->is(TypeKind::Tuple);
    return closure->hasImplicitParameters ? count <= wanted : count == wanted;
  }
  if (const auto* tuple = value->as<TupleExpr>()) {
    if (plain->is(TypeKind::Tuple)) return plain->arguments.size() == tuple->elements.size();
    return solver.isUnknown(plain);
  }
  while (const auto* ternary = value->as<TernaryExpr>()) value = ternary->whenTrue;
  if (const auto* apply = value->as<ApplyExpr>()) value = apply->callee;
  const auto* member = value->as<MemberExpr>();
  if (!member || member->base) return true;
  return solver.isUnknown(plain) || members.hasStaticMember(plain, member->name) ||
         members.hasStaticMember(type, member->name);
}

/// Whether a name could stand for a function of this type. Of overloads and generic functions, only the number of
/// parameters is compared; they may take one tuple apart.
bool Resolver::fitsFunctions(const Overloads& functions, const Type* type) {
  size_t count = type->arguments.size();
  if (functions.candidates.size() == 1) {
    const FuncDecl& only = *functions.candidates[0].function;
    unsigned cost = 0;
    if (only.generics.empty() && only.parameters.size() == count)
      return relate(solver, nullptr, declarations.typeOf(only), type, cost);
  }
  const Type* sole = count == 1 ? solver.head(type->arguments[0]) : context.voidType;
  return std::ranges::any_of(functions.candidates, [&](const Candidate& candidate) {
    size_t most = candidate.function->parameters.size();
    return (requiredCount(*candidate.function) <= count && count <= most) ||
           (sole->is(TypeKind::Tuple) && sole->arguments.size() == most && most > 1);
  });
}

/// Counts what the fit has made of one of the operands' type variables, which was the literal `before`.
void Resolver::chargeForVariable(Fit& fit, const Type* variable, Literal before) {
  const Type* now = solver.head(variable);
  if (before == Literal::None)
    fit.cost += now->size > 1;
  else if (now->is(TypeKind::Variable))
    fit.cost += solver.literalOf(now) != before;
  else
    fit.cost +=
        (now != (before == Literal::Integer ? context.intType : context.doubleType)) + now->is(TypeKind::Nominal);
  fit.decided += !now->is(TypeKind::Variable);
  fit.narrowed += now->is(TypeKind::Float);
}

std::optional<choice::CheckFunctionFirst> Resolver::findDecidingFunction(const std::vector<Fit>& fits) {
  for (size_t i = 0; i < fits[0].functionTypes.size(); ++i) {
    const Type* first = fits[0].functionTypes[i];
    auto agrees = [&](const Fit& fit) {
      const Type* type = fit.functionTypes[i];
      return type && type->is(TypeKind::Function) && type->arguments == first->arguments &&
             type->inouts == first->inouts;
    };
    if (!std::ranges::all_of(fits, agrees) || std::ranges::any_of(first->arguments, &Type::hasVariable)) continue;
    bool isResultKnown = !first->result->hasVariable && std::ranges::all_of(fits, [&](const Fit& fit) {
      return fit.functionTypes[i]->result == first->result;
    });
    if (!isResultKnown) return choice::CheckFunctionFirst{i, first};
  }
  return std::nullopt;
}

/// The first of these that differs decides:
///  1. its result fits the expected type;
///  2. it is local or a member, rather than top-level;
///  3. it is not `@_disfavored`;
///  4. it costs less;
///  5. within the library, it leaves more literals open, so that `2 * sin(1)` can still become a Float;
///  6. it is more specific;
///  7. it is nearer, is not variadic, has fewer parameters, and makes fewer Floats.
bool Resolver::isBetter(const Fit& a, const Fit& b) {
  auto standing = [](const Fit& fit) {
    const Candidate& candidate = *fit.candidate;
    bool isOuter = !candidate.owner && candidate.nearness != Nearness::Local;
    return std::tuple(fit.missesExpectation, isOuter, candidate.function->isDisfavored, fit.cost);
  };
  if (standing(a) != standing(b)) return standing(a) < standing(b);
  const FuncDecl &first = *a.candidate->function, &second = *b.candidate->function;
  if (first.module->isCore() && second.module->isCore() && a.decided != b.decided &&
      first.isRequirement == second.isRequirement)
    return a.decided < b.decided;
  if (bool isNarrower = isAsSpecific(a, b); isNarrower != isAsSpecific(b, a)) return isNarrower;
  auto plainness = [](const Fit& fit) {
    const std::vector<VarDecl*>& parameters = fit.candidate->function->parameters;
    return std::tuple(fit.candidate->nearness, std::ranges::any_of(parameters, &VarDecl::isVariadic), parameters.size(),
                      fit.narrowed);
  };
  return plainness(a) < plainness(b);
}

/// Whether `b` would take any arguments that `a` does.
bool Resolver::isAsSpecific(const Fit& a, const Fit& b) {
  FuncDecl& narrow = *a.candidate->function;
  Candidate wide = *b.candidate;
  if (wide.owner) wide.owner = a.candidate->owner ? declarations.selfType(*ownerContext(narrow), narrow) : nullptr;
  return solver.probe([&] {
    std::optional<Instance> instance = instantiate(solver, *wide.function, wide.owner);
    unsigned cost = 0;
    for (size_t i = 0; instance && i < a.positions.size(); ++i) {
      const VarDecl* parameter = narrow.parameters[a.positions[i]];
      const Type* from = parameter->isVariadic ? parameter->type->arguments[0] : parameter->type;
      const Type* to = argumentType(*wide.function, instance->parameters, b.positions[i]);
      if (to && !relate(solver, nullptr, from, to, cost)) return false;
    }
    return instance.has_value();
  });
}

/// The key under which a choice is remembered: the bytes of all that it depends on. Empty if it cannot be remembered,
/// because an operand is unchecked, is a literal that converts part by part, or has a type that is partly unknown.
std::string Resolver::choiceKey(const Overloads& functions, const Operands& operands, const Type* expected) {
  std::string key;
  auto add = [&](const auto& part) { key.append(reinterpret_cast<const char*>(&part), sizeof part); };
  auto addType = [&](const Type* type) {
    type = type ? solver.resolve(type) : nullptr;
    if (Literal literal = type ? solver.literalOf(type) : Literal::None; literal != Literal::None)
      return add(static_cast<uintptr_t>(literal)), true;
    add(type);
    return !type || !type->hasVariable;
  };
  for (const Operand& operand : operands) {
    const Expr* value = operand.value;
    if (!operand.isChecked() || value->is<ArrayExpr>() || value->is<TupleExpr>() || !addType(value->type)) return "";
    add(value->is<InOutExpr>());
    key.append(operand.label).push_back(':');
  }
  if (!addType(expected && !solver.isUnknown(expected) ? expected : nullptr)) return "";
  for (const Candidate& candidate : functions.candidates) {
    add(candidate.function);
    if (candidate.owner && !addType(candidate.owner)) return "";
  }
  return key;
}

} // namespace talus::sema

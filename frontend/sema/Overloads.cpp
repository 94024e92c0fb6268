// The choice among overloads. Each candidate is tried once against the arguments' types, and no choice is undone.
#include "frontend/sema/BodyChecker.h"

#include <algorithm>

namespace talus::sema {
namespace {

bool isOmissible(const VarDecl* parameter) { return parameter->defaultFunction || parameter->isVariadic; }

size_t requiredCount(const FuncDecl& function) {
  return function.parameters.size() - std::ranges::count_if(function.parameters, isOmissible);
}

} // namespace

/// How well a candidate takes the arguments.
struct BodyChecker::Fit {
  const Candidate* candidate;
  std::vector<unsigned> positions;
  bool missesExpectation = false;
  /// Conversions, literals that do not get their default types, and guesses at what is unknown.
  unsigned cost = 0;
  /// Literals that can no longer be something else.
  unsigned decided = 0;
  /// Literals, and members like `.pi`, that become a Float. If nothing else decides, Double wins.
  unsigned narrowed = 0;
  /// For each function among the arguments that is still unchecked, the type that it would be given; else null.
  TypeList functionTypes;
};

std::optional<std::vector<unsigned>> BodyChecker::matchLabels(const FuncDecl& function, const Operands& operands,
                                                              bool ignoresLabels) {
  const std::vector<VarDecl*>& parameters = function.parameters;
  if (operands.size() < requiredCount(function)) return std::nullopt;
  std::vector<unsigned> positions;
  for (unsigned i = 0; i < parameters.size(); ++i) {
    const VarDecl* parameter = parameters[i];
    const Operand* next = positions.size() < operands.size() ? &operands[positions.size()] : nullptr;
    bool matches = next && next->label == parameter->label;
    // Unlabelled arguments go to an omissible parameter only if they are not needed for those that follow.
    if (next && (ignoresLabels || (next->isTrailing && next->label.empty()))) {
      size_t stillRequired = std::count_if(parameters.begin() + i + 1, parameters.end(), std::not_fn(isOmissible));
      matches = !isOmissible(parameter) || (operands.size() - positions.size() > stillRequired &&
                                            (ignoresLabels || isFunctionLike(*parameter->type)));
    }
    if (!matches && !isOmissible(parameter)) return std::nullopt;
    if (!matches) continue;
    do positions.push_back(i);
    while (parameter->isVariadic && positions.size() < operands.size() && operands[positions.size()].label.empty() &&
           !operands[positions.size()].isTrailing);
  }
  return positions.size() == operands.size() ? std::optional(std::move(positions)) : std::nullopt;
}

std::optional<Instance> BodyChecker::instantiate(const Candidate& candidate) {
  FuncDecl& function = *candidate.function;
  Instance instance;
  instance.generics =
      solver.open(function, function.isLocal ? Declarations::genericTypes(*asGeneric(function.parent)) : TypeList());
  if (candidate.owner && !instance.generics.empty()) {
    const Type* self = function.self ? function.self->type : declarations.selfType(*ownerContext(function), function);
    if (!solver.tryUnify(declarations.substitute(self, instance.generics), candidate.owner)) return std::nullopt;
  }
  for (const VarDecl* parameter : function.parameters)
    instance.parameters.push_back(declarations.substitute(parameter->type, instance.generics));
  instance.result = declarations.substitute(function.result, instance.generics);
  return instance;
}

/// The type of one argument for that parameter; null if any type will do.
const Type* BodyChecker::typeOfOne(const FuncDecl& function, const Instance& instance, unsigned parameter) {
  if (!function.parameters[parameter]->isVariadic) return instance.parameters[parameter];
  return function.describesArguments ? nullptr : instance.parameters[parameter]->arguments[0];
}

bool BodyChecker::fitsFunctions(const Overloads& functions, const Type* type) {
  size_t count = type->arguments.size();
  if (functions.candidates.size() == 1) {
    const FuncDecl& only = *functions.candidates[0].function;
    unsigned cost = 0;
    if (only.generics.empty() && only.parameters.size() == count)
      return relate(nullptr, declarations.typeOf(only), type, cost);
  }
  const Type* sole = count == 1 ? solver.head(type->arguments[0]) : context.voidType;
  return std::ranges::any_of(functions.candidates, [&](const Candidate& candidate) {
    size_t most = candidate.function->parameters.size();
    return (requiredCount(*candidate.function) <= count && count <= most) ||
           (sole->is(TypeKind::Tuple) && sole->arguments.size() == most && most > 1);
  });
}

/// Whether an operand that waits for its type could have this one, going by its form alone.
bool BodyChecker::fitsUnchecked(const Operand& operand, const Type* type) {
  const Expr* value = operand.value;
  if (value->is<NilExpr>()) return solver.unify(type, declarations.optionalOf(solver.fresh()));
  const Type* plain = withoutOptional(type);
  if (const auto* array = value->as<ArrayExpr>()) {
    const Type* element = solver.fresh();
    return solver.unify(plain, context.arrayOf(element)) && fitsUnchecked({{.value = array->elements[0]}}, element);
  }
  const auto* closure = value->as<ClosureExpr>();
  if (operand.functions || closure) {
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
  return solver.isUnknown(plain) || hasStaticMember(plain, member->name) || hasStaticMember(type, member->name);
}

/// Relates the operands to the parameters: optionals first, then the others that have types, then those that wait.
bool BodyChecker::fitOperands(Fit& fit, const Instance& instance, const Operands& operands) {
  enum Turn : uint8_t { Optional, Plain, Unchecked };
  const FuncDecl& function = *fit.candidate->function;
  auto turnOf = [&](const Operand& each) {
    if (!each.isChecked()) return Unchecked;
    return typeOf(each.value)->isOptional() ? Optional : Plain;
  };
  for (Turn turn : {Optional, Plain, Unchecked}) {
    for (size_t i = 0; i < operands.size(); ++i) {
      const Type* type = typeOfOne(function, instance, fit.positions[i]);
      if (!type || turnOf(operands[i]) != turn) continue;
      const Expr* value = operands[i].value;
      const VarDecl& parameter = *function.parameters[fit.positions[i]];
      bool fits = turn == Unchecked   ? fitsUnchecked(operands[i], type)
                  : parameter.isInout ? solver.unify(value->type, type)
                                      : relate(value, value->type, type, fit.cost);
      if (!fits || value->is<InOutExpr>() != parameter.isInout) return false;
      fit.narrowed += turn == Unchecked && solver.head(type)->is(TypeKind::Float);
      // An optional is a tangent too, but `a.max() + 1` is a forgotten `!`.
      if (turn == Plain && solver.head(type)->isOptional() &&
          std::ranges::count(parameter.type->protocols, declarations.known.tangent))
        return false;
    }
  }
  return true;
}

/// Counts what the fit has made of a variable of the operands, which was such a literal before.
void BodyChecker::chargeForVariable(Fit& fit, const Type* variable, Literal before) {
  const Type* now = solver.head(variable);
  if (before == Literal::None)
    fit.cost += now->size > 1;
  else if (now->is(TypeKind::Variable))
    fit.cost += solver.literalOf(now) != before;
  else
    fit.cost += now != (before == Literal::Integer ? context.intType : context.doubleType);
  fit.decided += !now->is(TypeKind::Variable);
  fit.narrowed += now->is(TypeKind::Float);
}

std::optional<BodyChecker::Fit> BodyChecker::tryFit(const Candidate& candidate, const Overloads& functions,
                                                    const Operands& operands, const Type* expected) {
  const FuncDecl& function = *candidate.function;
  std::optional<std::vector<unsigned>> positions = matchLabels(function, operands, functions.ignoresLabels);
  if (!positions) return std::nullopt;
  TypeList open;
  for (const Operand& operand : operands)
    if (operand.isChecked()) solver.collectVariables(operand.value->type, open);
  std::vector<Literal> literals;
  for (const Type* variable : open) literals.push_back(solver.literalOf(variable));

  std::optional<Instance> instance = instantiate(candidate);
  Fit fit{&candidate, std::move(*positions)};
  if (!instance || !fitOperands(fit, *instance, operands)) return std::nullopt;
  for (size_t i = 0; i < open.size(); ++i) chargeForVariable(fit, open[i], literals[i]);
  for (size_t i = 0; i < operands.size(); ++i) {
    bool isFunction = !operands[i].isChecked() && (operands[i].functions || operands[i].value->is<ClosureExpr>());
    const Type* type = isFunction ? typeOfOne(function, *instance, fit.positions[i]) : nullptr;
    fit.functionTypes.push_back(type ? solver.resolve(type) : nullptr);
  }
  unsigned ignored = 0;
  fit.missesExpectation = expected && !relate(nullptr, instance->result, expected, ignored);
  return fit;
}

/// Whether `b` would take any arguments that `a` does.
bool BodyChecker::isAsSpecific(const Fit& a, const Fit& b) {
  FuncDecl& narrow = *a.candidate->function;
  Candidate wide = *b.candidate;
  if (wide.owner) wide.owner = a.candidate->owner ? declarations.selfType(*ownerContext(narrow), narrow) : nullptr;
  return solver.probe([&] {
    std::optional<Instance> instance = instantiate(wide);
    unsigned cost = 0;
    for (size_t i = 0; instance && i < a.positions.size(); ++i) {
      const VarDecl* parameter = narrow.parameters[a.positions[i]];
      const Type* from = parameter->isVariadic ? parameter->type->arguments[0] : parameter->type;
      const Type* to = typeOfOne(*wide.function, *instance, b.positions[i]);
      if (to && !relate(nullptr, from, to, cost)) return false;
    }
    return instance.has_value();
  });
}

bool BodyChecker::isBetter(const Fit& a, const Fit& b) {
  auto standing = [](const Fit& fit) {
    const Candidate& candidate = *fit.candidate;
    // A function in scope, or a member of the type around the call, hides the top-level ones if it fits at all.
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

/// All that a choice depends on; empty if that is more than a few plain types.
std::string BodyChecker::choiceKey(const Overloads& functions, const Operands& operands, const Type* expected) {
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

/// Checks a function argument to which all the fits would give the same parameters, so that its result can decide among
/// them. False if there is none.
bool BodyChecker::checkDecidingFunction(const std::vector<Fit>& fits, Operands& operands) {
  for (size_t i = 0; i < operands.size(); ++i) {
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
    if (isResultKnown) continue;
    const Type* wanted = context.function(first->arguments, solver.fresh(), first->inouts);
    Operand& operand = operands[i];
    operand.value = operand.functions ? functionValue(*operand.functions, wanted) : check(operand.value, wanted);
    operand.functions.reset();
    return true;
  }
  return false;
}

const Candidate* BodyChecker::choose(Overloads& functions, Operands& operands, const Type* expected, bool reports) {
  for (Operand& operand : operands) precheck(operand, nullptr);
  if (std::ranges::any_of(operands, [&](const Operand& operand) { return isError(operand.value); })) return nullptr;
  std::string key = choiceKey(functions, operands, expected);
  if (auto known = declarations.overloadChoices.find(key); known != declarations.overloadChoices.end())
    return &functions.candidates[known->second];

  std::vector<Fit> fits;
  for (const Candidate& candidate : functions.candidates)
    if (auto fit = solver.probe([&] { return tryFit(candidate, functions, operands, expected); }))
      fits.push_back(std::move(*fit));
  if (fits.empty()) {
    if (reports) reportNoFit(functions, operands);
    return nullptr;
  }
  if (fits.size() > 1 && checkDecidingFunction(fits, operands)) return choose(functions, operands, expected, reports);
  const Fit* best = &fits[0];
  for (const Fit& fit : fits)
    if (&fit != best && isBetter(fit, *best)) best = &fit;
  for (const Fit& fit : fits) {
    if (&fit == best || isBetter(*best, fit)) continue;
    if (reports) reportAmbiguity(functions, *best->candidate->function, *fit.candidate->function);
    return nullptr;
  }
  if (!key.empty()) declarations.overloadChoices[key] = best->candidate - functions.candidates.data();
  return best->candidate;
}

} // namespace talus::sema

#include "passes/autodiff/Callees.h"

#include "ir/Views.h"
#include "passes/autodiff/Positions.h"

namespace talus::autodiff {

TALUS_DIAGNOSTIC(ReachesCFunction, "{} reaches the C function '{}' here; give it a rule with '@derivative(of: {})'");
TALUS_DIAGNOSTIC(ExportsNoDerivative, "'{}' of module '{}' exports no derivative; mark it '@differentiable(reverse)' "
                                      "there, or give it a rule with '@derivative(of: {})'");
TALUS_DIAGNOSTIC(ExportsOtherParameters,
                 "{} reaches a parameter for which '{}' exports no derivative; add it to 'wrt:' "
                 "in module '{}', or leave it out with 'withoutDerivative(at:)'");
TALUS_DIAGNOSTIC(ExportsLowerOrder, "this needs derivatives of '{}' of order {} or more; add 'order: {}' to its "
                                    "'@differentiable' attribute in module '{}'");
TALUS_DIAGNOSTIC(ExportsOneMode,
                 "the rule for '{}' in module '{}' is not visibly linear, so it does not serve {} mode; "
                 "add a rule that returns a '{}'");
TALUS_DIAGNOSTIC(CallsUnknownFunction, "the code of this function value is not known at compile time; give it the type "
                                       "'@differentiable(reverse) (…) -> …'");
TALUS_DIAGNOSTIC(FunctionValueIsFirstOrder, "a stored '@differentiable' function value gives first derivatives only; "
                                            "pass the function as a parameter instead");
TALUS_DIAGNOSTIC(StoredClosureCaptures, "this closure is kept where its code is not known, so it must not capture {}; "
                                        "pass that as an argument instead");
TALUS_DIAGNOSTIC(InstructionHasNoDerivative, "the instruction '{}' has no derivative");

namespace {

std::string_view moduleOfFile(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path.substr(0, path.rfind('.'));
}

/// The function's own witnesses, and those of rules in the modules that the caller's source imports.
std::vector<Witness> witnessesInSight(Module& module, const Function& original, Location call) {
  if (!module.importedModules) return {};
  std::vector<std::string> names = module.imports;
  names.push_back(original.home);
  if (ModuleReader* author = module.importedModules->find(moduleOfFile(call.file()))) {
    names.emplace_back(author->name());
    for (std::string& name : author->imports()) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::vector<Witness> witnesses;
  for (const std::string& name : names)
    if (ModuleReader* reader = module.importedModules->find(name))
      for (Witness& witness : reader->witnesses(original.name)) witnesses.push_back(std::move(witness));
  return witnesses;
}

/// The function that the witness of this order differentiates, and what it selects there.
std::pair<Type, Selection> subjectOf(const Function& original, const Witness& witness) {
  Type type = original.type();
  Selection selection = selectSource(original, witness.parameters);
  for (unsigned order = 1; order < witness.order; ++order) {
    Selection next = selectInJvp(type, selection);
    type = jvpType(type, selection);
    selection = next;
  }
  return {type, selection};
}

/// Chooses the witness for a call of another module's function. The callee may itself be the JVP in a witness of order
/// k, whose derivatives are then in the witness of order k + 1 for the same parameters.
class WitnessSearch {
public:
  WitnessSearch(Module& module, const Inst& call, const Indices& active, DerivativeKind kind)
      : call(call), active(active), kind(kind), original(*Call(call).callee->def->namedFunction()),
        lower(Call(call).callee->match<op::WitnessFunction>()), order(lower ? lower->order + 1 : 1),
        all(witnessesInSight(module, original, call.location)) {
    for (const Witness& declared : module.witnesses)
      if (declared.original == original.name && declared.home != module.name) all.push_back(declared);
  }

  const Witness& find() const {
    if (all.empty())
      throw Obstacle(call.location, ExportsNoDerivative, original.sourceName, original.home, original.sourceName);
    const Witness* best = nullptr;
    const Witness* otherMode = nullptr;
    bool hasOrder = false;
    for (const Witness& witness : all) {
      if (!isOfCallee(witness)) continue;
      hasOrder = true;
      if (!covers(subjectOf(original, witness).second.parameters, active)) continue;
      if (witness.missing == kind) {
        otherMode = &witness;
        continue;
      }
      if (!best || cost(witness) < cost(*best)) best = &witness;
    }
    if (!best) explainFailure(hasOrder, otherMode);
    return *best;
  }

private:
  /// Whether the witness holds derivatives of the callee, and not those of another order or of another JVP.
  bool isOfCallee(const Witness& witness) const {
    return witness.order == order &&
           (!lower || (witness.home == lower->home && std::ranges::equal(witness.parameters, lower->wrt)));
  }

  /// The witness with the fewest parameters is the cheapest. But a JVP may be differentiated again, by parameters that
  /// are not known yet, so it prefers the set that is exported to the highest order, and then the largest such set.
  std::pair<int, int> cost(const Witness& witness) const {
    int size = static_cast<int>(witness.parameters.size());
    int highest = 1;
    for (const Witness& other : all)
      if (other.parameters == witness.parameters) highest = std::max(highest, static_cast<int>(other.order));
    return kind == DerivativeKind::Jvp && highest > 1 ? std::pair(-highest, -size) : std::pair(0, size);
  }

  [[noreturn]] void explainFailure(bool hasOrder, const Witness* otherMode) const {
    const std::string& name = original.sourceName;
    if (!hasOrder) {
      Obstacle obstacle(call.location, ExportsLowerOrder, name, order, order, original.home);
      auto below = std::ranges::find_if(
          all, [&](const Witness& each) { return lower && each.isNamedBy(*Call(call).callee->def); });
      if (below != all.end()) obstacle.lackingWitness.emplace(*below).order = order;
      throw Obstacle(obstacle);
    }
    if (otherMode) {
      bool isForward = kind == DerivativeKind::Jvp;
      Obstacle obstacle(call.location, ExportsOneMode, name, otherMode->home, isForward ? "forward" : "reverse",
                        isForward ? "differential" : "pullback");
      obstacle.isMissingMode = true;
      throw Obstacle(obstacle);
    }
    auto uncovered = std::ranges::find_if(active, [&](int position) {
      return std::ranges::none_of(all, [&](const Witness& witness) {
        return isOfCallee(witness) && contains(subjectOf(original, witness).second.parameters, position);
      });
    });
    Value* argument = Call(call).arguments[uncovered == active.end() ? active.back() : *uncovered];
    throw Obstacle(call.location, ExportsOtherParameters, describe(*argument), name, original.home);
  }

  const Inst& call;
  const Indices& active;
  DerivativeKind kind;
  const Function& original;
  /// The lookup that gave the callee, unless the callee is the original.
  std::optional<op::WitnessFunction> lower;
  unsigned order;
  std::vector<Witness> all;
};

Type derivativeType(Type function, const Selection& selection, DerivativeKind kind) {
  return kind == DerivativeKind::Vjp ? vjpType(function, selection) : jvpType(function, selection);
}

ForeignDerivative lookUpWitness(Module& module, Builder& builder, const Inst& call, const Indices& active,
                                DerivativeKind kind) {
  Function& original = *Call(call).callee->def->namedFunction();
  std::string argument = describe(*Call(call).arguments[active.front()]);
  if (original.convention != Convention::Talus)
    throw Obstacle(call.location, ReachesCFunction, argument, original.sourceName, original.sourceName);

  Witness witness = WitnessSearch(module, call, active, kind).find();
  auto [type, selection] = subjectOf(original, witness);
  selection = withStandardOmissions(type, selection, kind);
  if (kind == DerivativeKind::Trace && !witness.hasTrace) return {nullptr, selection};
  Value* function = builder.value(op::WitnessFunction{kind, witness.parameters, witness.order, witness.home, &original},
                                  derivativeType(type, selection, kind));
  if (std::ranges::none_of(module.witnesses, [&](const Witness& known) { return known.isNamedBy(*function->def); }))
    module.witnesses.push_back(witness);
  return {function, selection};
}

} // namespace

Function* localCallee(const Inst& call) {
  Function* callee = Call(call).direct();
  bool isLocal = callee && (!callee->isDeclaration() || !callee->rules.empty());
  return isLocal ? callee : nullptr;
}

ForeignDerivative lookUpDerivative(Differentiator& differentiator, Builder& builder, const Inst& call, Value* callee,
                                   const Indices& activeArguments, DerivativeKind kind) {
  if (callee->definedBy(Op::FunctionRef) || callee->definedBy(Op::WitnessFunction))
    return lookUpWitness(differentiator.module, builder, call, activeArguments, kind);
  auto extract = callee->match<op::DifferentiableFunctionExtract>();
  if (!extract) throw Obstacle(call.location, CallsUnknownFunction);
  if (extract->member != DerivativeKind::Original) throw Obstacle(call.location, FunctionValueIsFirstOrder);
  Selection selection = withStandardOmissions(callee->type, selectAll(callee->type), kind);
  if (kind == DerivativeKind::Trace) return {nullptr, selection};
  Type thin = derivativeType(callee->type, selection, kind);
  Type type = Type::function(FunctionKind::Closure, thin.parameters(), thin.results());
  return {builder.value(op::DifferentiableFunctionExtract{extract->bundle, kind}, type), selection};
}

void assumeLackingOrders(Module& module, Obstacle obstacle, FunctionRef<void()> retry) {
  // Operators nest only so deeply, which ends this too.
  while (obstacle.lackingWitness) {
    module.witnesses.push_back(*obstacle.lackingWitness);
    try {
      return retry();
    } catch (const Obstacle& next) {
      if (next.lackingWitness && next.lackingWitness->symbol() == obstacle.lackingWitness->symbol()) return;
      obstacle = next;
    }
  }
}

void askForWholeOrder(const Module& module, Obstacle& obstacle, unsigned further) {
  if (!obstacle.lackingWitness) return;
  const Function& original = *module.findFunction(obstacle.lackingWitness->original);
  unsigned order = obstacle.lackingWitness->order + further;
  for (const Witness& witness : module.witnesses)
    if (witness.original == original.name) order = std::max(order, witness.order);
  obstacle.notes.front().message = format(ExportsLowerOrder.pattern, original.sourceName, order, order, original.home);
}

void refuseFunctionValue(const Inst& inst, const Activity& activity) {
  if (auto closure = inst.match<op::Closure>()) {
    Value* capture = *std::ranges::find_if(closure->captures, [&](Value* value) { return activity.isVaried(value); });
    throw Obstacle(inst.location, StoredClosureCaptures, describe(*capture));
  }
  throw Obstacle(inst.location, CallsUnknownFunction);
}

void refuseInstruction(const Inst& inst) {
  throw Obstacle(inst.location, InstructionHasNoDerivative, spelling(inst.op));
}

} // namespace talus::autodiff

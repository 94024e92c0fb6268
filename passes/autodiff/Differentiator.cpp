#include "passes/autodiff/Differentiator.h"

#include "ir/DerivedNames.h"
#include "ir/Views.h"
#include "passes/analysis/CallGraph.h"
#include "passes/autodiff/Forward.h"
#include "passes/autodiff/KeptTapes.h"
#include "passes/autodiff/LinearOperators.h"
#include "passes/autodiff/Operators.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/reverse/Reverse.h"
#include "passes/opt/FunctionFacts.h"
#include "passes/opt/FunctionPasses.h"

namespace talus::autodiff {

TALUS_DIAGNOSTIC(OperatorsNestTooDeeply, "more than {} derivative operators are nested here");
TALUS_DIAGNOSTIC(DerivativeGrowsTooLarge,
                 "a derivative of order {} has passed the limit of {} {}, and cannot be differentiated again; "
                 "'taylor' gives high orders with little code");

namespace {

constexpr unsigned deepestNesting = 64;
/// Each order multiplies the code, so from this one on a derivative that is too large is not differentiated again.
/// Lower orders have no limit, so that a long function has its usual derivatives.
constexpr unsigned lowestLimitedOrder = 5;
constexpr size_t mostInstructionsIfLimited = 50'000;
constexpr size_t mostParametersIfLimited = 2'000;

} // namespace

Differentiator::Differentiator(Module& module, PassContext& context)
    : module(module), options(context.options), tangents(module), sourceFunctionCount(module.functions().size()),
      sourceWitnessCount(module.witnesses.size()) {
  measureNesting();
  for (Function* function : module.functions()) markTransientTapes(*function);
}

Function& Differentiator::jvp(Function& original, const Selection& selection, SeriesShape shape) {
  Type type = jvpType(original.type(), selection, shape);
  return *make({&original, Form::Jvp, selection, shape}, type, [&](SplitVjp made) {
            buildJvp(*this, *made.forward, original, selection, shape);
          }).forward;
}

SplitVjp Differentiator::vjp(Function& original, const Selection& selection, const Handover& handover) {
  return make({&original, Form::Vjp, selection, {}, handover}, vjpType(original.type(), selection, handover),
              [&](SplitVjp made) { buildVjp(*this, made, original, selection, handover); });
}

Function& Differentiator::bothSweeps(Function& original, const Selection& selection) {
  Type type = bothSweepsType(original.type(), selection);
  return *make({&original, Form::BothSweeps, selection}, type, [&](SplitVjp made) {
            buildBothSweeps(*this, *made.forward, original, selection);
          }).forward;
}

SplitVjp Differentiator::keptVjp(Function& original, const Selection& selection) {
  Key key{&original, Form::KeptVjp, selection};
  if (!derivatives.contains(key)) {
    derivatives[key] = buildKeptVjp(*this, nameOf(key), original, selection);
    history.push_back(key);
  }
  return derivatives[key];
}

Function& Differentiator::tangentsOnly(Function& original, const Selection& selection) {
  Key key{&original, Form::TangentsOnly, selection};
  if (!derivatives.contains(key)) {
    derivatives[key] = {&buildTangentsOnly(*this, nameOf(key), original, selection), nullptr};
    history.push_back(key);
  }
  return *derivatives[key].forward;
}

Selection Differentiator::selectFor(const Function& callee, const Selection& wanted,
                                    FunctionRef<void(const Selection&)> make) {
  Selection wider = variants.select(callee, wanted);
  if (wider == wanted) return wanted;
  try {
    transaction([&] {
      make(wider);
      return std::vector<Function*>();
    });
    return wider;
  } catch (const Obstacle&) {
    // It may pair a parameter with a result that no call has asked for together.
    variants.keepExact(callee);
    return wanted;
  }
}

/// The functions are declarations until they are whole, so recursion finds them and no analysis reads half a body.
SplitVjp Differentiator::make(const Key& key, Type type, FunctionRef<void(SplitVjp)> build) {
  if (auto found = derivatives.find(key); found != derivatives.end()) return found->second;
  refuseOvergrown(*key.original);
  std::string name = nameOf(key);
  SplitVjp made{&createFunction(name, type, *key.original), nullptr};
  made.forward->blocks.clear();
  ++origins[made.forward].order;
  if (key.form == Form::Vjp) {
    made.reverse = &createFunction(name + std::string(suffix::reverse), type.results().back(), *key.original);
    made.reverse->blocks.clear();
  }
  derivatives[key] = made;
  history.push_back(key);
  build(made);
  return made;
}

/// The name depends only on what is differentiated, so an exported one survives edits of the body.
std::string Differentiator::nameOf(const Key& key) const {
  constexpr std::string_view forms[] = {suffix::jvp, suffix::vjp, suffix::bothSweeps, suffix::keptVjp, ".$tangents"};
  std::string name =
      key.original->name + std::string(key.shape.traced ? suffix::trace : forms[static_cast<int>(key.form)]);
  if (key.shape.order > 1)
    name += format("{}from{}{}", key.shape.order, key.shape.given, key.shape.summed ? "sum" : "");
  if (key.original->home != module.name) name += "." + module.name;
  name += listed("p", key.selection.parameters) + listed("r", key.selection.results);
  DerivativeKind kind = key.form == Form::Vjp ? DerivativeKind::Vjp : DerivativeKind::Jvp;
  bool mayBeExported = key.form == Form::Vjp || (key.form == Form::Jvp && key.shape.order == 1);
  Indices standard =
      mayBeExported ? withStandardOmissions(key.original->type(), key.selection, kind).omissible : Indices();
  if (key.selection.omissible != standard) name += listed("o", key.selection.omissible);
  if (!key.handover.kept.empty()) name += listed("k", key.handover.kept);
  return key.handover.undone.empty() ? name : name + listed("u", key.handover.undone);
}

Function& Differentiator::createFunction(std::string name, Type type, const Function& origin) {
  Function* function = module.createFunction({.name = std::move(name),
                                              .sourceName = origin.sourceName,
                                              .home = module.name,
                                              .location = origin.location,
                                              .parameters = type.parameters(),
                                              .results = type.results(),
                                              .isLibrary = origin.isLibrary});
  auto known = origins.find(&origin);
  origins[function] = known == origins.end() ? Origin{&origin} : known->second;
  function->createEntry();
  return *function;
}

const Function& Differentiator::originOf(const Function& function) const {
  auto found = origins.find(&function);
  return found == origins.end() ? function : *found->second.function;
}

void Differentiator::tidy(Function& function, bool mayOptimize) {
  resolveClosuresIn(module, function);
  if (options.optimize && !options.trapsKinks && mayOptimize && !onlyChecks) {
    optimizeFunction(module, function, options);
  } else {
    simplifyFunction(function);
  }
}

void Differentiator::transaction(FunctionRef<std::vector<Function*>()> attempt) {
  size_t start = history.size();
  try {
    completeOperators(attempt());
  } catch (const Obstacle&) {
    // Whatever was made meanwhile may call a derivative that was never finished. Nothing older refers to it.
    for (; history.size() > start; history.pop_back()) derivatives.erase(history.back());
    throw;
  }
}

void Differentiator::discardGenerated() {
  module.removeFunctions(
      {module.functions().begin() + static_cast<ptrdiff_t>(sourceFunctionCount), module.functions().end()});
  module.witnesses.resize(sourceWitnessCount);
}

void Differentiator::completeOperators(std::vector<Function*> pending) {
  std::vector<const Function*> visited;
  try {
    while (!pending.empty()) {
      Function& function = *pending.back();
      pending.pop_back();
      if (function.isDeclaration() || !complete.insert(&function).second) continue;
      visited.push_back(&function);
      settleQueries(function);
      UnusedResults unused(function);
      walk(function, [&](const Inst& inst) {
        for (Function* needed :
             isOperator(inst) ? derivativesFor(*this, function, inst, unused) : functionsUsedBy(inst))
          pending.push_back(needed);
      });
    }
  } catch (const Obstacle&) {
    for (const Function* function : visited) complete.erase(function);
    throw;
  }
}

void Differentiator::settleQueries(Function& function) {
  bool isDraft = module.findFunction(function.name) != &function;
  if (function.isDeclaration() || (!isDraft && !settled.insert(&function).second)) return;
  std::vector<Inst*> queries;
  walk(function, [&](Inst& inst) {
    if (inst.op == Op::CanDifferentiate) queries.push_back(&inst);
  });
  for (Inst* query : queries) {
    bool answer = canDifferentiate(query->as<op::CanDifferentiate>());
    query->become(op::Constant{Literal::ofInteger(answer)});
  }
  if (!queries.empty()) simplifyFunction(function);
}

/// Tries to make the derivative. If that works, it is kept for the operator that will ask for it.
bool Differentiator::canDifferentiate(const op::CanDifferentiate& query) {
  Function* function = directFunction(query.callee);
  // A differentiable function value holds first derivatives only.
  if (!function) return query.order <= 1 && query.callee->definedBy(Op::DifferentiableFunctionExtract);
  Selection selection = selectAll(function->type());
  std::erase_if(selection.parameters, [&](int position) { return !contains(query.wrt, position); });
  try {
    transaction([&] {
      for (unsigned order = 1; order < query.order; ++order) {
        Function& next = jvp(*function, selection);
        selection = selectInJvp(function->type(), selection);
        function = &next;
      }
      bool isForward = query.mode == DerivativeKind::Jvp;
      return std::vector{isForward ? &jvp(*function, selection) : &bothSweeps(*function, selection)};
    });
  } catch (const Obstacle&) {
    return false;
  }
  return true;
}

void Differentiator::measureNesting() {
  for (const Component& component : componentsBottomUp(module.functions())) {
    std::unordered_set<const Function*> members(component.members.begin(), component.members.end());
    unsigned nesting = 0;
    for (const Function* member : component.members)
      walk(*member, [&](const Inst& inst) {
        const Function* callee = isCall(inst.op) ? Call(inst).direct() : nullptr;
        if (!callee) return;
        bool differentiates = isDerivativeCall(inst.op);
        if (differentiates && members.contains(callee)) selfNesting.insert(callee);
        nesting = std::max(nesting, nestings[callee] + differentiates);
      });
    for (const Function* member : component.members) nestings[member] = nesting;
  }
}

void Differentiator::refuseOvergrown(const Function& original) const {
  if (auto found = nestings.find(&originOf(original)); found != nestings.end() && found->second >= deepestNesting)
    throw Obstacle({}, OperatorsNestTooDeeply, deepestNesting);
  auto made = origins.find(&original);
  if (made == origins.end() || made->second.order < lowestLimitedOrder) return;
  unsigned order = made->second.order;
  if (original.parameters.size() > mostParametersIfLimited)
    throw Obstacle({}, DerivativeGrowsTooLarge, order, mostParametersIfLimited, "parameters");
  if (!original.isDeclaration() && sizeOf(original.entry()) > mostInstructionsIfLimited)
    throw Obstacle({}, DerivativeGrowsTooLarge, order, mostInstructionsIfLimited, "instructions");
}

} // namespace talus::autodiff

#include "passes/autodiff/Witnesses.h"

#include "passes/autodiff/Callees.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Tracing.h"

namespace talus::autodiff {

TALUS_DIAGNOSTIC(AttributeCannotHold, "{} cannot be differentiated to order {}, as it is declared to be");

namespace {

/// A set of parameters whose derivatives a function promises.
struct Promise {
  Indices parameters;
  unsigned order;
  Location location;
  bool isExported;
  /// An attribute on a public function promises both modes; a rule only those that it can serve.
  bool needsBothModes;
};

std::vector<Promise> promisesOf(const Function& function, const Module& module) {
  bool isPublic = function.linkage == Linkage::Public;
  bool isOwn = function.home == module.name || function.home.empty();
  std::vector<Promise> promises;
  unsigned order = 1;
  for (const DifferentiableAttribute& attribute : function.differentiable) {
    order = std::max(order, attribute.order);
    if (!isOwn || (function.isDeclaration() && function.rules.empty())) continue;
    auto same = std::ranges::find(promises, attribute.parameters, &Promise::parameters);
    if (same != promises.end()) {
      same->order = std::max(same->order, attribute.order);
    } else {
      promises.push_back({attribute.parameters, attribute.order,
                          attribute.location ? attribute.location : function.location, isPublic, isPublic});
    }
  }
  for (const Rule& rule : function.rules) {
    bool isPromised =
        std::ranges::any_of(promises, [&](const Promise& other) { return covers(other.parameters, rule.parameters); });
    if (isPublic && rule.linkage == Linkage::Public && rule.thunk->home == module.name && !isPromised)
      promises.push_back({rule.parameters, order, rule.thunk->location, true, false});
  }
  return promises;
}

/// Runs `make` as a transaction. Gives null if a rule does not serve the mode and the promise allows that.
Function* makeMode(Differentiator& differentiator, const Promise& promise, FunctionRef<Function*()> make) {
  Function* derivative = nullptr;
  try {
    differentiator.transaction([&] { return std::vector{derivative = make()}; });
  } catch (const Obstacle& obstacle) {
    if (promise.needsBothModes || !obstacle.isMissingMode) throw;
    return nullptr;
  }
  return derivative;
}

/// Makes both modes at each order, where order k differentiates the JVP of order k - 1, and defines their witnesses.
void keepPromise(Differentiator& differentiator, Function& original, const Promise& promise, Diagnostics& diagnostics) {
  Function* subject = &original;
  Selection selection = selectSource(original, promise.parameters);
  for (unsigned order = 1; subject && order <= promise.order; ++order) {
    Function* jvp = nullptr;
    Function* vjp = nullptr;
    Selection ofVjp = withStandardOmissions(subject->type(), selection, DerivativeKind::Vjp);
    Selection ofJvp = withStandardOmissions(subject->type(), selection, DerivativeKind::Jvp);
    try {
      vjp = makeMode(differentiator, promise, [&] { return differentiator.vjp(*subject, ofVjp).forward; });
      jvp = makeMode(differentiator, promise, [&] { return &differentiator.jvp(*subject, ofJvp); });
    } catch (Obstacle& obstacle) {
      askForWholeOrder(differentiator.module, obstacle, promise.order - order);
      diagnostics.error(promise.location, AttributeCannotHold, describe(original), order);
      return obstacle.explain(diagnostics, promise.location);
    }
    if (promise.isExported && (jvp || vjp)) {
      Function* trace = differentiator.onlyChecks ? nullptr : &traceForWitness(differentiator, *subject, ofJvp);
      for (Function* derivative : {jvp, vjp, trace})
        if (derivative) derivative->linkage = Linkage::Public;
      differentiator.module.witnesses.push_back({.original = original.name,
                                                 .home = differentiator.module.name,
                                                 .parameters = promise.parameters,
                                                 .results = selectAll(original.type()).results,
                                                 .order = order,
                                                 .isSerialized = !differentiator.options.resilient,
                                                 .isDefinition = true,
                                                 .jvp = jvp ? jvp->name : "",
                                                 .vjp = vjp ? vjp->name : "",
                                                 .missing = !jvp   ? DerivativeKind::Jvp
                                                            : !vjp ? DerivativeKind::Vjp
                                                                   : DerivativeKind::Original,
                                                 .hasTrace = trace != nullptr,
                                                 .trace = trace ? trace->name : ""});
    }
    selection = selectInJvp(subject->type(), selection);
    subject = jvp;
  }
}

} // namespace

void defineWitnesses(Differentiator& differentiator, Diagnostics& diagnostics) {
  Module& module = differentiator.module;
  // Nothing can import a program, and its own operators have their derivatives by now.
  differentiator.onlyChecks = module.isProgram;
  std::unordered_set<std::string> defined;
  for (const Witness& witness : module.witnesses)
    if (witness.home == module.name) defined.insert(witness.original);
  for (Function* function : std::vector(module.functions()))
    if (!defined.contains(function->name))
      for (const Promise& promise : promisesOf(*function, module))
        keepPromise(differentiator, *function, promise, diagnostics);
}

} // namespace talus::autodiff

// The pass `check-dependence` warns of two ways to lose a derivative by mistake:
//
//   gradient(at: x) { _ in x * x }             no result depends on a chosen parameter
//   gradient(at: x) { Double("\($0)")! }       a number goes through text, which has no derivative
//
// It changes no TIL, and runs before optimization, which could fold a real dependence away.
#include "ir/RuntimeFunctions.h"
#include "ir/Views.h"
#include "passes/Passes.h"
#include "passes/autodiff/Activity.h"
#include "passes/autodiff/Positions.h"
#include "passes/autodiff/Variants.h"

#include <algorithm>
#include <set>

namespace talus {

TALUS_DIAGNOSTIC(ResultDoesNotDepend, "the result does not depend on the value that it is differentiated by, so the "
                                      "derivative is zero; use the function's parameter, not a captured copy");
TALUS_DIAGNOSTIC(DerivativeLostInText,
                 "this number is parsed from the text of one that is being differentiated, and text has no derivative; "
                 "use the number itself, or print 'withoutDerivative(at:)' of it");
TALUS_DIAGNOSTIC(
    DerivativeLostInForeignText,
    "'{}' of module '{}' gets the text of a number that is being differentiated, and text has no derivative, "
    "so what it parses is a constant; pass the number itself, or print 'withoutDerivative(at:)' of it");

namespace autodiff {
namespace {

bool isOnlyText(Type type) { return !type.holdsFloats() && holdsText(type); }

/// Whether it is another module's function from text to numbers. Its body is not in sight, so it is taken to parse.
bool isForeignParser(const Function* function) {
  return function->isDeclaration() && function->convention == Convention::Talus &&
         std::ranges::any_of(function->parameters, [](const auto& each) { return isOnlyText(each.type); }) &&
         std::ranges::any_of(function->results, &Type::holdsFloats);
}

/// Whether text that varies goes into the call, and a number that is used comes out.
bool turnsTextIntoNumbers(const Inst& call, const Activity& activity) {
  auto isActiveText = [&](const Value* value) { return activity.isActive(value) && isOnlyText(value->type); };
  auto isActiveNumber = [&](const Value* value) { return activity.isActive(value) && value->type.holdsFloats(); };
  return std::ranges::any_of(Call(call).arguments, isActiveText) && std::ranges::any_of(call.results, isActiveNumber);
}

/// Follows derivatives as if text could carry them, and warns where they are parsed back into a number that is used.
class TextWatcher {
public:
  TextWatcher(const Module& module, Diagnostics& diagnostics)
      : parser(module.findFunction(symbolOf(RuntimeFunction::ParseDouble))),
        mayParse(parser || std::ranges::any_of(module.functions(), isForeignParser)), diagnostics(diagnostics) {}

  /// Gives whether it warned. `blame` is the user's line that leads to the function.
  bool watch(const Function& function, const Indices& parameters, const Indices& results, Location blame) {
    if (!mayParse || isOpaque(function)) return false;
    auto [known, isNew] = verdicts.try_emplace({&function, parameters, results, blame.identity()}, false);
    if (!isNew) return known->second;
    Activity activity(function, parameters, results, dependences);
    walk(function, [&](const Inst& inst) {
      const Function* callee = inst.op == Op::Apply || inst.is<op::AnyMap>() ? Call(inst).direct() : nullptr;
      if (!callee || !activity.isActive(inst)) return;
      Location at = inst.location ? inst.location : blame;
      if (callee == parser || (isForeignParser(callee) && turnsTextIntoNumbers(inst, activity))) {
        known->second = true;
        return warn(*callee, at);
      }
      Selection inner = variants.select(*callee, {activity.activeArguments(inst), activity.activeAmong(inst.results)});
      known->second |= watch(*callee, inner.parameters, inner.results, at);
    });
    return known->second;
  }

  /// The derivative is that of the results that hold numbers, by the parameters that do.
  bool watch(const Function& function, Indices parameters, Location blame) {
    std::erase_if(parameters, [&](int position) { return !function.parameters[position].type.holdsFloats(); });
    return watch(function, parameters, selectAll(function.type()).results, blame);
  }

private:
  void warn(const Function& callee, Location at) {
    if (!blamed.insert(at.identity()).second) return;
    if (&callee == parser) return diagnostics.warning(at, DerivativeLostInText);
    diagnostics.warning(at, DerivativeLostInForeignText, callee.sourceName, callee.home);
  }

  const Function* parser;
  bool mayParse;
  Diagnostics& diagnostics;
  Dependences dependences{Carriers::NumbersAndText};
  std::map<std::tuple<const Function*, Indices, Indices, const void*>, bool> verdicts;
  Variants variants;
  std::set<const void*> blamed;
};

bool dependsOnAny(Dependences& dependences, const Function& function, op::Wrt parameters) {
  for (size_t result = 0; result < function.results.size(); ++result)
    for (int parameter : parameters)
      if (dependences.depends(function, result, parameter)) return true;
  return false;
}

} // namespace
} // namespace autodiff

bool checkDependence(Module& module, PassContext& context) {
  autodiff::Dependences dependences;
  autodiff::TextWatcher text(module, context.diagnostics);
  for (const Function* function : module.functions()) {
    for (const DifferentiableAttribute& attribute : function->differentiable)
      text.watch(*function, autodiff::selectSource(*function, attribute.parameters).parameters, function->location);
    walk(*function, [&](const Inst& inst) {
      const Function* callee = isDerivativeCall(inst.op) ? Call(inst).direct() : nullptr;
      if (!callee) return;
      op::Wrt wrt = Call(inst).wrt;
      if (text.watch(*callee, {wrt.begin(), wrt.end()}, inst.location) || !inst.location) return;
      if (!autodiff::dependsOnAny(dependences, *callee, wrt))
        context.diagnostics.warning(inst.location, ResultDoesNotDepend);
    });
  }
  return false;
}

} // namespace talus

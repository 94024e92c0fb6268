#include "ir/verify/Verifier.h"

#include "ir/text/InstPrinter.h"
#include "ir/verify/BodyChecker.h"
#include "ir/verify/Headers.h"
#include "support/FunctionRef.h"

#include <algorithm>
#include <climits>

namespace talus {
namespace {

using namespace verify;

TALUS_DIAGNOSTIC(TilInvalidDeclaration, "invalid {} '{}': {}");
TALUS_DIAGNOSTIC(TilInvalidInstruction, "invalid '{}' in '{}': {}");
TALUS_DIAGNOSTIC(TilInvalidInstructionText, "the instruction is: {}");

class ModuleVerifier {
public:
  ModuleVerifier(const Module& module, Diagnostics& diagnostics, const TextPositions* positions)
      : module(module), declarations{module, [this](std::string_view name) { return globals[name]; }},
        diagnostics(diagnostics), positions(positions) {}

  bool verify() {
    checkNominals();
    if (!isValid) return false;
    for (const Global& global : module.globals) declaration(&global, "global", global.name, [&] { check(global); });
    for (const Function* function : module.functions())
      declaration(
          function, "function", function->name, [&] { checkHeader(*function, module, types); }, function->location);
    for (const Witness& witness : module.witnesses)
      declaration(&witness, "witness of", witness.original, [&] { check(witness); });
    for (const Conformance& conformance : module.conformances)
      declaration(&conformance, "conformance of", conformance.type,
                  [&] { requireListed(conformance.function, module); });
    if (!isValid) return false;
    for (const Function* function : module.functions())
      if (!function->isDeclaration()) checkBody(*function);
    return isValid;
  }

private:
  Location placeOf(const void* entity, Location inSource) const {
    if (!positions) return inSource;
    auto found = positions->find(entity);
    return found != positions->end() ? found->second : positions->at(&module);
  }

  void declaration(const void* entity, std::string_view kind, std::string_view name, FunctionRef<void()> check,
                   Location inSource = {}) {
    try {
      check();
    } catch (const Fault& fault) {
      isValid = false;
      diagnostics.error(placeOf(entity, inSource), TilInvalidDeclaration, kind, name, fault.cause);
    }
  }

  void checkNominals() {
    for (const std::string& name : module.nominals) {
      const NominalDecl* decl = findNominal(name);
      declaration(decl, "type", name, [&] {
        require(decl != nullptr, "it has no definition");
        types.check(*decl);
      });
    }
  }

  void check(const Global& global) {
    types.check(global.type, 0);
    require(globals.emplace(global.name, &global).second, "it is declared twice");
  }

  void check(const Witness& witness) {
    const Function* original = module.findFunction(witness.original);
    requireIndices(witness.parameters, original ? sourceParameterBound(*original) : INT_MAX, "parameter");
    requireIndices(witness.results, INT_MAX, "result");
    require(witness.order >= 1, "an order is at least 1");
    auto [first, last] = declarations.witnesses.equal_range(witness.original);
    require(std::none_of(first, last, [&](const auto& other) { return other.second->symbol() == witness.symbol(); }),
            "it is declared twice");
    declarations.witnesses.emplace(witness.original, &witness);
    checkDerivative(witness, DerivativeKind::Jvp, witness.jvp, "JVP");
    checkDerivative(witness, DerivativeKind::Vjp, witness.vjp, "VJP");
    checkDerivative(witness, DerivativeKind::Trace, witness.trace, "trace");
  }

  void checkDerivative(const Witness& witness, DerivativeKind kind, const std::string& symbol, std::string_view word) {
    bool isNeeded =
        witness.isDefinition && (kind == DerivativeKind::Trace ? witness.hasTrace : witness.missing != kind);
    require(symbol.empty() != isNeeded, isNeeded ? "its {} is not named" : "it must not name a {}", word);
    // A module file names the derivatives of a function, but holds neither their headers nor its body.
    const Function* original = module.findFunction(witness.original);
    if (isNeeded && witness.home == module.name && original && !original->isDeclaration() && !original->travels)
      require(module.findFunction(symbol) != nullptr, "its {} '{}' is not in the module", word, symbol);
  }

  void checkBody(const Function& function) {
    BodyChecker checker(function, declarations, types);
    try {
      checker.check();
    } catch (const Fault& fault) {
      isValid = false;
      const Inst* inst = checker.culprit();
      if (!inst)
        return diagnostics.error(placeOf(&function, function.location), TilInvalidDeclaration, "function",
                                 function.name, fault.cause);
      diagnostics.error(placeOf(inst, inst->location ? inst->location : function.location), TilInvalidInstruction,
                        spelling(inst->op), function.name, fault.cause);
      if (!positions) diagnostics.note({}, TilInvalidInstructionText, text::InstPrinter(function).line(*inst));
    }
  }

  const Module& module;
  std::unordered_map<std::string_view, const Global*> globals;
  Declarations declarations;
  TypeChecker types;
  Diagnostics& diagnostics;
  const TextPositions* positions;
  bool isValid = true;
};

} // namespace

bool verifyModule(const Module& module, Diagnostics& diagnostics, const TextPositions* positions) {
  return ModuleVerifier(module, diagnostics, positions).verify();
}

} // namespace talus

#include "driver/LoadChecks.h"

#include "backend/codegen/Unit.h"
#include "support/Format.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <algorithm>

namespace talus::driver {
namespace {

/// The loader prints this after "undefined symbol: ", so it says what is wrong.
std::string symbolOf(const Fact& fact) {
  std::string subject = fact.symbol.empty() ? "the interface" : format("'{}'", fact.symbol);
  std::string symbol =
      format("{} of the Talus module {}, as its client was compiled against it ({})", subject, fact.module, fact.hash);
  // A linker takes what follows an `@` for a version, and its scripts cannot hold a quote.
  std::ranges::replace_if(symbol, [](char letter) { return letter == '@' || letter == '"'; }, '_');
  return symbol;
}

} // namespace

void emitFactSymbols(const Stamp& stamp, codegen::Unit& unit) {
  llvm::Type* byte = llvm::Type::getInt8Ty(unit.context);
  auto variableFor = [&](const Fact& fact) {
    return llvm::cast<llvm::GlobalVariable>(unit.output.getOrInsertGlobal(symbolOf(fact), byte));
  };
  for (const Fact& fact : stamp.provided) {
    variableFor(fact)->setInitializer(llvm::Constant::getNullValue(byte));
    variableFor(fact)->setConstant(true);
  }
  if (stamp.used.empty()) return;
  std::vector<llvm::Constant*> used;
  for (const Fact& fact : stamp.used) used.push_back(variableFor(fact));
  auto* type = llvm::ArrayType::get(unit.pointerType, used.size());
  llvm::appendToUsed(unit.output, new llvm::GlobalVariable(unit.output, type, true, llvm::GlobalValue::InternalLinkage,
                                                           llvm::ConstantArray::get(type, used), "facts.used"));
}

std::string standInScript(const std::set<Fact>& facts) {
  std::string script;
  for (const Fact& fact : facts) script += format("PROVIDE_HIDDEN(\"{}\" = 0);\n", symbolOf(fact));
  return script;
}

std::string versionScript(const std::vector<Stamp::CExport>& exports, bool hidesOthers) {
  std::string script;
  for (const Stamp::CExport& exported : exports) {
    // The loader says "version `Spring_energy_with_types_1f3a…' not found".
    std::string version = format("{}_with_types_{}", exported.symbol, exported.typesHash);
    std::ranges::replace_if(version, [](unsigned char letter) { return letter >= 0x80; }, '_');
    std::string_view others = hidesOthers && script.empty() ? " local: *;" : "";
    script += format("{} { global: \"{}\";{} };\n", version, exported.symbol, others);
  }
  // See runtime/ParallelPool.cpp. A library that uses no threads lacks the symbol, which only a pattern allows.
  return script + "talus_runtime { global: talus_has_lost_threads*; };\n";
}

} // namespace talus::driver

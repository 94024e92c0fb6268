// A module's functions, its witness tables, and the ways into it: its start and `main`.
#include "backend/codegen/DebugInfo.h"
#include "backend/codegen/FunctionEmitter.h"
#include "runtime/CallChain.h"

#include <llvm/IR/Module.h>

namespace talus::codegen {
namespace {

llvm::GlobalVariable* createVariable(Unit& unit, llvm::Constant* initial, const char* name) {
  return new llvm::GlobalVariable(unit.output, initial->getType(), false, llvm::Function::InternalLinkage, initial,
                                  name);
}

llvm::Function* emitStart(Unit& unit) {
  llvm::Function* start = unit.startOf(unit.source.name);
  CodeBuilder code(unit, *start);
  llvm::Value* hasStarted = createVariable(unit, code.getInt8(0), "$started");
  code.when(code.CreateNot(code.load(Type::boolean(), hasStarted)[0]), [&] {
    code.store(Type::boolean(), code.getTrue(), hasStarted);
    if (unit.options.debugInfo)
      code.CreateCall(unit.output.getOrInsertFunction(runtime::traceStopsSymbol, code.getVoidTy()));
    for (const std::string& import : unit.source.imports)
      code.CreateCall(unit.startOf(import), {code.thread, code.site()});
    const Function* initializer = unit.source.findFunction(unit.source.initializerName());
    if (!initializer || initializer->isDeclaration()) return;
    unit.codeOf(*initializer)->addFnAttr(llvm::Attribute::NoInline);
    code.call({{initializer->type()}, initializer}, {});
  });
  code.CreateRetVoid();
  return start;
}

void emitMain(Unit& unit, llvm::Function* start) {
  llvm::Type* status = llvm::Type::getInt32Ty(unit.context);
  llvm::Function* main =
      unit.createFunction(llvm::FunctionType::get(status, {status, unit.pointerType}, false), "main", true);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(unit.context, "entry", main));
  builder.CreateRet(builder.CreateCall(unit.routine(Routine::Main), {main->getArg(0), main->getArg(1), start}));
}

void emitWitnessTable(Unit& unit, const Witness& witness) {
  std::vector<llvm::Constant*> entries;
  for (const std::string* symbol : {&witness.jvp, &witness.vjp, &witness.trace}) {
    const Function* derivative = unit.source.findFunction(*symbol);
    // One that the link does not need has lost its body.
    bool exists = derivative && !derivative->isDeclaration();
    entries.push_back(exists ? unit.codeOf(*derivative) : llvm::Constant::getNullValue(unit.pointerType));
  }
  llvm::GlobalVariable* table = unit.tableOf(witness);
  table->setInitializer(llvm::ConstantArray::get(llvm::ArrayType::get(unit.pointerType, entries.size()), entries));
  if (witness.linkage == Linkage::Private) table->setLinkage(llvm::Function::InternalLinkage);
}

/// The chain that a stop prints would lack the caller of a tail call, and the line of two calls that were merged.
void keepCallsApart(llvm::Module& output) {
  for (llvm::Function& function : output) {
    if (function.isIntrinsic()) continue;
    function.addFnAttr("disable-tail-calls", "true");
    function.addFnAttr(llvm::Attribute::NoMerge);
  }
}

} // namespace

void emitFunctions(Unit& unit, std::span<const Function* const> functions) {
  std::optional<DebugInfo> debugInfo;
  if (unit.options.debugInfo) debugInfo.emplace(unit);
  for (const Function* function : functions)
    if (!function->isDeclaration() && function->genericCount == 0)
      FunctionEmitter(unit, *function, debugInfo ? &*debugInfo : nullptr).emit();
  if (debugInfo) debugInfo->finish();
  if (debugInfo) keepCallsApart(unit.output);
  if (unit.options.defineHelpers) unit.options.defineHelpers(unit);
}

void emitHub(Unit& unit, std::span<const std::pair<std::string, std::string>> siteTables) {
  const Module& source = unit.source;
  if (!unit.options.isExtension) {
    llvm::Function* start = emitStart(unit);
    if (source.isProgram || unit.options.alwaysDefineMain) emitMain(unit, start);
    for (const Global& global : source.globals)
      if (global.isDefinition) unit.storageOf(global.name, global.type);
  }
  for (const Witness& witness : source.witnesses)
    if (witness.isDefinition && witness.home == source.name) emitWitnessTable(unit, witness);
  for (const auto& [symbol, bytes] : siteTables) {
    llvm::Constant* content = llvm::ConstantDataArray::getString(unit.context, bytes, /*AddNull=*/false);
    auto* table = new llvm::GlobalVariable(unit.output, content->getType(), true, llvm::Function::ExternalLinkage,
                                           content, symbol);
    table->setVisibility(llvm::GlobalValue::HiddenVisibility);
  }
  if (unit.options.emitData) unit.options.emitData(unit);
}

} // namespace talus::codegen

// A module's functions, its witness tables, and the ways into it: its start and `main`.
#include "backend/codegen/DebugInfo.h"
#include "backend/codegen/FunctionEmitter.h"
#include "runtime/CallChain.h"

#include <llvm/IR/Module.h>

namespace talus::codegen {
namespace {

llvm::FunctionType* startSignature(Unit& unit) { return unit.signatureOf(Type::function(FunctionKind::Thin, {}, {})); }

llvm::GlobalVariable* createVariable(Unit& unit, llvm::Constant* initial, const char* name) {
  return new llvm::GlobalVariable(unit.output, initial->getType(), false, llvm::Function::InternalLinkage, initial,
                                  name);
}

llvm::Function* emitStart(Unit& unit) {
  llvm::Function* start = unit.createFunction(startSignature(unit), startSymbol(unit.source.name), true);
  CodeBuilder code(unit, *start);
  llvm::Value* hasStarted = createVariable(unit, code.getInt8(0), "$started");
  code.when(code.CreateNot(code.load(Type::boolean(), hasStarted)[0]), [&] {
    code.store(Type::boolean(), code.getTrue(), hasStarted);
    if (unit.options.debugInfo)
      code.CreateCall(unit.output.getOrInsertFunction(runtime::traceStopsSymbol, code.getVoidTy()));
    for (const std::string& import : unit.source.imports)
      code.CreateCall(unit.output.getOrInsertFunction(startSymbol(import), startSignature(unit)),
                      {code.thread, code.site()});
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
    entries.push_back(derivative ? unit.codeOf(*derivative) : llvm::Constant::getNullValue(unit.pointerType));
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

void emitModule(const Module& source, llvm::Module& output, const CodegenOptions& options, const Target& target) {
  Unit unit(source, output, options, target);
  std::optional<DebugInfo> debugInfo;
  if (options.debugInfo) debugInfo.emplace(unit);
  llvm::Function* start = emitStart(unit);
  if (source.isProgram || options.alwaysDefineMain) emitMain(unit, start);
  for (const Global& global : source.globals)
    if (global.isDefinition) unit.storageOf(global.name, global.type);
  for (const Witness& witness : source.witnesses)
    if (witness.isDefinition && witness.home == source.name) emitWitnessTable(unit, witness);

  for (const Function* function : source.functions())
    if (!function->isDeclaration() && function->genericCount == 0)
      FunctionEmitter(unit, *function, debugInfo ? &*debugInfo : nullptr).emit();
  if (debugInfo) debugInfo->finish();
  if (debugInfo) keepCallsApart(output);
  if (options.emitExtraCode) options.emitExtraCode(unit);
}

} // namespace talus::codegen

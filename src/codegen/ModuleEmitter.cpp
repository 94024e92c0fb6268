// A module's functions, its witness tables, and the ways into it: its start, `main`, and entries for host programs.
#include "codegen/DebugInfo.h"
#include "codegen/FunctionEmitter.h"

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
  for (const std::string* symbol : {&witness.jvp, &witness.vjp}) {
    const Function* derivative = unit.source.findFunction(*symbol);
    entries.push_back(derivative ? unit.codeOf(*derivative) : llvm::Constant::getNullValue(unit.pointerType));
  }
  llvm::GlobalVariable* table = unit.tableOf(witness);
  table->setInitializer(llvm::ConstantArray::get(llvm::ArrayType::get(unit.pointerType, entries.size()), entries));
  if (witness.linkage == Linkage::Private) table->setLinkage(llvm::Function::InternalLinkage);
}

/// A function that is defined with a foreign convention can be called from C. It takes its arguments, then the address
/// of each result, and gives null or the message of a stop. With `Convention::Runtime` an argument comes by address;
/// with `Convention::C` a scalar comes by value, and an array as its address and count.
class HostEntry {
public:
  HostEntry(Unit& unit, const Function& function) : unit(unit), function(function) {
    std::vector<llvm::Type*> types;
    for (const Parameter& parameter : function.parameters)
      for (const Slot& slot : llvm::ArrayRef(unit.layouts.of(parameter.type).slots).take_front(countOf(parameter.type)))
        types.push_back(isByAddress() ? unit.pointerType : slot.type);
    types.insert(types.end(), function.results.size(), unit.pointerType);
    frameType = llvm::StructType::get(unit.context, types);
  }

  void emit(llvm::Value* hostedModule) {
    auto* signature = llvm::FunctionType::get(unit.pointerType, frameType->elements(), false);
    llvm::Function* entry = unit.createFunction(signature, function.name, true);
    llvm::IRBuilder<> builder(llvm::BasicBlock::Create(unit.context, "entry", entry));
    llvm::Value* frame = builder.CreateAlloca(frameType);
    for (llvm::Argument& argument : entry->args())
      builder.CreateStore(&argument, builder.CreateStructGEP(frameType, frame, argument.getArgNo()));
    llvm::Function* call = unit.helper("$hosted." + function.name, unit.voidType, {unit.pointerType}, true,
                                       [&](CodeBuilder& code, PartsRef arguments) { emitCall(code, arguments[0]); });
    builder.CreateRet(builder.CreateCall(unit.routine(Routine::HostCall), {hostedModule, call, frame}));
  }

private:
  bool isByAddress() const { return function.convention == Convention::Runtime; }
  size_t countOf(Type type) const { return !isByAddress() && (type.isArray() || type.is(TypeKind::String)) ? 2 : 1; }

  void emitCall(CodeBuilder& code, llvm::Value* frame) {
    unsigned field = 0;
    auto next = [&] {
      llvm::Value* address = code.CreateStructGEP(frameType, frame, field);
      return code.CreateLoad(frameType->getElementType(field++), address);
    };
    code.setSite(function.location);
    std::vector<TypedParts> arguments;
    for (const Parameter& parameter : function.parameters) {
      Parts parts = {next()};
      if (isByAddress()) parts = code.load(parameter.type, parts[0]);
      if (countOf(parameter.type) == 2) parts.append({next(), code.word(0)});
      arguments.push_back({parameter.type, parts});
    }
    for (const TypedParts& result : code.split(code.call({{function.type()}, &function}, arguments), function.results))
      code.store(result.type, result.parts, next());
  }

  Unit& unit;
  const Function& function;
  llvm::StructType* frameType;
};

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

  llvm::Value* hostedModule = nullptr;
  for (const Function* function : source.functions()) {
    if (function->isDeclaration() || function->genericCount != 0) continue;
    FunctionEmitter(unit, *function, debugInfo ? &*debugInfo : nullptr).emit();
    if (function->convention == Convention::Talus) continue;
    llvm::Constant* noOutcome = llvm::Constant::getNullValue(unit.pointerType);
    if (!hostedModule)
      hostedModule = createVariable(unit, llvm::ConstantStruct::getAnon({start, noOutcome}), "$hosted");
    HostEntry(unit, *function).emit(hostedModule);
  }
  if (debugInfo) debugInfo->finish();
}

} // namespace talus::codegen

#include "backend/codegen/Unit.h"

#include "backend/codegen/Analyses.h"
#include "backend/codegen/CodeBuilder.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/ModRef.h>

namespace talus::codegen {
namespace {

using llvm::Attribute;
using llvm::MemoryEffects;

void markCold(llvm::Function& function) { function.addFnAttr(Attribute::Cold); }

void markStop(llvm::Function& function) {
  markCold(function);
  function.setDoesNotReturn();
}

/// The allocator's lists are out of generated code's reach, though they lie in the thread's state.
void markAllocator(llvm::Function& function, MemoryEffects effects, unsigned threadParameter) {
  function.setMemoryEffects(effects);
  function.addFnAttr(Attribute::WillReturn);
  for (unsigned i = threadParameter; i < function.arg_size(); ++i) {
    function.addParamAttr(i, Attribute::ReadNone);
    function.addParamAttr(i, Attribute::NoCapture);
  }
  if (function.getReturnType()->isPointerTy()) function.setReturnDoesNotAlias();
}

/// Lets LLVM remove an array that nothing reads.
void markAllocationKind(llvm::Function& function, llvm::AllocFnKind kind) {
  function.addFnAttr(Attribute::get(function.getContext(), Attribute::AllocKind, static_cast<uint64_t>(kind)));
  function.addFnAttr("alloc-family", "talus");
}

void markAllocate(llvm::Function& function) {
  markAllocator(function, MemoryEffects::inaccessibleMemOnly(), 2);
  markAllocationKind(function, llvm::AllocFnKind::Alloc | llvm::AllocFnKind::Uninitialized);
  function.addFnAttr(Attribute::getWithAllocSizeArgs(function.getContext(), 0, 1));
}

void markReallocate(llvm::Function& function) {
  markAllocator(function, MemoryEffects::inaccessibleOrArgMemOnly(), 4);
  function.addParamAttr(0, Attribute::NoCapture);
}

void markFree(llvm::Function& function) {
  markAllocator(function, MemoryEffects::inaccessibleOrArgMemOnly(), 1);
  markAllocationKind(function, llvm::AllocFnKind::Free);
  function.addParamAttr(0, Attribute::AllocatedPointer);
  function.addParamAttr(0, Attribute::NoCapture);
}

void markArenaGrowth(llvm::Function& function) { function.setMemoryEffects(MemoryEffects::inaccessibleOrArgMemOnly()); }

} // namespace

Unit::Unit(const Module& source, llvm::Module& output, const CodegenOptions& options, const Target& target)
    : source(source), output(output), context(output.getContext()), options(options), target(target), layouts(context),
      recursiveFunctions(findRecursiveFunctions(source)), unoptimizedFunctions(findUnoptimizedFunctions(source)),
      pointerType(llvm::PointerType::getUnqual(context)), wordType(llvm::Type::getInt64Ty(context)),
      voidType(llvm::Type::getVoidTy(context)) {
  for (const Global& global : source.globals) globals[global.name] = &global;
}

llvm::FunctionType* Unit::signatureOf(Type function) {
  std::vector<llvm::Type*> parameters;
  for (const Parameter& parameter : function.parameters())
    for (const Slot& slot : layouts.of(parameter.type).slots) parameters.push_back(slot.type);
  parameters.insert(parameters.end(), function.functionKind() == FunctionKind::Thin ? 2 : 3, pointerType);
  std::vector<llvm::Type*> results;
  for (Type result : function.results())
    for (const Slot& slot : layouts.of(result).slots) results.push_back(slot.type);
  llvm::Type* result = results.size() > 1 ? llvm::StructType::get(context, results)
                       : results.empty()  ? voidType
                                          : results.front();
  return llvm::FunctionType::get(result, parameters, false);
}

llvm::Function* Unit::createFunction(llvm::FunctionType* type, const std::string& name, bool isPublic) {
  auto linkage = isPublic ? llvm::Function::ExternalLinkage : llvm::Function::InternalLinkage;
  llvm::Function* function = llvm::Function::Create(type, linkage, name, output);
  // A stop unwinds through it by its table, but runs none of its code.
  function->setDoesNotThrow();
  function->setUWTableKind(llvm::UWTableKind::Sync);
  function->addFnAttr("target-cpu", target.cpu);
  function->addFnAttr("target-features", target.features);
  return function;
}

llvm::Function* Unit::codeOf(const Function& function) {
  llvm::Function*& code = functions[&function];
  if (code) return code;
  bool isPublic = function.isDeclaration() || function.linkage == Linkage::Public;
  code = createFunction(signatureOf(function.type()), function.name, isPublic);
  if (function.neverInline) code->addFnAttr(Attribute::NoInline);
  if (unoptimizedFunctions.contains(&function)) code->addFnAttr(Attribute::OptimizeNone);
  // Endless recursion must run out of stack, and not become an endless loop.
  if (recursiveFunctions.contains(&function)) code->addFnAttr("disable-tail-calls", "true");
  describeParameters(*code, function);
  return code;
}

void Unit::describeParameters(llvm::Function& code, const Function& function) {
  llvm::ConstantRange notNegative(llvm::APInt(64, 0), llvm::APInt::getSignedMinValue(64));
  unsigned position = 0;
  for (const Parameter& parameter : function.parameters) {
    if (parameter.type.isArray()) {
      // Two borrowed arrays may be one, which `noalias` allows of memory that nothing changes.
      code.addParamAttr(position + Data, Attribute::NoAlias);
      if (!parameter.owned) code.addParamAttr(position + Data, Attribute::ReadOnly);
      code.addParamAttr(position + Count, Attribute::get(context, Attribute::Range, notNegative));
    }
    position += layouts.of(parameter.type).slots.size();
  }
}

llvm::FunctionCallee Unit::routine(Routine routine) {
  auto declare = [&](const char* name, llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters,
                     void (*describe)(llvm::Function&) = nullptr) {
    auto* type = llvm::FunctionType::get(result, parameters, routine == Routine::Stop);
    if (!output.getFunction(name)) {
      llvm::Function* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, output);
      function->setDoesNotThrow();
      if (describe) describe(*function);
    }
    return output.getOrInsertFunction(name, type);
  };
  llvm::Type* pointer = pointerType;
  llvm::Type* word = wordType;
  llvm::Type* status = llvm::Type::getInt32Ty(context);
  switch (routine) {
  case Routine::Main: return declare("talus_main", status, {status, pointer, pointer});
  case Routine::Stop: return declare("talus_stop", voidType, {pointer, pointer, pointer}, markStop);
  case Routine::StopIndex: return declare("talus_stop_index", voidType, {pointer, word, word}, markStop);
  case Routine::StopStack: return declare("talus_stop_stack", voidType, {pointer, pointer}, markStop);
  case Routine::Allocate: return declare("talus_allocate", pointer, {word, word, pointer, pointer}, markAllocate);
  case Routine::Reallocate:
    return declare("talus_reallocate", pointer, {pointer, word, word, word, pointer, pointer}, markReallocate);
  case Routine::Free: return declare("talus_free", voidType, {pointer, pointer}, markFree);
  case Routine::TapeGrow: return declare("talus_tape_grow", pointer, {word, word, pointer, pointer}, markArenaGrowth);
  case Routine::TapeAdopt:
    return declare("talus_tape_adopt", pointer, {word, pointer, pointer, pointer}, markArenaGrowth);
  case Routine::TapeRelease: return declare("talus_tape_release", voidType, {pointer, pointer});
  case Routine::RegisterGlobal: return declare("talus_register_global", voidType, {pointer, pointer});
  case Routine::ParallelFor: break;
  }
  return declare("talus_parallel_for", voidType, {pointer, pointer, word, pointer, pointer});
}

llvm::FunctionCallee Unit::pureFunction(const std::string& name, llvm::Type* type, unsigned arity) {
  auto* signature = llvm::FunctionType::get(type, std::vector<llvm::Type*>(arity, type), false);
  llvm::FunctionCallee callee = output.getOrInsertFunction(name, signature);
  if (auto* function = llvm::dyn_cast<llvm::Function>(callee.getCallee())) {
    function->setDoesNotAccessMemory();
    function->setDoesNotThrow();
    function->setWillReturn();
    function->setSpeculatable();
  }
  return callee;
}

llvm::Function* Unit::helper(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters,
                             bool takesSite, FunctionRef<void(CodeBuilder&, PartsRef)> define) {
  if (llvm::Function* existing = output.getFunction(name)) return existing;
  std::vector<llvm::Type*> all = parameters;
  all.insert(all.end(), takesSite ? 2 : 1, pointerType);
  llvm::Function* function = createFunction(llvm::FunctionType::get(result, all, false), name, false);
  CodeBuilder builder(*this, *function, takesSite);
  define(builder, builder.arguments());
  if (!builder.GetInsertBlock()->getTerminator()) builder.CreateRetVoid();
  return function;
}

llvm::GlobalVariable* Unit::createConstant(llvm::Constant* content, const char* name) {
  auto* global =
      new llvm::GlobalVariable(output, content->getType(), true, llvm::Function::PrivateLinkage, content, name);
  global->setUnnamedAddr(llvm::GlobalValue::UnnamedAddr::Global);
  global->setAlignment(output.getDataLayout().getABITypeAlign(content->getType()));
  return global;
}

llvm::Constant* Unit::text(std::string_view content) {
  if (auto found = texts.find(content); found != texts.end()) return found->second;
  return texts[std::string(content)] = createConstant(llvm::ConstantDataArray::getString(context, content), "text");
}

llvm::Constant* Unit::table(PartsRef elements) {
  std::vector<llvm::Constant*> constants;
  for (llvm::Value* element : elements) constants.push_back(llvm::cast<llvm::Constant>(element));
  auto* type = llvm::ArrayType::get(elements.front()->getType(), elements.size());
  return createConstant(llvm::ConstantArray::get(type, constants), "table");
}

llvm::GlobalVariable* Unit::storageOf(std::string_view name, Type type) {
  std::string symbol = std::string(name) + ".$global";
  if (llvm::GlobalVariable* existing = output.getNamedGlobal(symbol)) return existing;
  const Global* global = globals[name];
  bool isDefined = global && global->isDefinition;
  auto linkage = isDefined && global->linkage == Linkage::Private ? llvm::Function::InternalLinkage
                                                                  : llvm::Function::ExternalLinkage;
  auto* bytes = llvm::ArrayType::get(llvm::Type::getInt8Ty(context), layouts.of(type).size + 1);
  llvm::Constant* initial = isDefined ? llvm::Constant::getNullValue(bytes) : nullptr;
  auto* storage = new llvm::GlobalVariable(output, bytes, false, linkage, initial, symbol);
  storage->setAlignment(llvm::Align(layouts.of(type).alignment));
  return storage;
}

llvm::GlobalVariable* Unit::tableOf(const Witness& witness) {
  if (llvm::GlobalVariable* existing = output.getNamedGlobal(witness.symbol())) return existing;
  return new llvm::GlobalVariable(output, llvm::ArrayType::get(pointerType, 2), true, llvm::Function::ExternalLinkage,
                                  nullptr, witness.symbol());
}

} // namespace talus::codegen

#include "backend/codegen/Unit.h"

#include "backend/codegen/Analyses.h"
#include "backend/codegen/CodeBuilder.h"

#include <llvm/IR/Module.h>

namespace talus::codegen {

using llvm::Attribute;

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
  if (function.functionKind() != FunctionKind::Thin) parameters.push_back(pointerType);
  parameters.insert(parameters.end(), threadAndSite, pointerType);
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
  // A stop is a C++ exception. It needs an unwind table to pass through this function, but no clean-up code here.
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
  if (function.neverInline || unoptimizedFunctions.contains(&function)) code->addFnAttr(Attribute::NoInline);
  if (unoptimizedFunctions.contains(&function)) code->addFnAttr(Attribute::OptimizeNone);
  if (recursiveFunctions.contains(&function)) markRecursive(*code);
  if (options.optimize && !function.isDeclaration() && prefersNarrowRegisters(function)) {
    code->addFnAttr(registerLimit, "256");
    code->addFnAttr("prefer-vector-width", "256");
  }
  describeParameters(*code, function);
  return code;
}

void Unit::describeParameters(llvm::Function& code, const Function& function) {
  llvm::ConstantRange notNegative(llvm::APInt(64, 0), llvm::APInt::getSignedMinValue(64));
  unsigned position = 0;
  for (const Parameter& parameter : function.parameters) {
    if (parameter.type.isArray()) {
      // Two borrowed arrays may be the same one. `noalias` still holds, since it speaks only of memory that is changed.
      code.addParamAttr(position + Data, Attribute::NoAlias);
      if (!parameter.owned) code.addParamAttr(position + Data, Attribute::ReadOnly);
      code.addParamAttr(position + Count, Attribute::get(context, Attribute::Range, notNegative));
    }
    position += layouts.of(parameter.type).slots.size();
  }
}

llvm::FunctionCallee Unit::pureFunction(const std::string& name, llvm::Type* type, unsigned arity) {
  auto* signature = llvm::FunctionType::get(type, std::vector<llvm::Type*>(arity, type), false);
  llvm::FunctionCallee callee = output.getOrInsertFunction(name, signature);
  if (auto* function = llvm::dyn_cast<llvm::Function>(callee.getCallee())) markPure(*function);
  return callee;
}

llvm::Function* Unit::helper(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters,
                             bool takesSite, FunctionRef<void(CodeBuilder&, PartsRef)> define) {
  if (llvm::Function* existing = output.getFunction(name)) return existing;
  std::vector<llvm::Type*> all = parameters;
  all.insert(all.end(), takesSite ? threadAndSite : 1, pointerType);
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
  return new llvm::GlobalVariable(output, llvm::ArrayType::get(pointerType, 3), true, llvm::Function::ExternalLinkage,
                                  nullptr, witness.symbol());
}

} // namespace talus::codegen

#include "backend/codegen/Unit.h"

#include "backend/codegen/Analyses.h"
#include "backend/codegen/CodeBuilder.h"
#include "support/Format.h"

#include <llvm/IR/Module.h>

namespace talus::codegen {

using llvm::Attribute;

ModuleFacts::ModuleFacts(const Module& source)
    : source(source), inPlaceResults(source), recursiveFunctions(findRecursiveFunctions(source)),
      unoptimizedFunctions(findUnoptimizedFunctions(source)) {
  for (const Global& global : source.globals) globals[global.name] = &global;
}

Unit::Unit(const ModuleFacts& facts, const ShardContents* shard, llvm::Module& output, const CodegenOptions& options,
           const Target& target)
    : facts(facts), source(facts.source), output(output), context(output.getContext()), options(options),
      target(target), layouts(context), pointerType(llvm::PointerType::getUnqual(context)),
      wordType(llvm::Type::getInt64Ty(context)), voidType(llvm::Type::getVoidTy(context)), shard(shard) {
  if (shard) siteTable.first = source.name + ".$sites" + shard->name;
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

llvm::Function* Unit::declare(const Function& function) {
  llvm::FunctionType* type = signatureOf(function.type()).type;
  if (shard && shard->copies.contains(&function)) return createFunction(type, function.name, false);
  bool isPublic = function.isDeclaration() || function.linkage == Linkage::Public;
  if (isPublic || !facts.plan || !facts.plan->shared.contains(&function))
    return createFunction(type, function.name, isPublic);
  // Other modules may have private copies of the same name.
  bool isOwn = function.name.starts_with(source.name + ".");
  llvm::Function* code = createFunction(type, isOwn ? function.name : function.name + ".$in." + source.name, true);
  code->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return code;
}

llvm::Function* Unit::codeOf(const Function& function) {
  llvm::Function*& code = functions[&function];
  if (code) return code;
  code = declare(function);
  bool isUnoptimized = facts.unoptimizedFunctions.contains(&function);
  if (function.neverInline || isUnoptimized) code->addFnAttr(Attribute::NoInline);
  if (isUnoptimized) code->addFnAttr(Attribute::OptimizeNone);
  if (facts.recursiveFunctions.contains(&function)) markRecursive(*code);
  if (options.optimize && !function.isDeclaration() && prefersNarrowRegisters(function)) {
    code->addFnAttr(registerLimit, "256");
    code->addFnAttr("prefer-vector-width", "256");
  }
  describeParameters(*code, function);
  return code;
}

llvm::Function* Unit::startOf(std::string_view module) {
  if (llvm::Function* known = output.getFunction(startSymbol(module))) return known;
  return createFunction(signatureOf(Type::function(FunctionKind::Thin, {}, {})).type, startSymbol(module), true);
}

void Unit::describeParameters(llvm::Function& code, const Function& function) {
  llvm::ConstantRange notNegative(llvm::APInt(64, 0), llvm::APInt::getSignedMinValue(64));
  const Signature& signature = signatureOf(function.type());
  for (const Signature::Side* side : {&signature.arguments, &signature.results})
    for (Attribute::AttrKind fact : {Attribute::NoAlias, Attribute::NoCapture})
      if (side->frameSize != 0) code.addParamAttr(side->frameParameter, fact);
  size_t first = 0;
  for (const Parameter& parameter : function.parameters) {
    if (parameter.type.isArray() && !signature.arguments.parts[first + Count].isInFrame) {
      auto position = static_cast<unsigned>(signature.arguments.parts[first].place);
      // Two borrowed arrays may be the same one. `noalias` still holds, since it speaks only of memory that is changed.
      code.addParamAttr(position + Data, Attribute::NoAlias);
      if (!parameter.owned) code.addParamAttr(position + Data, Attribute::ReadOnly);
      code.addParamAttr(position + Count, Attribute::get(context, Attribute::Range, notNegative));
    }
    first += layouts.of(parameter.type).slots.size();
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

llvm::Function* Unit::helper(const std::string& name, Type function, FunctionRef<void(CodeBuilder&, PartsRef)> define) {
  if (llvm::Function* existing = output.getFunction(name)) return existing;
  const Signature& signature = signatureOf(function);
  llvm::Function* code = createFunction(signature.type, name, false);
  CodeBuilder builder(*this, *code);
  define(builder, builder.takeArguments(signature));
  return code;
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

llvm::Constant* Unit::site(std::string_view content, unsigned line) {
  if (!shard) return text(content);
  if (auto found = sites.find(content); found != sites.end()) return found->second;
  auto& [symbol, bytes] = siteTable;
  llvm::Type* byte = llvm::Type::getInt8Ty(context);
  auto* start = llvm::cast<llvm::GlobalVariable>(output.getOrInsertGlobal(symbol, llvm::ArrayType::get(byte, 0)));
  start->setVisibility(llvm::GlobalValue::HiddenVisibility);
  llvm::Constant* offset = llvm::ConstantInt::get(wordType, bytes.size());
  // There is room for any line's number, so the next site starts at the same place whatever this one is.
  constexpr size_t mostDigits = 10;
  bytes.append(content).append(mostDigits + 1 - toText(line).size(), '\0');
  return sites[std::string(content)] = llvm::ConstantExpr::getGetElementPtr(byte, start, offset);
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
  auto global = facts.globals.find(name);
  bool isDefined = !shard && global != facts.globals.end() && global->second->isDefinition;
  bool isPrivate = isDefined && !facts.plan && global->second->linkage == Linkage::Private;
  auto linkage = isPrivate ? llvm::Function::InternalLinkage : llvm::Function::ExternalLinkage;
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

// Calls in each convention, closures, and calls on threads.
#include "backend/codegen/CodeBuilder.h"
#include "ir/CFunctions.h"
#include "runtime/Abi.h"
#include "support/Diagnostics.h"

#include <llvm/IR/Module.h>

namespace talus::codegen {
namespace {

using runtime::ContextHeader;
using runtime::ThreadHeader;

std::vector<Type> typesOf(llvm::ArrayRef<TypedParts> values) {
  std::vector<Type> types;
  for (const TypedParts& value : values) types.push_back(value.type);
  return types;
}

/// The arguments of a function that only passes them on.
std::vector<TypedParts> forwarded(CodeBuilder& code, Type function, PartsRef parts) {
  std::vector<Type> types;
  for (const Parameter& parameter : function.parameters()) types.push_back(parameter.type);
  std::vector<TypedParts> arguments = code.split(parts, types);
  for (size_t i = 0; i < types.size(); ++i) arguments[i].isOwned = function.parameters()[i].owned;
  return arguments;
}

/// What a closure or a worker must keep to make a call later: the values, and then the callee unless it is known.
std::vector<TypedParts> withCallee(llvm::ArrayRef<TypedParts> values, const CodeBuilder::Callee& callee) {
  std::vector<TypedParts> all = values;
  if (!callee.known) all.push_back(callee.value);
  return all;
}

/// Undoes `withCallee`.
CodeBuilder::Callee takeCallee(std::vector<TypedParts>& values, CodeBuilder::Callee callee) {
  if (callee.known) return callee;
  callee.value = values.back();
  values.pop_back();
  return callee;
}

std::string nameOf(const CodeBuilder::Callee& callee) {
  return callee.known ? callee.known->name : callee.value.type.str();
}

bool isForeign(const Function& function) {
  return function.convention != Convention::Talus && function.isDeclaration();
}

} // namespace

void CodeBuilder::checkStack() {
  llvm::Value* frame = CreateIntrinsic(llvm::Intrinsic::addressofreturnaddress, {unit.pointerType}, {});
  llvm::Value* limit = loadFromThread(offsetof(ThreadHeader, stackLimit), unit.pointerType);
  stopUnless(CreateICmpUGE(frame, limit), [&] { callRoutine(Routine::StopStack, {site(), thread}); });
}

Parts CodeBuilder::call(const Callee& callee, llvm::ArrayRef<TypedParts> given) {
  const std::vector<Parameter>& parameters = callee.value.type.parameters();
  std::vector<TypedParts> arguments = given;
  for (auto [argument, parameter] : llvm::zip_equal(arguments, parameters))
    if (parameter.owned && !argument.isOwned) argument.parts = copy(argument.type, argument.parts);
  Parts results;
  if (!callee.known || !isForeign(*callee.known))
    results = callTalus(callee, joined(arguments));
  else if (callee.known->convention == Convention::C)
    results = callC(*callee.known, joined(arguments));
  else
    results = callRuntime(*callee.known, arguments);
  for (auto [argument, parameter] : llvm::zip_equal(arguments, parameters))
    if (argument.isOwned && !parameter.owned) destroy(argument.type, argument.parts);
  return results;
}

Parts CodeBuilder::loadFrame(const Signature::Side& side, llvm::Value* frame, PartsRef others) {
  Parts parts;
  for (const Signature::Part& part : side.parts)
    parts.push_back(part.isInFrame
                        ? CreateAlignedLoad(part.type, offsetBy(frame, part.place), llvm::Align(frameAlignment))
                        : others[part.place]);
  return parts;
}

Parts CodeBuilder::storeFrame(const Signature::Side& side, llvm::Value* frame, PartsRef parts) {
  Parts others;
  for (auto [part, value] : llvm::zip_equal(side.parts, parts))
    if (part.isInFrame)
      CreateAlignedStore(value, offsetBy(frame, part.place), llvm::Align(frameAlignment));
    else
      others.push_back(value);
  return others;
}

Parts CodeBuilder::takeArguments(const Signature& own) {
  signature = &own;
  return loadFrame(own.arguments, function.getArg(own.arguments.frameParameter), arguments());
}

Parts CodeBuilder::callTalus(const Callee& callee, Parts arguments) {
  if (!callee.known || unit.facts.recursiveFunctions.contains(callee.known)) checkStack();
  Type type = callee.value.type;
  if (type.functionKind() != FunctionKind::Thin) arguments.push_back(callee.value.parts[ClosurePart::Context]);
  const Signature& expected = unit.signatureOf(type);
  Parts frames;
  for (const Signature::Side* side : {&expected.arguments, &expected.results})
    if (side->frameSize != 0) CreateLifetimeStart(frames.emplace_back(stackRoom(side->frameSize)));
  if (!frames.empty()) arguments = storeFrame(expected.arguments, frames.front(), arguments);
  arguments.append(frames);
  arguments.append({thread, site()});
  llvm::Value* code = callee.known ? unit.codeOf(*callee.known) : callee.value.parts[Code];
  llvm::CallInst* call = CreateCall(expected.type, code, arguments);
  call->setDoesNotThrow();
  // An unknown callee may recurse, and endless recursion must run out of stack.
  if (!callee.known) call->setTailCallKind(llvm::CallInst::TCK_NoTail);
  Parts results;
  if (expected.results.frameSize != 0)
    results = loadFrame(expected.results, frames.back(), {});
  else if (expected.results.parts.size() == 1)
    results = {call};
  else
    for (unsigned i = 0; i < expected.results.parts.size(); ++i) results.push_back(CreateExtractValue(call, i));
  for (llvm::Value* frame : frames) CreateLifetimeEnd(frame);
  return results;
}

Parts CodeBuilder::callC(const Function& callee, PartsRef arguments) {
  Parts passed;
  Parts written;
  bool takesText = false;
  for (const TypedParts& argument : forwarded(*this, callee.type(), arguments)) {
    // An array or a string goes as the address of its elements.
    passed.push_back(argument.parts.front());
    if (argument.isOwned && argument.type.isArray()) written.append(argument.parts);
    takesText |= argument.type.is(TypeKind::String);
  }
  std::vector<llvm::Type*> types;
  for (llvm::Value* value : passed) types.push_back(value->getType());
  size_t returned = unit.layouts.of(Type::tuple(callee.results)).slots.size() - written.size();
  if (returned > 1) internalError("the C function " + callee.name + " has several results");
  llvm::Type* result = returned == 0 ? unit.voidType : unit.layouts.registerType(callee.results.front());
  // It may be a kin of `printf`, which must be told how many registers hold numbers. Any other function ignores that.
  auto* prototype = llvm::FunctionType::get(result, types, takesText);
  llvm::CallInst* call = CreateCall(unit.output.getOrInsertFunction(cSymbolOf(callee), prototype), passed);
  call->setDoesNotThrow();
  for (unsigned i = 0; i < passed.size(); ++i) {
    if (types[i]->isIntegerTy(1)) call->addParamAttr(i, llvm::Attribute::ZExt);
    // With these, a small array or an `inout` scalar can lie on the stack.
    if (!types[i]->isPointerTy() || givesPointer(callee)) continue;
    call->addParamAttr(i, llvm::Attribute::NoCapture);
    call->addParamAttr(i, llvm::Attribute::NoFree);
  }
  if (returned != 0) written.insert(written.begin(), call);
  return written;
}

/// Each argument and result gets a place on the stack, and the callee their addresses.
Parts CodeBuilder::callRuntime(const Function& callee, llvm::ArrayRef<TypedParts> arguments) {
  std::vector<Type> types = typesOf(arguments);
  types.insert(types.end(), callee.results.begin(), callee.results.end());
  const Layout& layout = unit.layouts.of(Type::tuple(types));
  llvm::Value* frame = stackRoom(layout.size);
  CreateLifetimeStart(frame);
  Parts addresses;
  for (const Layout::Field& field : layout.fields) addresses.push_back(offsetBy(frame, field.offset));
  for (size_t i = 0; i < arguments.size(); ++i) store(types[i], arguments[i].parts, addresses[i]);
  storeInThread(offsetof(ThreadHeader, site), site());
  auto* prototype =
      llvm::FunctionType::get(unit.voidType, std::vector<llvm::Type*>(types.size(), unit.pointerType), false);
  CreateCall(unit.output.getOrInsertFunction(callee.name, prototype), addresses)->setDoesNotThrow();
  Parts results;
  for (size_t i = arguments.size(); i < types.size(); ++i) results.append(load(types[i], addresses[i]));
  CreateLifetimeEnd(frame);
  return results;
}

llvm::Function* CodeBuilder::addressOf(const Function& callee) {
  if (!isForeign(callee)) return unit.codeOf(callee);
  return unit.helper("$adapt." + callee.name, callee.type(), [&](CodeBuilder& code, PartsRef parts) {
    code.returnParts(code.call({{callee.type()}, &callee}, forwarded(code, callee.type(), parts)));
  });
}

llvm::Function* CodeBuilder::closureCode(Type closure, const Callee& callee, Type captured) {
  auto define = [&](CodeBuilder& code, PartsRef parts) {
    std::vector<TypedParts> arguments = forwarded(code, closure, parts);
    if (!captured.fields().empty()) {
      Parts stored = code.load(captured, code.offsetBy(parts.back(), sizeof(ContextHeader)));
      llvm::append_range(arguments, code.split(stored, captured.fields()));
    }
    Callee target = takeCallee(arguments, callee);
    code.returnParts(code.call(target, arguments));
  };
  return unit.helper("$closure." + nameOf(callee) + "." + closure.str(), closure, define);
}

Parts CodeBuilder::makeClosure(Type closure, const Callee& callee, llvm::ArrayRef<TypedParts> captures) {
  std::vector<TypedParts> stored = withCallee(captures, callee);
  Type captured = Type::tuple(typesOf(stored));
  llvm::Function* entry = closureCode(closure, callee, captured);
  if (stored.empty()) return {entry, llvm::ConstantPointerNull::get(unit.pointerType)};

  uint64_t size = sizeof(ContextHeader) + unit.layouts.of(captured).size;
  llvm::Value* context = callRoutine(Routine::Allocate, {word(1), getInt64(size), thread, site()});
  CreateStore(word(1), offsetBy(context, offsetof(ContextHeader, references)));
  CreateStore(contextDestroyerOf(captured), offsetBy(context, offsetof(ContextHeader, destroy)));
  store(captured, joined(stored), offsetBy(context, sizeof(ContextHeader)));
  return {entry, context};
}

/// Puts the arguments and the result arrays in a frame on the stack, and has the runtime call a `ParallelBody` that
/// reads them from there.
std::vector<Parts> CodeBuilder::parallelMap(const Callee& callee, llvm::Value* count,
                                            llvm::ArrayRef<TypedParts> arguments) {
  count = notNegative(count);
  const std::vector<Type>& resultTypes = callee.value.type.results();
  std::vector<Parts> arrays;
  std::vector<TypedParts> shared = withCallee(arguments, callee);
  size_t inputCount = shared.size();
  for (Type result : resultTypes) {
    arrays.push_back({allocate(result, count), count, count});
    shared.push_back({Type::array(result), arrays.back()});
  }
  Type frameType = Type::tuple(typesOf(shared));
  auto define = [&](CodeBuilder& code, PartsRef parameters) {
    llvm::Value* frame = parameters[0];
    llvm::Value* begin = parameters[1];
    llvm::Value* end = parameters[2];
    std::vector<TypedParts> inputs = code.split(code.load(frameType, frame), frameType.fields());
    std::vector<TypedParts> outputs = llvm::ArrayRef(inputs).drop_front(inputCount);
    inputs.resize(inputCount);
    Callee target = takeCallee(inputs, callee);
    code.forEach(begin, end, [&](llvm::Value* index) {
      inputs.insert(inputs.begin(), {Type::integer(), {index}});
      std::vector<TypedParts> results = code.split(code.call(target, inputs), resultTypes);
      for (auto [result, output] : llvm::zip_equal(results, outputs))
        code.store(result.type, result.parts, code.elementAddress(result.type, output.parts[Data], index));
    });
  };
  llvm::Function* body = unit.helper("$parallel." + nameOf(callee), unit.voidType,
                                     {unit.pointerType, unit.wordType, unit.wordType}, /*takesSite=*/true, define);
  llvm::Value* frame = stackRoom(unit.layouts.of(frameType).size);
  store(frameType, joined(shared), frame);
  checkStack();
  callRoutine(Routine::ParallelFor, {body, frame, count, thread, site()});
  return arrays;
}

} // namespace talus::codegen

// The C functions that a library exports, in LLVM IR. For `func f(_ x: [Double]) -> Double` of the module M, they do
// what this C would:
//
//   int M_f(const double* x, int64_t x_count, double* value) {
//     word frame[] = {x, x_count, value};
//     return run(thunk_of_M_f, frame);
//   }
//   static int run(thunk, frame) {
//     last_error = talus_host_call(&module, thunk, frame);
//     return last_error != NULL;
//   }
//   const char* M_last_error(void) { return last_error; }
//
// Python builds its own frames, so it uses only these:
//
//   const char* M_talus_description(void) { return "{\"version\":1,…}"; }
//   const char* M_talus_call(int64_t index, word* frame) { return talus_host_call(&module, thunks[index], frame); }
//   const char* M_talus_repeat(index, frame, advance, context) { return talus_host_repeat(&module, thunks[index], …); }
//   InterruptPoll M_talus_attach(Printer printer) { return talus_host_attach(printer, code, end_of_code); }
#include "backend/codegen/Unit.h"
#include "backend/host/CInterface.h"
#include "backend/host/CTypes.h"
#include "support/Diagnostics.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace talus::host {
namespace {

class EntryEmitter {
public:
  EntryEmitter(const CInterface& interface, codegen::Unit& unit)
      : interface(interface), unit(unit), builder(unit.context), pointer(unit.pointerType),
        status(builder.getInt32Ty()), null(llvm::Constant::getNullValue(pointer)) {}

  void emit() {
    if (interface.servesC()) {
      hostedModule = createVariable("host.module", startState());
      emitCFunctions();
    } else {
      // Extensions use that of the lazy library, so that the module starts only once.
      hostedModule = new llvm::GlobalVariable(unit.output, llvm::StructType::get(pointer, pointer), false,
                                              llvm::GlobalValue::ExternalLinkage,
                                              interface.isLazy ? startState() : nullptr, "host.module");
    }
    std::vector<llvm::Constant*> thunks;
    for (auto [exported, entry] : interface.allEntries())
      thunks.push_back(interface.holds(thunks.size(), *entry) ? thunkOf(*entry) : null);
    emitAttach();
    if (!interface.onlyEntry) emitDescription();
    emitCallByIndex(thunks);
  }

private:
  llvm::Constant* startState() { return llvm::ConstantStruct::getAnon({unit.startOf(interface.thunkModule()), null}); }

  void emitCFunctions() {
    lastError = createVariable("host.error", null);
    lastError->setThreadLocal(true);
    llvm::Function* run = emitRun();
    for (const Export& exported : interface.exports)
      for (const Entry& entry : exported.entries) emitEntry(entry, thunkOf(entry), run);
    emitLastError();
  }

  llvm::Constant* thunkOf(const Entry& entry) {
    return unit.codeOf(*unit.source.findFunction(interface.thunkSymbol(entry)));
  }

  llvm::GlobalVariable* createVariable(const char* name, llvm::Constant* initial) {
    return new llvm::GlobalVariable(unit.output, initial->getType(), false, llvm::GlobalValue::InternalLinkage, initial,
                                    name);
  }

  /// Creates an exported function, and points the builder at its empty body.
  llvm::Function* beginFunction(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters) {
    // LLVM would rename the new function, and the header would then lead callers to the other one.
    if (unit.output.getNamedValue(name))
      internalError(format("the C function '{}' has the name of a symbol that the library uses", name));
    llvm::Function* function = unit.createFunction(llvm::FunctionType::get(result, parameters, false), name, true);
    builder.SetInsertPoint(llvm::BasicBlock::Create(unit.context, "entry", function));
    return function;
  }

  /// Gives the message of the stop, or null if the thunk returned.
  llvm::Value* callThunk(llvm::Value* thunk, llvm::Value* frame) {
    return builder.CreateCall(unit.routine(codegen::Routine::HostCall), {hostedModule, thunk, frame});
  }

  llvm::Function* emitRun() {
    llvm::Function* run = beginFunction("host.run", status, {pointer, pointer});
    run->setLinkage(llvm::GlobalValue::InternalLinkage);
    run->addFnAttr(llvm::Attribute::NoInline);
    llvm::Value* message = callThunk(run->getArg(0), run->getArg(1));
    builder.CreateStore(message, lastError);
    builder.CreateRet(builder.CreateZExt(builder.CreateIsNotNull(message), status));
    return run;
  }

  /// The type of the first C parameter of an input. Any others are its extents, which each fill a word.
  llvm::Type* leadingParameterType(Type type) {
    if (type.is(TypeKind::Bool)) return builder.getInt8Ty();
    if (shapeOf(type) == Shape::Scalar) return unit.layouts.registerType(type);
    return shapeOf(type) == Shape::Enum ? unit.wordType : pointer;
  }

  void emitEntry(const Entry& entry, llvm::Constant* thunk, llvm::Function* run) {
    std::vector<llvm::Type*> parameters;
    for (const Port& input : entry.inputs) {
      parameters.push_back(leadingParameterType(input.type));
      parameters.insert(parameters.end(), extentNames(input.type).size(), unit.wordType);
    }
    parameters.insert(parameters.end(), entry.outputs.size(), pointer);

    llvm::Function* function = beginFunction(entry.symbol, status, parameters);
    llvm::Value* frame = builder.CreateAlloca(llvm::ArrayType::get(unit.wordType, parameters.size()));
    for (llvm::Argument& argument : function->args())
      builder.CreateStore(&argument, builder.CreateConstGEP1_64(unit.wordType, frame, argument.getArgNo()));
    builder.CreateRet(builder.CreateCall(run, {thunk, frame}));
    if (!entry.bufferSymbol.empty()) emitBufferForm(entry, *function);
  }

  /// Marks the outputs that hold arrays, and calls the plain form.
  void emitBufferForm(const Entry& entry, llvm::Function& plain) {
    llvm::Function* function = beginFunction(entry.bufferSymbol, status, plain.getFunctionType()->params());
    std::vector<llvm::Value*> arguments;
    for (llvm::Argument& argument : function->args()) arguments.push_back(&argument);
    for (size_t i = arguments.size() - entry.outputs.size(); const Port& output : entry.outputs) {
      llvm::Value*& address = arguments[i++];
      if (output.type.isTrivial()) continue;
      llvm::Value* marked = builder.CreatePtrAdd(address, builder.getInt64(bufferMark));
      address = builder.CreateSelect(builder.CreateIsNull(address), address, marked);
    }
    builder.CreateRet(builder.CreateCall(&plain, arguments));
  }

  void emitAttach() {
    llvm::Function* function = beginFunction(interface.prefix + "_talus_attach", pointer, {pointer});
    std::vector<llvm::Value*> arguments{function->getArg(0)};
    // The linker defines these around the section that holds this library's generated code.
    for (const char* name : {"__start_talus_text", "__stop_talus_text"}) {
      auto* bound = llvm::cast<llvm::GlobalVariable>(unit.output.getOrInsertGlobal(name, builder.getInt8Ty()));
      bound->setVisibility(llvm::GlobalValue::HiddenVisibility);
      arguments.push_back(bound);
    }
    llvm::FunctionCallee attach =
        unit.output.getOrInsertFunction("talus_host_attach", pointer, pointer, pointer, pointer);
    builder.CreateRet(builder.CreateCall(attach, arguments));
  }

  void emitLastError() {
    beginFunction(interface.prefix + "_last_error", pointer, {});
    builder.CreateRet(builder.CreateLoad(pointer, lastError));
  }

  void emitDescription() {
    beginFunction(interface.prefix + "_talus_description", pointer, {});
    builder.CreateRet(unit.text(printDescription(interface)));
  }

  /// The description numbers the entries in the order of `thunks`.
  void emitCallByIndex(llvm::ArrayRef<llvm::Constant*> thunks) {
    llvm::GlobalVariable* table =
        createVariable("host.thunks", llvm::ConstantArray::get(llvm::ArrayType::get(pointer, thunks.size()), thunks));
    table->setConstant(true);
    llvm::Function* function = beginFunction(interface.prefix + "_talus_call", pointer, {unit.wordType, pointer});
    llvm::Value* thunk = builder.CreateLoad(pointer, builder.CreateGEP(pointer, table, function->getArg(0)));
    builder.CreateRet(callThunk(thunk, function->getArg(1)));

    function = beginFunction(interface.prefix + "_talus_repeat", pointer, {unit.wordType, pointer, pointer, pointer});
    thunk = builder.CreateLoad(pointer, builder.CreateGEP(pointer, table, function->getArg(0)));
    builder.CreateRet(builder.CreateCall(
        unit.output.getOrInsertFunction("talus_host_repeat", pointer, pointer, pointer, pointer, pointer, pointer),
        {hostedModule, thunk, function->getArg(1), function->getArg(2), function->getArg(3)}));
  }

  const CInterface& interface;
  codegen::Unit& unit;
  llvm::IRBuilder<> builder;
  llvm::Type* pointer;
  llvm::Type* status;
  llvm::Constant* null;
  /// The `HostedModule` of runtime/Host.h.
  llvm::GlobalVariable* hostedModule = nullptr;
  llvm::GlobalVariable* lastError = nullptr;
};

} // namespace

void emitEntries(const CInterface& interface, codegen::Unit& unit) { EntryEmitter(interface, unit).emit(); }

void defineAccessors(codegen::Unit& unit) {
  llvm::IRBuilder<> builder(unit.context);
  llvm::Type* pointer = unit.pointerType;
  for (llvm::Function& function : unit.output) {
    llvm::StringRef name = function.getName();
    bool isLoad = name.consume_front("talus_host_load_");
    bool isStore = name.consume_front("talus_host_store_");
    bool isLend = name.starts_with("talus_host_lend_");
    if (!function.isDeclaration() || !(isLoad || isStore || isLend || name.starts_with("talus_host_forget_"))) continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    builder.SetInsertPoint(llvm::BasicBlock::Create(unit.context, "entry", &function));
    if (isLoad || isStore) {
      llvm::Type* scalar = name == "Double"  ? builder.getDoubleTy()
                           : name == "Float" ? builder.getFloatTy()
                           : name == "Int"   ? builder.getInt64Ty()
                                             : static_cast<llvm::Type*>(builder.getInt8Ty());
      llvm::Value* host = builder.CreateLoad(pointer, function.getArg(0));
      llvm::Value* own = function.getArg(1);
      builder.CreateStore(builder.CreateLoad(scalar, isLoad ? host : own), isLoad ? own : host);
    }
    // An array is its address, its count and its capacity.
    for (unsigned word = 0; isLend && word < 3; ++word)
      builder.CreateStore(builder.CreateLoad(word == 0 ? pointer : unit.wordType, function.getArg(word != 0)),
                          builder.CreateConstGEP1_64(unit.wordType, function.getArg(2), word));
    builder.CreateRetVoid();
  }
}

} // namespace talus::host

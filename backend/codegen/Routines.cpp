#include "backend/codegen/Routines.h"

#include "runtime/Abi.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/ModRef.h>

namespace talus::codegen {
namespace {

using llvm::Attribute;
using llvm::MemoryEffects;

constexpr const char* noTailCalls = "disable-tail-calls";

template <class T> llvm::Type* llvmTypeOf(llvm::LLVMContext& context) {
  if constexpr (std::is_void_v<T>)
    return llvm::Type::getVoidTy(context);
  else if constexpr (std::is_pointer_v<T>)
    return llvm::PointerType::getUnqual(context);
  else
    return llvm::Type::getScalarTy<T>(context);
}

template <class Prototype> struct Signature;

template <class Result, class... Parameter> struct Signature<Result(Parameter...)> {
  static llvm::FunctionType* in(llvm::LLVMContext& context) {
    return llvm::FunctionType::get(llvmTypeOf<Result>(context), {llvmTypeOf<Parameter>(context)...}, false);
  }
};

template <class Result, class... Parameter> struct Signature<Result(Parameter..., ...)> {
  static llvm::FunctionType* in(llvm::LLVMContext& context) {
    return llvm::FunctionType::get(llvmTypeOf<Result>(context), {llvmTypeOf<Parameter>(context)...}, true);
  }
};

llvm::FunctionType* signatureOf(Routine routine, llvm::LLVMContext& context) {
  using Maker = llvm::FunctionType* (*)(llvm::LLVMContext&);
  static constexpr Maker makers[] = {
#define ROUTINE(Name, Result, symbol, ...) Signature<decltype(runtime::symbol)>::in,
#include "runtime/Functions.def"
  };
  return makers[static_cast<size_t>(routine)](context);
}

void markStop(llvm::Function& function) {
  function.addFnAttr(Attribute::Cold);
  function.setDoesNotReturn();
}

/// The allocator keeps its lists in the thread's state, but generated code never touches that part. So LLVM is told
/// that they are inaccessible memory, and that the thread and the site are not read.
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
  markAllocator(function, MemoryEffects::inaccessibleMemOnly(), /*threadParameter=*/2);
  markAllocationKind(function, llvm::AllocFnKind::Alloc | llvm::AllocFnKind::Uninitialized);
  function.addFnAttr(Attribute::getWithAllocSizeArgs(function.getContext(), 0, 1));
}

void markReallocate(llvm::Function& function) {
  markAllocator(function, MemoryEffects::inaccessibleOrArgMemOnly(), /*threadParameter=*/4);
  function.addParamAttr(0, Attribute::NoCapture);
}

void markFree(llvm::Function& function) {
  markAllocator(function, MemoryEffects::inaccessibleOrArgMemOnly(), /*threadParameter=*/1);
  markAllocationKind(function, llvm::AllocFnKind::Free);
  function.addParamAttr(0, Attribute::AllocatedPointer);
  function.addParamAttr(0, Attribute::NoCapture);
}

/// Lets `StackArrays` move a small matrix to the stack.
void markMatricesBorrowed(llvm::Function& function) {
  for (llvm::Argument& argument : function.args()) {
    if (!argument.getType()->isPointerTy()) continue;
    argument.addAttr(Attribute::NoCapture);
    argument.addAttr(Attribute::NoFree);
  }
}

/// Adds what LLVM may assume of a routine.
void describe(Routine routine, llvm::Function& function) {
  function.setDoesNotThrow();
  switch (routine) {
  case Routine::Stop:
  case Routine::StopIndex:
  case Routine::StopStack: return markStop(function);
  case Routine::Allocate: return markAllocate(function);
  case Routine::Reallocate: return markReallocate(function);
  case Routine::Free: return markFree(function);
  case Routine::TapeGrow:
  case Routine::TapeAdopt: return function.setMemoryEffects(MemoryEffects::inaccessibleOrArgMemOnly());
  case Routine::ErfcxDerivative:
  case Routine::NormalQuantile:
  case Routine::BesselJ:
  case Routine::BesselI:
  case Routine::Polygamma:
  case Routine::Lgamma: return markPure(function);
  case Routine::MatrixProductF64:
  case Routine::MatrixProductF32: return markMatricesBorrowed(function);
  case Routine::Main:
  case Routine::HostCall:
  case Routine::TapeRelease:
  case Routine::TapeOpen:
  case Routine::TapeKeep:
  case Routine::RegisterGlobal:
  case Routine::ParallelFor: return;
  }
}

} // namespace

llvm::FunctionCallee declareRoutine(llvm::Module& module, Routine routine) {
  llvm::StringRef symbol = symbolOf(routine);
  llvm::FunctionType* type = signatureOf(routine, module.getContext());
  if (!module.getFunction(symbol))
    describe(routine, *llvm::Function::Create(type, llvm::Function::ExternalLinkage, symbol, module));
  return module.getOrInsertFunction(symbol, type);
}

void markPure(llvm::Function& function) {
  function.setDoesNotAccessMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
  function.setSpeculatable();
}

void markRecursive(llvm::Function& function) { function.addFnAttr(noTailCalls, "true"); }
bool isMarkedRecursive(const llvm::Function& function) { return function.hasFnAttribute(noTailCalls); }

} // namespace talus::codegen

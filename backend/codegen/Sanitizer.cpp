#include "backend/codegen/Sanitizer.h"

#if defined(TALUS_SANITIZE_ADDRESS) || defined(TALUS_SANITIZE_THREAD)

#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/Instrumentation/AddressSanitizer.h>
#include <llvm/Transforms/Instrumentation/ThreadSanitizer.h>

void talus::codegen::addSanitizerChecks(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.crossRegisterProxies(loops, functions, components, modules);

  llvm::ModulePassManager passes;
#ifdef TALUS_SANITIZE_ADDRESS
  constexpr auto attribute = llvm::Attribute::SanitizeAddress;
  // The check for running out of stack needs every frame to be on the real one.
  passes.addPass(llvm::AddressSanitizerPass({.UseAfterReturn = llvm::AsanDetectStackUseAfterReturnMode::Never}));
#else
  constexpr auto attribute = llvm::Attribute::SanitizeThread;
  // TSan's own record of the stack is short, and a stop would leave its frames there. Reports still name the access.
  llvm::cl::Option& tracksCalls = *llvm::cl::getRegisteredOptions()["tsan-instrument-func-entry-exit"];
  static_cast<llvm::cl::opt<bool>&>(tracksCalls) = false;
  passes.addPass(llvm::ModuleThreadSanitizerPass());
  passes.addPass(llvm::createModuleToFunctionPassAdaptor(llvm::ThreadSanitizerPass()));
#endif
  for (llvm::Function& function : module)
    if (!function.isDeclaration()) function.addFnAttr(attribute);
  passes.run(module, modules);
}

#else

void talus::codegen::addSanitizerChecks(llvm::Module& /*module*/, llvm::TargetMachine& /*machine*/) {}

#endif

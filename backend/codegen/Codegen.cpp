// The target machine, and the way from a TIL module through LLVM to bytes.
#include "backend/codegen/Codegen.h"

#include "backend/codegen/Optimizer.h"
#include "backend/codegen/Sanitizer.h"
#include "backend/codegen/Unit.h"
#include "support/Diagnostics.h"
#include "support/Format.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

namespace talus {
namespace {

using codegen::Target;

bool isNative(std::string_view cpu) { return cpu.empty() || cpu == "native"; }

const llvm::Target& hostArchitecture() {
  static const llvm::Target* const architecture = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    codegen::tuneLlvm();
    std::string error;
    const llvm::Target* found = llvm::TargetRegistry::lookupTarget(llvm::sys::getProcessTriple(), error);
    if (!found) internalError(error);
    return found;
  }();
  return *architecture;
}

std::unique_ptr<llvm::MCSubtargetInfo> describeProcessor(const Target& target) {
  return std::unique_ptr<llvm::MCSubtargetInfo>(
      hostArchitecture().createMCSubtargetInfo(llvm::sys::getProcessTriple(), target.cpu, target.features));
}

Target targetFor(std::string_view cpu) {
  if (!isNative(cpu)) return {std::string(cpu)};
  std::vector<std::string> features;
  for (const auto& feature : llvm::sys::getHostCPUFeatures())
    features.push_back((feature.getValue() ? "+" : "-") + feature.getKey().str());
  // Sorted, with those that are absent last, since turning one on also turns on those that it implies.
  std::sort(features.begin(), features.end());
  return {llvm::sys::getHostCPUName().str(), llvm::join(features, ",")};
}

bool isX86() { return llvm::Triple(llvm::sys::getProcessTriple()).isX86(); }

std::unique_ptr<llvm::TargetMachine> createMachine(const Target& target, const CodegenOptions& options) {
  llvm::TargetOptions settings;
  settings.FunctionSections = true;
  settings.DataSections = true;
  settings.UseInitArray = true;
  auto level = options.optimize ? llvm::CodeGenOptLevel::Aggressive : llvm::CodeGenOptLevel::None;
  return std::unique_ptr<llvm::TargetMachine>(hostArchitecture().createTargetMachine(
      llvm::sys::getProcessTriple(), target.cpu, target.features, settings, llvm::Reloc::PIC_, std::nullopt, level));
}

void verify(const llvm::Module& module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) internalError("code generation made invalid LLVM IR: " + problems);
}

std::string serialize(llvm::Module& module, llvm::TargetMachine& machine, CodeForm form) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  if (form == CodeForm::LlvmText) {
    module.print(stream, nullptr);
    return std::string(bytes);
  }
  llvm::legacy::PassManager passes;
  auto kind = form == CodeForm::Object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, kind))
    internalError("LLVM cannot write code for this machine");
  passes.run(module);
  return std::string(bytes);
}

/// runtime/Interrupt.cpp knows generated code by its section. A group for each function lets the linker drop it alone.
void placeInOwnSection(llvm::Module& output) {
  for (llvm::Function& function : output) {
    if (function.isDeclaration() || function.hasComdat() || function.hasPrivateLinkage()) continue;
    llvm::Comdat* group = output.getOrInsertComdat(function.getName());
    group->setSelectionKind(llvm::Comdat::NoDeduplicate);
    function.setComdat(group);
    function.setSection("talus_text");
  }
}

} // namespace

bool isKnownCpu(std::string_view cpu) {
  if (isNative(cpu)) return true;
  if (!describeProcessor({})->isCPUStringValid(cpu)) return false;
  return !isX86() || describeProcessor(targetFor(cpu))->checkFeatures("+64bit");
}

std::string describeCpu(std::string_view cpu) {
  Target target = targetFor(cpu);
  return target.cpu + " " + target.features;
}

unsigned vectorBitsOf(std::string_view cpu) {
  if (!isX86()) return 128;
  std::unique_ptr<llvm::MCSubtargetInfo> processor = describeProcessor(targetFor(cpu));
  return processor->checkFeatures("+avx512dq") ? 512 : processor->checkFeatures("+avx2") ? 256 : 128;
}

std::string generateCode(const Module& module, const CodegenOptions& options, CodeForm form) {
  Target target = targetFor(options.cpu);
  // On many processors these instructions are slower than a load or a store for each lane.
  if (isX86()) target.features += format("{}+prefer-no-gather,+prefer-no-scatter", target.features.empty() ? "" : ",");
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(target, options);
  if (isX86() && machine->getTargetTriple().isGNUEnvironment())
    target.vectorMath = codegen::vectorRoutines(vectorBitsOf(options.cpu));

  llvm::LLVMContext context;
  context.setDiscardValueNames(form != CodeForm::LlvmText);
  llvm::Module output(module.name, context);
  output.setTargetTriple(machine->getTargetTriple().str());
  output.setDataLayout(machine->createDataLayout());
  output.setPICLevel(llvm::PICLevel::BigPIC);
  // Calls of the C library then go straight through the table of addresses.
  output.setRtLibUseGOT();
  codegen::emitModule(module, output, options, target);
  verify(output);
  if (options.optimize) codegen::optimizeModule(output, *machine);
  codegen::addSanitizerChecks(output, *machine);
  if (form == CodeForm::Object) placeInOwnSection(output);
  return serialize(output, *machine, form);
}

} // namespace talus

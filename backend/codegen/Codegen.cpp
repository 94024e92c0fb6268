// The target machine, and the way from a TIL module through LLVM to bytes.
#include "backend/codegen/Codegen.h"

#include "backend/codegen/FastSelector.h"
#include "backend/codegen/MachinePasses.h"
#include "backend/codegen/Optimizer.h"
#include "backend/codegen/Sanitizer.h"
#include "backend/codegen/Unit.h"
#include "support/Diagnostics.h"
#include "support/Format.h"
#include "support/Hash.h"
#include "support/StepTimes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Bitcode/BitcodeWriter.h>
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

std::unique_ptr<llvm::TargetMachine> createMachine(const Target& target, bool optimize) {
  llvm::TargetOptions settings;
  settings.FunctionSections = true;
  settings.DataSections = true;
  settings.UseInitArray = true;
  auto level = optimize ? llvm::CodeGenOptLevel::Aggressive : llvm::CodeGenOptLevel::None;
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

/// A machine takes milliseconds to make and serves one thread at a time, so shards borrow them from here.
class Machines {
public:
  explicit Machines(const CodegenOptions& options) : target(targetFor(options.cpu)) {
    // On many processors these instructions are slower than a load or a store for each lane.
    if (isX86())
      target.features += format("{}+prefer-no-gather,+prefer-no-scatter", target.features.empty() ? "" : ",");
    if (isX86() && llvm::Triple(triple).isGNUEnvironment())
      target.vectorMath = codegen::vectorRoutines(vectorBitsOf(options.cpu));
    std::unique_ptr<llvm::TargetMachine> first = take(options.optimize);
    layout = first->createDataLayout().getStringRepresentation();
    giveBack(std::move(first));
  }

  std::unique_ptr<llvm::TargetMachine> take(bool optimize) {
    std::lock_guard lock(mutex);
    return idle[optimize].empty() ? createMachine(target, optimize) : idle[optimize].pop_back_val();
  }

  void giveBack(std::unique_ptr<llvm::TargetMachine> machine) {
    std::lock_guard lock(mutex);
    idle[machine->getOptLevel() != llvm::CodeGenOptLevel::None].push_back(std::move(machine));
  }

  Target target;
  const std::string triple = llvm::sys::getProcessTriple();
  std::string layout;

private:
  std::mutex mutex;
  llvm::SmallVector<std::unique_ptr<llvm::TargetMachine>> idle[2];
};

class LlvmModule : public Shard {
public:
  LlvmModule(const std::string& name, std::shared_ptr<Machines> machines, bool optimize, StepTimes* times)
      : output(name, context), machines(std::move(machines)), optimize(optimize), times(times) {
    context.setDiscardValueNames(true);
    if (optimize) context.setOptPassGate(filter);
    output.setTargetTriple(this->machines->triple);
    output.setDataLayout(this->machines->layout);
    output.setPICLevel(llvm::PICLevel::BigPIC);
    // Calls of the C library then go straight through the table of addresses.
    output.setRtLibUseGOT();
  }

  std::string hash() const override {
    StepTimes::Stopwatch watch(times, "hash LLVM IR");
    // A writer of its own leaves out the table of symbols, which takes as long as the rest.
    llvm::SmallVector<char, 0> bitcode;
    llvm::BitcodeWriter writer(bitcode);
    writer.writeModule(output);
    writer.writeStrtab();
    return Hasher().add(toText(optimize)).add({bitcode.data(), bitcode.size()}).finish();
  }

  std::string compile() override { return compileTo(CodeForm::Object); }

  std::string compileTo(CodeForm form) {
    std::unique_ptr<llvm::TargetMachine> machine = machines->take(optimize);
    {
      StepTimes::Stopwatch watch(times, "LLVM's optimizer");
      verify(output);
      if (optimize) codegen::optimizeModule(output, *machine);
      for (llvm::Function& function : output)
        if (!optimize || function.hasOptNone()) codegen::suitFastSelector(function);
      codegen::addSanitizerChecks(output, *machine);
    }
    StepTimes::Stopwatch watch(times, "LLVM's code generator");
    if (form == CodeForm::Object) placeInOwnSection(output);
    std::string bytes = serialize(output, *machine, form);
    machines->giveBack(std::move(machine));
    return bytes;
  }

  llvm::LLVMContext context;
  llvm::Module output;

private:
  codegen::MachinePassFilter filter{output};
  std::shared_ptr<Machines> machines;
  bool optimize;
  StepTimes* times;
};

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
  auto machines = std::make_shared<Machines>(options);
  LlvmModule whole(module.name, machines, options.optimize, options.times);
  whole.context.setDiscardValueNames(form != CodeForm::LlvmText);
  {
    StepTimes::Stopwatch watch(options.times, "emit LLVM IR");
    codegen::ModuleFacts facts(module);
    codegen::Unit unit(facts, nullptr, whole.output, options, machines->target);
    codegen::emitHub(unit, {});
    codegen::emitFunctions(unit, module.functions());
    if (options.emitEntries) options.emitEntries(unit);
  }
  return whole.compileTo(form);
}

void emitShards(const Module& module, const CodegenOptions& options, FunctionRef<void(std::unique_ptr<Shard>)> take) {
  std::optional<StepTimes::Stopwatch> watch(std::in_place, options.times, "emit LLVM IR");
  auto machines = std::make_shared<Machines>(options);
  codegen::ModuleFacts facts(module);
  facts.plan = codegen::planShards(module, facts.unoptimizedFunctions, options.optimize);
  std::vector<std::pair<std::string, std::string>> siteTables;
  auto emit = [&](const codegen::ShardContents* contents, bool optimize, FunctionRef<void(codegen::Unit&)> fill) {
    auto shard = std::make_unique<LlvmModule>(module.name, machines, optimize, options.times);
    {
      codegen::Unit unit(facts, contents, shard->output, options, machines->target);
      fill(unit);
      if (!unit.siteTable.second.empty()) siteTables.push_back(std::move(unit.siteTable));
    }
    watch.reset();
    take(std::move(shard));
    watch.emplace(options.times, "emit LLVM IR");
  };
  for (const codegen::ShardContents& contents : facts.plan->shards)
    emit(&contents, contents.isOptimized, [&](codegen::Unit& unit) { emitFunctions(unit, contents.functions); });
  if (options.emitEntries) emit(nullptr, options.optimize, options.emitEntries);
  emit(nullptr, false, [&](codegen::Unit& unit) { emitHub(unit, siteTables); });
}

} // namespace talus

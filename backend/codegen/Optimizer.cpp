#include "backend/codegen/Optimizer.h"

#include "backend/codegen/FixRounding.h"
#include "backend/codegen/MachinePasses.h"
#include "backend/codegen/MagnitudeTests.h"
#include "backend/codegen/Routines.h"
#include "backend/codegen/ShortLives.h"
#include "backend/codegen/StackArrays.h"
#include "backend/codegen/WideMasks.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>

#include <map>

namespace talus::codegen {
namespace {

/// TIL has been optimized already, so this takes from LLVM's -O3 only what still pays. The vectorizer of straight code
/// mostly adds shuffles, and unrolling a loop in part only adds to the time of a build.
constexpr const char* pipeline =
    "inferattrs,function(simplifycfg,sroa,early-cse),ipsccp,deadargelim,"
    "cgscc(inline,function-attrs,function("
    "early-cse<memssa>,correlated-propagation,simplifycfg,magnitude-tests,instcombine<no-verify-fixpoint>,"
    "stack-arrays,reassociate,"
    "loop-mssa(licm<allowspeculation>,loop-rotate,simple-loop-unswitch<nontrivial>),"
    "loop(loop-idiom,indvars,loop-deletion,loop-unroll-full),"
    "sroa,gvn,jump-threading,simplifycfg,magnitude-tests,instcombine<no-verify-fixpoint>,stack-arrays,sroa,dse,adce)),"
    "globaldce,function("
    "fix-rounding,loop(loop-rotate),loop-vectorize,vector-combine,magnitude-tests,instcombine<no-verify-fixpoint>,"
    "simplifycfg<hoist-common-insts;sink-common-insts;no-keep-loops>,loop-unroll<O3;no-runtime;no-partial>,"
    "loop-mssa(licm<allowspeculation>),instsimplify,div-rem-pairs,simplifycfg)";

bool hasLoops(const llvm::Function& function) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> backEdges;
  llvm::FindFunctionBackedges(function, backEdges);
  return !backEdges.empty();
}

/// Saves time on a function that has neither loops nor recursion, which TIL's own passes have simplified already. It
/// gets only four of LLVM's passes, and gets one a second time only if it has grown since, as by inlining.
class StraightCodeFilter {
public:
  bool shouldRun(llvm::StringRef pass, const llvm::Any& unit) {
    const auto* const* function = llvm::any_cast<const llvm::Function*>(&unit);
    if (!function || !pass.ends_with("Pass")) return true;
    if (hasLoops(**function) || isMarkedRecursive(**function)) return true;
    if (!llvm::is_contained({"SROAPass", "EarlyCSEPass", "InstCombinePass", "SimplifyCFGPass"}, pass)) return false;
    unsigned size = (*function)->getInstructionCount();
    return std::exchange(sizes[{*function, pass.str()}], size) < size;
  }

private:
  std::map<std::pair<const llvm::Function*, std::string>, unsigned> sizes;
};

} // namespace

void tuneLlvm() {
  std::vector<const char*> arguments = {
      "talus",
      // Sums that must keep their order still vectorize: the terms side by side, and then the additions in turn.
      "-force-ordered-reductions",
      // More copies of a body are no faster, and their long chains of sums can take strength reduction many seconds.
      "-unroll-full-max-count=16",
      // Processors reorder instructions themselves, so scheduling them a second time only slows the build.
      "-disable-post-ra",
  };
  llvm::cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data(), "", &llvm::errs(),
                                    "TALUS_LLVM_OPTIONS");
}

void optimizeModule(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;

  // Without this, the passes would run on `optnone` functions too.
  llvm::PassInstrumentationCallbacks callbacks;
  llvm::OptNoneInstrumentation skipper(/*DebugLogging=*/false);
  skipper.registerCallbacks(callbacks);
  StraightCodeFilter filter;
  callbacks.registerShouldRunOptionalPassCallback(
      [&](llvm::StringRef pass, const llvm::Any& unit) { return filter.shouldRun(pass, unit); });
  llvm::PassBuilder builder(&machine, {}, std::nullopt, &callbacks);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.registerPipelineParsingCallback([](llvm::StringRef name, llvm::FunctionPassManager& passes, auto) {
    if (name == "stack-arrays") passes.addPass(StackArrays());
    if (name == "fix-rounding") passes.addPass(FixRounding());
    if (name == "magnitude-tests") passes.addPass(MagnitudeTests());
    return name == "stack-arrays" || name == "fix-rounding" || name == "magnitude-tests";
  });
  llvm::ModulePassManager passes;
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || function.hasOptNone()) continue;
    bool isStraight = !hasLoops(function);
    if (isStraight) noteIfMostlyCalls(function);
    shortenLives(function, !isStraight);
  }
  if (machine.getTargetTriple().isX86() && !machine.getMCSubtargetInfo()->checkFeatures("+avx512vl"))
    for (llvm::Function& function : module) widenMasks(function);
}

} // namespace talus::codegen

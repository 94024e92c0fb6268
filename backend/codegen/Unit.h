// What all the functions of one LLVM module share: declarations, constants and generated helpers.
#pragma once

#include "backend/codegen/Codegen.h"
#include "backend/codegen/InPlaceResults.h"
#include "backend/codegen/Layout.h"
#include "backend/codegen/Routines.h"
#include "backend/codegen/VectorMath.h"
#include "support/FunctionRef.h"

#include <llvm/IR/DerivedTypes.h>

#include <unordered_set>

namespace llvm {
class Constant;
class Function;
class GlobalVariable;
class Module;
} // namespace llvm

namespace talus::codegen {

class CodeBuilder;

struct Target {
  std::string cpu;
  std::string features;
  std::vector<VectorRoutine> vectorMath;
};

/// The attribute of a function that makes LLVM split wider vectors among several registers.
inline constexpr const char* registerLimit = "min-legal-vector-width";

/// How many hidden parameters end those of every Talus function.
inline constexpr unsigned threadAndSite = 2;

/// A Talus function takes the parts of its arguments, then a context if it is the code of a closure, then the thread's
/// state and the caller's site. It gives the parts of its results, in a struct if there are several.
class Unit {
public:
  Unit(const Module& source, llvm::Module& output, const CodegenOptions& options, const Target& target);

  const Module& source;
  llvm::Module& output;
  llvm::LLVMContext& context;
  const CodegenOptions& options;
  const Target& target;
  Layouts layouts;
  InPlaceResults inPlaceResults{source};
  std::unordered_set<const Function*> recursiveFunctions;
  std::unordered_set<const Function*> unoptimizedFunctions;
  llvm::PointerType* pointerType;
  llvm::IntegerType* wordType;
  llvm::Type* voidType;

  llvm::FunctionType* signatureOf(Type function);
  /// The code of a function that has, or is compiled to, the Talus convention.
  llvm::Function* codeOf(const Function& function);
  llvm::Function* createFunction(llvm::FunctionType* type, const std::string& name, bool isPublic);
  llvm::FunctionCallee routine(Routine routine) { return declareRoutine(output, routine); }
  /// A C function whose result depends only on its arguments.
  llvm::FunctionCallee pureFunction(const std::string& name, llvm::Type* type, unsigned arity);

  /// A private function that `define` fills the first time that it is asked for. The thread, and then the site if
  /// `takesSite`, are added to its parameters.
  llvm::Function* helper(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters,
                         bool takesSite, FunctionRef<void(CodeBuilder&, PartsRef arguments)> define);

  /// The address of a constant copy of the text, which ends in a zero byte.
  llvm::Constant* text(std::string_view content);
  /// An array of these constants.
  llvm::Constant* table(PartsRef elements);
  /// A global's memory: the value, and after it a byte that says whether it has been set.
  llvm::GlobalVariable* storageOf(std::string_view global, Type type);
  /// The addresses of the JVP and the VJP, in that order.
  llvm::GlobalVariable* tableOf(const Witness& witness);

private:
  llvm::GlobalVariable* createConstant(llvm::Constant* content, const char* name);
  void describeParameters(llvm::Function& code, const Function& function);

  std::map<std::string, llvm::Constant*, std::less<>> texts;
  std::unordered_map<const Function*, llvm::Function*> functions;
  std::unordered_map<std::string_view, const Global*> globals;
};

/// Fills `output` with the module's functions, tables and entry points.
void emitModule(const Module& source, llvm::Module& output, const CodegenOptions& options, const Target& target);

} // namespace talus::codegen

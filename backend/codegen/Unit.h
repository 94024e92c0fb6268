// What all the functions of one LLVM module share: declarations, constants and generated helpers.
#pragma once

#include "backend/codegen/Codegen.h"
#include "backend/codegen/InPlaceResults.h"
#include "backend/codegen/Layout.h"
#include "backend/codegen/Routines.h"
#include "backend/codegen/ShardPlan.h"
#include "backend/codegen/Signature.h"
#include "backend/codegen/VectorMath.h"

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

/// What all the shards of a module know of it.
struct ModuleFacts {
  explicit ModuleFacts(const Module& source);

  const Module& source;
  InPlaceResults inPlaceResults;
  std::unordered_set<const Function*> recursiveFunctions;
  std::unordered_set<const Function*> unoptimizedFunctions;
  std::unordered_map<std::string_view, const Global*> globals;
  /// Empty if the module becomes one object.
  std::optional<ShardPlan> plan;
};

class Unit {
public:
  /// `shard` is null for the whole module, and for a shard that defines none of its functions.
  Unit(const ModuleFacts& facts, const ShardContents* shard, llvm::Module& output, const CodegenOptions& options,
       const Target& target);

  const ModuleFacts& facts;
  const Module& source;
  llvm::Module& output;
  llvm::LLVMContext& context;
  const CodegenOptions& options;
  const Target& target;
  Layouts layouts;
  llvm::PointerType* pointerType;
  llvm::IntegerType* wordType;
  llvm::Type* voidType;

  const Signature& signatureOf(Type function) {
    return signatures.try_emplace(function, function, layouts, context).first->second;
  }
  /// The code of a function that has, or is compiled to, the Talus convention.
  llvm::Function* codeOf(const Function& function);
  llvm::Function* createFunction(llvm::FunctionType* type, const std::string& name, bool isPublic);
  /// The function `startSymbol(module)`.
  llvm::Function* startOf(std::string_view module);
  llvm::FunctionCallee routine(Routine routine) { return declareRoutine(output, routine); }
  /// A C function whose result depends only on its arguments.
  llvm::FunctionCallee pureFunction(const std::string& name, llvm::Type* type, unsigned arity);

  /// A private function that `define` fills the first time that it is asked for. The thread, and then the site if
  /// `takesSite`, are added to its parameters.
  llvm::Function* helper(const std::string& name, llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters,
                         bool takesSite, FunctionRef<void(CodeBuilder&, PartsRef arguments)> define);
  /// The same for one that is called as a Talus function of this type.
  llvm::Function* helper(const std::string& name, Type function,
                         FunctionRef<void(CodeBuilder&, PartsRef arguments)> define);

  /// The address of a constant copy of the text, which ends in a zero byte.
  llvm::Constant* text(std::string_view content);
  /// The same for a text that holds a line's number. A shard refers to its place in `siteTable`, which the hub defines.
  llvm::Constant* site(std::string_view content, unsigned line);
  /// An array of these constants.
  llvm::Constant* table(PartsRef elements);
  /// A global's memory: the value, and after it a byte that says whether it has been set.
  llvm::GlobalVariable* storageOf(std::string_view global, Type type);
  /// The addresses of the JVP and the VJP, in that order.
  llvm::GlobalVariable* tableOf(const Witness& witness);
  /// Numbers the layouts of tapes anew, so that a shard does not depend on how many the others have.
  size_t numberOfTape(int64_t layout) { return tapeNumbers.try_emplace(layout, tapeNumbers.size()).first->second; }

  /// The symbol and the bytes.
  std::pair<std::string, std::string> siteTable;

private:
  llvm::Function* declare(const Function& function);
  llvm::GlobalVariable* createConstant(llvm::Constant* content, const char* name);
  void describeParameters(llvm::Function& code, const Function& function);

  const ShardContents* shard;
  std::map<std::string, llvm::Constant*, std::less<>> texts;
  std::map<std::string, llvm::Constant*, std::less<>> sites;
  std::unordered_map<Type, Signature> signatures;
  std::map<int64_t, size_t> tapeNumbers;
  std::unordered_map<const Function*, llvm::Function*> functions;
};

void emitFunctions(Unit& unit, std::span<const Function* const> functions);
/// Emits the module's start, `main`, globals and witness tables, and the site tables of its other shards.
void emitHub(Unit& unit, std::span<const std::pair<std::string, std::string>> siteTables);

} // namespace talus::codegen

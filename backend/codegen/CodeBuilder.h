// Emits the operations on values that TIL functions and generated helpers both need.
#pragma once

#include "backend/codegen/Unit.h"

#include <llvm/IR/IRBuilder.h>

namespace talus::codegen {

/// What is known of the memory that a load or store touches.
struct Aliasing {
  /// A tag of type-based alias analysis, to use in place of each `Slot::aliasTag`.
  llvm::MDNode* tag = nullptr;
  /// The alias scopes that the memory is in, and those that it is not in.
  llvm::MDNode* scopes = nullptr;
  llvm::MDNode* otherScopes = nullptr;
};

struct TypedParts {
  Type type;
  Parts parts;
  /// As an argument: whether the call must consume or destroy it.
  bool isOwned = false;
};

class CodeBuilder : public llvm::IRBuilder<> {
public:
  /// Starts the body of a function whose last parameters are the thread and, if `takesSite`, the site.
  CodeBuilder(Unit& unit, llvm::Function& function, bool takesSite = true);

  Unit& unit;
  llvm::Function& function;
  llvm::Value* thread = nullptr;

  /// Sets the line that is blamed for whatever stops next. With no location, it is the caller's.
  void setSite(Location location) { blamed = location; }
  llvm::Value* site();

  llvm::ConstantInt* word(int64_t number) { return llvm::ConstantInt::getSigned(unit.wordType, number); }
  llvm::Value* notNegative(llvm::Value* number);
  llvm::Value* callRoutine(Routine routine, PartsRef arguments) { return CreateCall(unit.routine(routine), arguments); }
  /// The function's arguments before the thread.
  Parts arguments() const;
  /// Cuts a run of parts into values of these types.
  std::vector<TypedParts> split(PartsRef parts, const std::vector<Type>& types);

  // Control flow (CodeBuilder.cpp)
  llvm::BasicBlock* createBlock(const char* name);
  /// Continues in a block from `createBlock`, which is placed after all others.
  void enter(llvm::BasicBlock* block);
  void when(llvm::Value* condition, FunctionRef<void()> body);
  /// Gives `usual`, unless `isRare` holds, and then what `rare` gives.
  Parts unlessRarely(llvm::Value* isRare, PartsRef usual, FunctionRef<Parts()> rare);
  void forEach(llvm::Value* begin, llvm::Value* end, FunctionRef<void(llvm::Value* index)> body);
  /// Gives the loop that ends in `latch` one of LLVM's hints, in place of any earlier one.
  void setLoopHint(llvm::BasicBlock& latch, const char* name, llvm::Constant* argument = nullptr);
  /// How wide a vector this function keeps in one register.
  unsigned registerBits() const;
  /// `stop` emits a call that does not return.
  void stopUnless(llvm::Value* condition, FunctionRef<void()> stop);
  void check(llvm::Value* condition, std::string_view message, llvm::ArrayRef<TypedParts> details = {});
  void returnParts(PartsRef parts);

  // Memory (CodeBuilder.cpp)
  llvm::Value* stackRoom(uint64_t size);
  llvm::Value* offsetBy(llvm::Value* address, uint64_t bytes);
  llvm::Value* elementAddress(Type element, llvm::Value* data, llvm::Value* index);
  Parts load(Type type, llvm::Value* address, const Aliasing& aliasing = {});
  void store(Type type, PartsRef parts, llvm::Value* address, const Aliasing& aliasing = {});
  /// Tells LLVM what an instruction that reads or writes this slot may touch.
  void annotate(llvm::Instruction* access, const Slot& slot, const Aliasing& aliasing);
  /// A field of `runtime::ThreadHeader`.
  llvm::Value* loadFromThread(size_t offset, llvm::Type* type);
  void storeInThread(size_t offset, llvm::Value* value);
  Parts defaultOf(Type type);

  // Ownership (Lifetime.cpp)
  llvm::Value* allocate(Type element, llvm::Value* count);
  Parts copy(Type type, PartsRef parts);
  void destroy(Type type, PartsRef parts);
  void destroyAt(Type type, llvm::Value* address, const Aliasing& aliasing = {});
  /// A `runtime::Destroyer`.
  llvm::Function* destroyerOf(Type type);

  // Calls (Calls.cpp). Each copies or destroys arguments as the callee's parameters require.
  struct Callee {
    TypedParts value;
    /// Null if the code is known only at run time.
    const Function* known = nullptr;
  };
  Parts call(const Callee& callee, llvm::ArrayRef<TypedParts> arguments);
  /// Starts a Talus function, which `returnParts` then ends as its signature says. Gives the parts of its arguments.
  Parts takeArguments(const Signature& own);
  /// The function as a thin value.
  llvm::Function* addressOf(const Function& callee);
  /// Consumes the callee and the captures.
  Parts makeClosure(Type closure, const Callee& callee, llvm::ArrayRef<TypedParts> captures);
  std::vector<Parts> parallelMap(const Callee& callee, llvm::Value* count, llvm::ArrayRef<TypedParts> arguments);

private:
  llvm::Value* copyElements(Type element, llvm::Value* data, llvm::Value* count);
  void destroyElements(Type element, llvm::Value* data, llvm::Value* count);
  void releaseContext(llvm::Value* context);
  llvm::Function* contextDestroyerOf(Type captured);
  void checkStack();
  Parts callTalus(const Callee& callee, Parts arguments);
  Parts callC(const Function& callee, PartsRef arguments);
  Parts callRuntime(const Function& callee, llvm::ArrayRef<TypedParts> arguments);
  llvm::Function* closureCode(Type closure, const Callee& callee, Type captured);

  Parts loadFrame(const Signature::Side& side, llvm::Value* frame, PartsRef others);
  /// Gives the parts that are not in the frame.
  Parts storeFrame(const Signature::Side& side, llvm::Value* frame, PartsRef parts);

  const Signature* signature = nullptr;
  unsigned hiddenCount;
  llvm::Value* callerSite = nullptr;
  Location blamed;
};

Parts joined(llvm::ArrayRef<TypedParts> values);

} // namespace talus::codegen

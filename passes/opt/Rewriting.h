// What the optimizer's passes share.
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"

namespace talus {

/// A forward sweep in which a visitor may put other instructions in the place of each one.
class Rewriter {
public:
  explicit Rewriter(Function& function) : function(function) {}

  /// Gets an instruction after those in its regions, with a builder that adds before it. Gives whether it stays.
  using Visitor = FunctionRef<bool(Builder&, Inst&)>;
  void run(Visitor visitor) { rewrite(function.entry(), visitor); }

  /// Takes effect in the instructions that are yet to be visited.
  void replace(const Value* value, Value* replacement) { replacements[value] = replacement; }
  void replace(ValueSpan values, ValueSpan replacementValues);
  /// Makes the replacements take effect in the instructions that came before them too.
  void applyReplacements() {
    run([](Builder&, Inst&) { return true; });
  }

private:
  void rewrite(Block& block, Visitor visitor);

  Function& function;
  ValueTable<Value*> replacements;
};

/// Drops those of the last `kept.size()` entries for which `kept` is false.
template <class T> void keepAmongLast(std::vector<T>& entries, const std::vector<bool>& kept) {
  size_t first = entries.size() - kept.size();
  size_t size = first;
  for (size_t i = 0; i < kept.size(); ++i)
    if (kept[i]) entries[size++] = entries[first + i];
  entries.resize(size);
}

/// Likewise for an instruction's results or a block's arguments, which are numbered anew.
void keepDefinitions(Values& values, const std::vector<bool>& kept);
/// Drops results of an `if`, `for` or `while`, with what is yielded and carried for them.
void keepResults(Inst& inst, const std::vector<bool>& kept);

inline bool isLoop(const Inst& inst) { return inst.op == Op::For || inst.op == Op::While; }
/// Whether a `checkpoint` marks this loop.
bool isCheckpointed(const Inst& loop);
/// Whether `differentiate` has yet to see the calls of this function as they were written.
inline bool mustStayWhole(const Function& function) { return !function.rules.empty() || function.recompute; }

/// Whether it has a whole body, with no generics and with one block in each region.
bool isStructured(const Function& function);
std::vector<Function*> structuredFunctions(const Module& module);
bool isPlainClosure(Type type);

/// The number of instructions, constants aside.
size_t sizeOf(const Block& block);
ValueTable<unsigned> countUses(const Function& function);

/// Removes the functions that nothing can reach.
bool removeDeadFunctions(Module& module);
/// The functions that are needed whether or not the module's code refers to them.
std::vector<Function*> rootFunctions(const Module& module);
/// Those that its body and its rules name.
std::vector<Function*> functionsNeededBy(const Function& function);

} // namespace talus

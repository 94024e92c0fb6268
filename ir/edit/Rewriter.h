#pragma once

#include "ir/Builder.h"

namespace talus {

/// A forward sweep over a function, in which a visitor may add instructions around each one, move it, or drop it.
/// It takes time in the size of the function, however much changes.
///
///   rewriter.run([&](Builder& before, Inst& inst) {
///     if (inst.op != Op::Negate) return true;
///     rewriter.replace(inst.result(), before.subtract(zero, inst.as<op::Negate>().operand));
///     return false;
///   });
class Rewriter {
public:
  explicit Rewriter(Function& function) : function(function) {}

  /// Gets an instruction after those in its regions, with a builder that adds before it. Gives whether it stays.
  /// To move it into new code, `insert` it there and give false.
  using Visitor = FunctionRef<bool(Builder& before, Inst&)>;
  void run(Visitor visitor);
  /// For the visitor: adds after the instruction. What it adds is not visited, and sees no replacement.
  Builder after(const Builder& before) { return before.in(later); }

  /// Takes effect in the instructions that are yet to be visited.
  void replace(const Value* value, Value* replacement) {
    replacements[value] = replacement;
    hasReplacements = true;
  }
  void replace(ValueSpan values, ValueSpan replacementValues);
  /// Makes the replacements take effect in the whole function.
  void applyReplacements();

private:
  void rewrite(Block& block, Visitor visitor);
  void applyReplacements(Inst& inst) const;

  Function& function;
  ValueTable<Value*> replacements;
  bool hasReplacements = false;
  /// Holds what `after` adds, until the visitor has returned.
  Block later;
};

} // namespace talus

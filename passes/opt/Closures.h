// The steps of `resolve-closures`.
#pragma once

#include "ir/Builder.h"
#include "ir/Module.h"
#include "ir/Views.h"
#include "passes/analysis/Effects.h"

#include <map>
#include <unordered_set>

namespace talus {

/// A `closure` of a `function_ref`.
struct KnownClosure {
  Function* code;
  /// They point into the instruction.
  ValueSpan captures;
};

inline std::optional<KnownClosure> knownClosure(const Value* value) {
  auto closure = value->match<op::Closure>();
  Function* code = closure ? directFunction(closure->code) : nullptr;
  return code ? std::optional(KnownClosure{code, closure->captures}) : std::nullopt;
}

/// Turns each choice between known closures into one known closure, which captures the condition.
bool mergeClosureChoices(Module& module, Function& function);

/// Whether it is the library's `_alongCaptures`, whose calls must stay until `bindCaptureDirections` has seen them.
bool isAlongCaptures(const Function& function);
/// Replaces each call of that on a known closure by the closure's derivative along a direction in its captures.
bool bindCaptureDirections(Module& module, Function& function);

/// Makes the known closures that the initializer stores in globals known to their readers, and gives those
/// readers. `published` holds the globals that are done.
std::vector<Function*> publishClosureGlobals(Module& module, std::unordered_set<std::string_view>& published);

/// Copies functions for the known closures that they get as arguments or captures.
/// A copy drops those parameters, and takes the closures' captures after its other ones.
class ClosureSpecializer {
public:
  ClosureSpecializer(Module& module, EffectAnalysis& effects) : module(module), effects(effects) {}

  /// Redirects the function's calls and closures to copies, whose own bodies are left for a later call.
  bool run(Function& function);
  /// The copies made since the last time.
  std::vector<Function*> takeCopies();
  /// What `function` is a copy of, or itself.
  const Function& original(const Function& function) const;

private:
  enum class Form : uint8_t {
    Closure,
    /// A `make_differentiable` of a known closure.
    Bundle,
    /// The original in a bundle that is not known.
    BundleMember,
  };
  /// What is known of the argument for one parameter.
  struct Binding {
    size_t parameter;
    Form form;
    /// Null for a BundleMember.
    Function* code;
    bool operator<(const Binding& other) const;
  };
  using Bindings = std::vector<Binding>;
  using Request = std::pair<const Function*, Bindings>;
  struct Lineage {
    const Function* original;
    /// The function whose body first needed the copy.
    const Function* requester;
  };

  /// The binding for a known argument, whose captures it appends.
  static std::optional<Binding> bind(size_t parameter, const Value* argument, Values& captures);
  /// Makes a call or a `closure` use a copy, if it gives a known closure to a known function.
  bool redirect(Builder& builder, Inst& inst);
  bool isTooDeep(const Function& callee, const Function& requester);
  Function* copyOf(Function& callee, const Bindings& bindings, const Function& requester);
  static void fillCopy(Function& copy, const Function& callee, const Bindings& bindings);
  static std::vector<Type> captureTypes(const Function& callee, const Binding& binding);
  /// Makes, inside a copy, the argument that a binding stands for.
  static Value* rebuild(Builder& builder, const Binding& binding, Type type, ValueSpan captures);

  Module& module;
  EffectAnalysis& effects;
  std::map<Request, Function*> copies;
  std::vector<std::pair<Function*, const Request*>> unfilled;
  std::unordered_map<const Function*, Lineage> lineages;
  std::vector<Function*> newCopies;
};

} // namespace talus

#pragma once

#include "frontend/sema/Declarations.h"

namespace talus::sema {

/// What a type variable can be because of the literals that have it. A later one is the narrower.
enum class Literal : uint8_t { None, Integer, Floating };

/// The type variables of one statement, and what is known of them. A constraint waits on a variable and is tried again
/// when that is bound, so the work is linear in the statement's size.
class Solver {
public:
  explicit Solver(Declarations& declarations) : declarations(declarations), context(declarations.context) {}

  const Type* fresh(Literal literal = Literal::None);
  /// A variable for each generic parameter of `decl`, under its constraints; the first ones may be `given`.
  TypeList open(const GenericDecl& decl, TypeList given = {});

  /// `type`, with its outermost part as far as it is known.
  const Type* head(const Type* type);
  const Type* resolve(const Type* type);
  bool isUnknown(const Type* type) { return head(type)->is(TypeKind::Variable) && literalOf(type) == Literal::None; }
  /// None unless `type` is still a variable.
  Literal literalOf(const Type* type);
  /// If `type` is a variable that must be a `Sequence`, the element that it must have; else null.
  const Type* requiredElement(const Type* type);
  /// For a message, with each literal as its default.
  std::string describe(const Type* type);
  /// Adds the unbound variables of `type`.
  void collectVariables(const Type* type, TypeList& found);

  /// These two may leave part of their work behind when they fail.
  bool unify(const Type* a, const Type* b);
  bool require(const Obligation& goal);
  bool tryUnify(const Type* a, const Type* b) {
    return attempt([&] { return unify(a, b); });
  }
  /// Keeps the effects of `action` only if it gives true.
  template <class Action> bool attempt(Action action) {
    Mark start = mark();
    if (action()) return true;
    undo(start);
    return false;
  }
  /// What `action` gives, with its effects undone.
  template <class Action> auto probe(Action action) {
    Mark start = mark();
    auto result = action();
    undo(start);
    return result;
  }

  /// Makes the integer literals in `type` default to Double.
  void preferDouble(const Type* type);
  /// Says what `variable` is to be if nothing else decides it.
  void addFallback(const Type* variable, const Type* type) { fallbacks.emplace_back(variable, type); }
  /// Gives the literals in `type` their defaults now.
  void applyDefaults(const Type* type);
  /// Gives every literal its default. False if some constraint could then not be met.
  bool applyAllDefaults();
  void reset();

  /// The conformance whose lack last made something fail, with its type resolved.
  std::optional<Obligation> unmet;

private:
  static constexpr unsigned none = ~0u;
  struct Variable {
    const Type* binding = nullptr;
    Literal literal = Literal::None;
    bool prefersDouble = false;
    unsigned firstWaiting = none;
  };
  struct Waiting {
    Obligation goal;
    unsigned next;
  };
  struct Mark {
    size_t variables, waiting, trail, fallbacks;
  };

  Mark mark() const { return {variables.size(), waiting.size(), trail.size(), fallbacks.size()}; }
  void undo(const Mark& mark);
  Variable& change(const Type* variable);
  bool bind(const Type* variable, const Type* type);
  bool admits(Literal literal, const Type* type);
  bool unifyTangent(const Type* stuck, const Type* other);
  bool requireOfVariable(const Type* variable, const Obligation& goal);
  void wait(const Type* variable, const Obligation& goal);
  bool solve(const Obligation& goal) { return goal.protocol ? require(goal) : unify(goal.type, goal.other); }
  bool applyDefault(const Type* variable);
  /// `type` with no variables, which may be gone by the time that it is reported.
  const Type* frozen(const Type* type);

  Declarations& declarations;
  Context& context;
  std::vector<Variable> variables;
  std::vector<Waiting> waiting;
  std::vector<std::pair<unsigned, Variable>> trail;
  std::vector<std::pair<const Type*, const Type*>> fallbacks;
  TypeList variableTypes;
};

} // namespace talus::sema

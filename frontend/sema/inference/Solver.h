// Unification, with constraints on the variables. For `max(1, x)` with `x: Double`:
//
//   T = fresh(), require(T: Comparable)    T is unknown, so the constraint waits on it
//   n = fresh(Literal::Integer)            the type of `1`: any number type
//   unify(T, n), unify(T, Double)          T is bound, so the constraint is tried again, and holds
//
// A constraint is tried only when its variable is bound, and there is no search, so the work is linear in a statement's
// size. Every change is logged on a trail, by which `attempt` and `probe` undo a trial.
#pragma once

#include "frontend/sema/decls/Declarations.h"

namespace talus::sema {

/// What the literals that have a type variable allow it to be: anything, any number, or a floating-point number.
/// Two variables that are unified get the greater of their two values.
enum class Literal : uint8_t { None, Integer, Floating };

class Solver {
public:
  explicit Solver(Declarations& declarations) : declarations(declarations), context(declarations.context) {}

  const Type* fresh(Literal literal = Literal::None);
  /// A variable for each generic parameter of `decl`, under its constraints; the first ones may be `given`.
  TypeList open(const GenericDecl& decl, TypeList given = {});

  /// `type`, with its outermost part as far as it is known.
  const Type* head(const Type* type);
  /// `type`, with all its parts as far as they are known.
  const Type* resolve(const Type* type);
  /// Whether it is an unbound variable, and not even a literal's.
  bool isUnknown(const Type* type) { return head(type)->is(TypeKind::Variable) && literalOf(type) == Literal::None; }
  /// The `head` of a checked expression's type.
  const Type* typeOf(const Expr* expr) { return head(expr->type); }
  /// Whether it is checked, and its error has been reported.
  bool isError(const Expr* expr) { return expr->type && typeOf(expr)->hasError; }
  /// The `head` of `type`, or of what it wraps if it is an optional. Null for null.
  const Type* withoutOptional(const Type* type);
  /// None unless `type` is still a variable.
  Literal literalOf(const Type* type);
  /// If `type` is a variable that must be a `Sequence`, the element that it must have; else null.
  const Type* requiredElement(const Type* type);
  /// The spelling of `type` for a message, with each open literal as its default type.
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

  Declarations& declarations;
  Context& context;

private:
  static constexpr unsigned none = ~0u;
  struct Variable {
    const Type* binding = nullptr;
    Literal literal = Literal::None;
    bool prefersDouble = false;
    unsigned firstWaiting = none;
  };
  /// A link in the list of the constraints that wait on one variable.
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
  /// `type` with its variables replaced by defaults or errors, so that it stays valid after an undo.
  const Type* frozen(const Type* type);

  std::vector<Variable> variables;
  std::vector<Waiting> waiting;
  std::vector<std::pair<unsigned, Variable>> trail;
  std::vector<std::pair<const Type*, const Type*>> fallbacks;
  TypeList variableTypes;
};

} // namespace talus::sema

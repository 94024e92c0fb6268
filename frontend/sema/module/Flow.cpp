#include "frontend/sema/module/Flow.h"

#include "frontend/ast/Walker.h"

#include <algorithm>
#include <unordered_set>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(ReadBeforeSet, "'{}' is used before it is set on every path");
TALUS_DIAGNOSTIC(ConstantSetTwice, "the constant '{}' may be set already; declare it with 'var'");
TALUS_DIAGNOSTIC(CapturedBeforeDeclaration, "'{}' is used before '{}', which it captures, has its value");
TALUS_DIAGNOSTIC(CapturesUnfinishedSelf, "this captures 'self' before '{}' is set; copy the properties that it reads "
                                         "to local constants first");
TALUS_DIAGNOSTIC(InitializerLeavesUnset, "this initializer can return without setting '{}'");
TALUS_DIAGNOSTIC(MissingReturn, "{} can reach its end without returning a value of the type '{}'");
TALUS_DIAGNOSTIC(GuardFallsThrough, "the 'else' of a 'guard' must leave with 'return', 'break', 'continue' or "
                                    "'fatalError'");

/// A variable that was declared with no value, or one field of the `self` of an initializer.
struct Slot {
  const VarDecl* variable;
  const PropertyDecl* field = nullptr;
  bool operator==(const Slot&) const = default;

  std::string str() const { return field ? format("self.{}", field->name) : std::string(variable->name); }
};

/// The slots that are unset on some path to a point, and on all paths. A read must not be of the first kind, and the
/// setting of a `let` must be of the second. A slot that is set is in neither list, so the state stays small.
struct State {
  bool isReachable = true;
  std::vector<Slot> maybeUnset, surelyUnset;

  void merge(const State& other) {
    if (!other.isReachable) return;
    if (!isReachable) return void(*this = other);
    for (const Slot& slot : other.maybeUnset)
      if (!std::ranges::count(maybeUnset, slot)) maybeUnset.push_back(slot);
    std::erase_if(surelyUnset, [&](const Slot& slot) { return !std::ranges::count(other.surelyUnset, slot); });
  }
};

const State unreachable{.isReachable = false};

bool isTrue(const Expr* condition) { return condition->is<BoolExpr>() && condition->cast<BoolExpr>().value; }

std::vector<VarDecl*> declaredWithoutValue(const Stmt& stmt) {
  const auto* binding = stmt.as<BindingStmt>();
  return binding && !binding->value ? variablesOf(stmt) : std::vector<VarDecl*>();
}

class FlowChecker : Walker {
public:
  FlowChecker(FuncDecl& function, Diagnostics& diagnostics) : function(function), diagnostics(diagnostics) {}

  void run() {
    for (const VarDecl* parameter : parametersAndSelf(function)) declared.insert(parameter);
    if (const VarDecl* instance = function.instance) {
      declared.insert(instance);
      if (!isStruct(instance->type->decl))
        addUnset({instance});
      else
        for (const PropertyDecl* field : instance->type->decl->fields) addUnset({instance, field});
    }
    visit(*function.body);
    if (!state.isReachable || function.result->isVoid()) return;
    diagnostics.error(function.body->end, MissingReturn,
                      function.role == FuncRole::Closure ? "this closure" : format("'{}'", function.name),
                      *function.result);
  }

private:
  struct Exits {
    State breaks = unreachable, continues = unreachable;
  };

  void addUnset(const Slot& slot) {
    state.maybeUnset.push_back(slot);
    state.surelyUnset.push_back(slot);
  }

  /// A test for the slots that `slot` covers: itself, or, if it names no field, all of its variable.
  static auto partOf(const Slot& slot) {
    return [slot](const Slot& each) {
      return each.variable == slot.variable && (!slot.field || each.field == slot.field);
    };
  }

  void markSet(const Slot& slot) {
    std::erase_if(state.maybeUnset, partOf(slot));
    std::erase_if(state.surelyUnset, partOf(slot));
  }

  void read(const Slot& slot, Location location, const DiagnosticKind& message = ReadBeforeSet) {
    auto unset = std::ranges::find_if(state.maybeUnset, partOf(slot));
    if (!state.isReachable || unset == state.maybeUnset.end()) return;
    diagnostics.error(location, message, *unset);
    std::erase_if(state.maybeUnset, partOf(slot));
  }

  std::optional<Slot> slotOf(const Expr& expr) const {
    if (const auto* whole = expr.as<VariableExpr>()) return Slot{whole->variable};
    const auto* field = expr.as<FieldExpr>();
    const auto* base = field ? field->base->as<VariableExpr>() : nullptr;
    if (base && base->variable == function.instance) return Slot{base->variable, field->property};
    return std::nullopt;
  }

  void write(Expr& target) {
    if (auto* tuple = target.as<TupleExpr>()) {
      for (Argument& element : tuple->elements) write(*element.value);
      return;
    }
    std::optional<Slot> slot = slotOf(target);
    if (!slot) return visit(target);
    bool isConstant = slot->field ? !slot->field->isMutable : !slot->variable->isMutable && !slot->variable->isInout;
    if (isConstant && state.isReachable) {
      if (std::ranges::count(state.surelyUnset, *slot))
        constantsSet.emplace_back(*slot, target.location);
      else
        diagnostics.error(target.location, ConstantSetTwice, *slot);
    }
    markSet(*slot);
  }

  void useCaptures(const FuncDecl* local, Location location) {
    for (const VarDecl* capture : local->captures) {
      if (capture->parent != &function) continue;
      if (declared.contains(capture))
        read({capture}, location, capture == function.instance ? CapturesUnfinishedSelf : ReadBeforeSet);
      else
        diagnostics.error(location, CapturedBeforeDeclaration, local->name.empty() ? "a closure" : local->name,
                          capture->name);
    }
  }

  void visitBranches(Expr* test, Expr* first, Expr* second) {
    visit(*test);
    State other = state;
    visit(*first);
    std::swap(state, other);
    visit(*second);
    state.merge(other);
  }

  void visit(Expr& expr) override {
    if (std::optional<Slot> slot = slotOf(expr)) return read(*slot, expr.location);
    if (auto* assign = expr.as<AssignExpr>(); assign && !assign->combine.decl) {
      visit(*assign->value);
      return write(*assign->target);
    }
    if (auto* ternary = expr.as<TernaryExpr>())
      return visitBranches(ternary->condition, ternary->whenTrue, ternary->whenFalse);
    if (auto* unwrap = expr.as<UnwrapExpr>())
      return visitBranches(unwrap->optional, unwrap->whenSome, unwrap->whenNone);
    if (expr.is<StatementExpr>()) {
      State outer = std::exchange(yields, unreachable);
      visitParts(expr);
      state = std::exchange(yields, outer);
      return;
    }
    if (auto* let = expr.as<LetExpr>()) declared.insert(let->variable);
    visitParts(expr);
    if (auto* closure = expr.as<ClosureExpr>()) {
      useCaptures(closure->function, expr.location);
      checkFlow(*closure->function, diagnostics);
    }
    if (auto* call = expr.as<CallExpr>()) useCaptures(call->callee.decl, expr.location);
    if (auto* value = expr.as<FunctionValueExpr>()) useCaptures(value->function.decl, expr.location);
    if (expr.type->is(TypeKind::Never)) state = unreachable;
  }

  void visit(Pattern& pattern) override {
    if (auto* binding = pattern.as<BindingPattern>()) declared.insert(binding->variable);
    visitParts(pattern);
  }

  void visit(Stmt& stmt) override {
    switch (stmt.kind) {
    case StmtKind::Block: visitBlock(stmt.cast<BlockStmt>()); break;
    case StmtKind::Expr: visitParts(stmt); break;
    case StmtKind::Binding:
      visitParts(stmt);
      for (const VarDecl* variable : declaredWithoutValue(stmt)) addUnset({variable});
      break;
    case StmtKind::Decl: visitDeclaration(*stmt.cast<DeclStmt>().decl); break;
    case StmtKind::If: visitIf(stmt.cast<IfStmt>()); break;
    case StmtKind::Guard: visitGuard(stmt.cast<GuardStmt>()); break;
    case StmtKind::Switch: visitSwitch(stmt.cast<SwitchStmt>()); break;
    case StmtKind::While:
    case StmtKind::Repeat:
    case StmtKind::For: visitLoop(static_cast<LoopStmt&>(stmt)); break;
    case StmtKind::Break: leave(exits[stmt.cast<BreakStmt>().target].breaks); break;
    case StmtKind::Continue: leave(exits[stmt.cast<ContinueStmt>().target].continues); break;
    case StmtKind::Return:
      if (const Expr* value = stmt.cast<ReturnStmt>().value; function.instance && !isNil(*value))
        read({function.instance}, stmt.location, InitializerLeavesUnset);
      visitParts(stmt);
      state = unreachable;
      break;
    case StmtKind::Yield:
      visitParts(stmt);
      leave(yields);
      break;
    }
    if (auto found = exits.extract(&stmt)) state.merge(found.mapped().breaks);
  }

  static bool isNil(const Expr& value) {
    return value.is<EnumCaseExpr>() && value.cast<EnumCaseExpr>().payload.empty();
  }

  void leave(State& destination) { destination.merge(std::exchange(state, unreachable)); }

  void visitBlock(BlockStmt& block) {
    visitParts(block);
    for (const Stmt* stmt : block.statements) {
      for (const VarDecl* variable : declaredWithoutValue(*stmt)) {
        // Some function reads this global, so every path through the top-level code must set it.
        if (variable->isGlobal && function.module->isMain) read({variable}, variable->location);
        markSet({variable});
      }
    }
  }

  void visitDeclaration(Decl& decl) {
    auto* local = decl.as<FuncDecl>();
    if (!local || !local->body) return;
    for (const VarDecl* snapshot : local->snapshots) {
      read({snapshot->snapshotOf}, local->location);
      declared.insert(snapshot);
    }
    checkFlow(*local, diagnostics);
  }

  void visitIf(IfStmt& stmt) {
    visitConditions(stmt.conditions);
    State other = state;
    visit(*stmt.body);
    std::swap(state, other);
    visitEach(stmt.otherwise);
    state.merge(other);
  }

  void visitGuard(GuardStmt& stmt) {
    visitConditions(stmt.conditions);
    State passed = state;
    visit(*stmt.otherwise);
    if (state.isReachable) diagnostics.error(stmt.otherwise->end, GuardFallsThrough);
    state = passed;
  }

  void visitSwitch(SwitchStmt& stmt) {
    visit(*stmt.subject);
    State before = state, after = unreachable;
    for (SwitchCase& switchCase : stmt.cases) {
      state = before;
      visitLabels(switchCase);
      visit(*switchCase.body);
      after.merge(state);
    }
    state = after;
  }

  void visitLoop(LoopStmt& loop) {
    visitEach(loop.checkpointSlots);
    bool maySkip = loop.is<ForStmt>();
    if (auto* forLoop = loop.as<ForStmt>()) visitEach(forLoop->sequence, forLoop->pattern, forLoop->guard);
    if (auto* whileLoop = loop.as<WhileStmt>()) {
      visitConditions(whileLoop->conditions);
      const Condition& first = whileLoop->conditions[0];
      maySkip = whileLoop->conditions.size() > 1 || first.pattern || !isTrue(first.value);
    }
    State before = state;
    size_t firstSet = constantsSet.size();
    visit(*loop.body);
    state.merge(exits[&loop].continues);
    // If the end of the body is reachable after it sets a constant from outside, the next iteration would set it again.
    for (size_t i = firstSet; state.isReachable && i < constantsSet.size(); ++i)
      if (auto [slot, location] = constantsSet[i];
          std::ranges::count(before.surelyUnset, slot) && !std::ranges::count(state.surelyUnset, slot))
        diagnostics.error(location, ConstantSetTwice, slot);
    if (auto* repeat = loop.as<RepeatStmt>()) {
      visit(*repeat->condition);
      if (isTrue(repeat->condition)) state = unreachable;
    } else if (maySkip) {
      state.merge(before);
    } else {
      state = unreachable;
    }
  }

  FuncDecl& function;
  Diagnostics& diagnostics;
  State state, yields = unreachable;
  std::unordered_map<const Stmt*, Exits> exits;
  std::unordered_set<const VarDecl*> declared;
  std::vector<std::pair<Slot, Location>> constantsSet;
};

} // namespace

void checkFlow(FuncDecl& function, Diagnostics& diagnostics) { FlowChecker(function, diagnostics).run(); }

} // namespace talus::sema

// Turns one checked body into raw TIL, in which a `var` is a cell and control flow is plain blocks:
//
//   var y = x                  %y = variable;  store %y, %x
//   if c { y = -y }     =>     cond_br %c, bb1, bb2
//   return y                 bb1:
//                              %0 = load %y;  %1 = negate %0;  store %y, %1;  br bb2
//                            bb2:
//                              %2 = load %y;  return %2
//
// Only a `for` that no jump leaves becomes a region here. The pass `structure` does the rest.
#pragma once

#include "frontend/ast/Queries.h"
#include "frontend/tilgen/ModuleEmitter.h"
#include "ir/Builder.h"

#include <memory>
#include <utility>

namespace talus::tilgen {

/// Emits plain blocks. Code that cannot be reached is emitted too, into blocks that join no region.
class FunctionEmitter {
public:
  FunctionEmitter(ModuleEmitter& parent, const ast::FuncDecl& decl, Function& function)
      : parent(parent), decl(decl), function(function), builder(function, function.createEntry(), function.location),
        region(&function.blocks) {}

  void emitBody();

private:
  /// A block that can be jumped to.
  struct Label {
    Block* block = nullptr;
    /// How many `for` loops are around it.
    size_t loopDepth = 0;
    bool isReached = false;
  };
  struct JumpTargets {
    Label *onBreak = nullptr, *onContinue = nullptr;
  };

  /// One step from a value to a part of it.
  struct Step {
    enum class Kind : uint8_t { Field, Element, Payload } kind;
    int field = 0;
    Value* subscript = nullptr;
    bool isNoDerivative = false;
    /// Of the part.
    Type type;
    Location location;
  };
  /// Something to read or write, whose subscripts have been evaluated. It is a part of a whole, which is a variable,
  /// what an accessor gives, or a mere value.
  struct Place {
    const ast::VarDecl* variable = nullptr;
    Value* value = nullptr;
    const ast::AccessorExpr* accessor = nullptr;
    std::unique_ptr<Place> accessorBase;
    Values accessorIndices;
    std::vector<Step> steps;
    /// While it is open for a change through an accessor: the base's value, and what is left of the whole.
    Value *openBase = nullptr, *openWhole = nullptr;
  };
  struct Path {
    Indices indices;
    Values subscripts;
  };

  /// What a `for` statement counts through.
  struct Iteration {
    Value *begin = nullptr, *end = nullptr;
    bool isReversed = false;
    /// The index is itself the element.
    bool isRange = false;
    /// `end` is one past a closed range's bound, and so may have wrapped.
    bool isClosed = false;
  };

  /// Gives new instructions a location until the end of a scope.
  class Locating {
  public:
    Locating(FunctionEmitter& emitter, Location location) : builder(emitter.builder), saved(emitter.builder.location) {
      if (location) builder.location = emitter.parent.locationFor(location);
    }
    ~Locating() { builder.location = saved; }
    Locating(const Locating&) = delete;
    Locating& operator=(const Locating&) = delete;

  private:
    Builder& builder;
    Location saved;
  };

  Type lower(const ast::Type* type) { return parent.types.lower(type); }

  // Blocks and variables (FunctionEmitter.cpp).
  Label makeLabel(const std::vector<Type>& arguments = {});
  void startBlock(Label& label);
  Successor edgeTo(Label& label, Values arguments = {});
  /// Notes that a jump leaves all the `for` loops around it but the outermost `depth`.
  void leaveLoopsDownTo(size_t depth);
  /// Ends the block. What is emitted next cannot be reached, until `startBlock`.
  void terminate(Operation terminator, std::vector<Successor> successors = {});
  void jump(Label& label, Values arguments = {});
  /// Joins the code at hand with the jumps to the label, if there are any.
  void continueAt(Label& label);
  /// Goes on if the condition holds.
  void require(Value* condition, Label& otherwise);
  void emitReturn(Value* result);
  /// With no value, the variable is set later.
  void bind(const ast::VarDecl& variable, Value* value);
  Value* readVariable(const ast::VarDecl& variable);
  void writeVariable(const ast::VarDecl& variable, Value* value);

  // Expressions (EmitExpr.cpp).
  Value* emit(const ast::Expr& expr);
  Values emitAll(const std::vector<ast::Expr*>& exprs);
  void emitForEffect(const ast::Expr& expr);
  Value* emitNumber(const ast::NumberExpr& number);
  Value* emitInterpolation(const ast::InterpolationExpr& interpolation);
  Value* emitTuple(const ast::TupleExpr& tuple);
  Value* emitEnumCase(const ast::EnumCaseExpr& expr);
  Value* emitChoice(Value* condition, Type type, FunctionRef<Value*()> ifTrue, FunctionRef<Value*()> ifFalse);
  Value* emitUnwrap(const ast::UnwrapExpr& unwrap);
  Value* emitStatementExpr(const ast::StatementExpr& expr);
  Value* emitConversion(const ast::ConvertExpr& conversion);
  Value* part(Value* base, Indices path, Type type);
  Value* hasTag(Value* enumValue, unsigned tag);

  // Places (EmitPlace.cpp).
  Place evaluatePlace(const ast::Expr& expr);
  Place evaluateAccessor(const ast::AccessorExpr& accessor);
  Path pathOf(const Place& place, Value* wholeToCheck);
  Value* extractAt(Value* whole, const Path& path, Type type);
  Value* updateAt(Value* whole, const Path& path, Value* element);
  Value* hideDerivative(const Place& place, Value* value);
  Value* callGetter(const Place& place, Value* base);
  Value* read(const Place& place);
  Value* openWhole(Place& place);
  void closeWhole(Place& place, Value* whole);
  /// Takes the value out of a place, so that it can be changed with no copy. `close` puts the new value back.
  Value* open(Place& place);
  void close(Place& place, Value* value);
  void write(Place& place, Value* value);
  void emitAssignment(const ast::AssignExpr& assignment);
  void collectTargets(const ast::Expr& target, std::vector<Place>& places);
  void assignTargets(const ast::Expr& target, Value* value, Place*& next);

  // Calls (EmitCall.cpp).
  Value* emitClosure(const ast::FuncDecl& callee, const std::vector<Type>& genericArguments, Type type);
  Value* emitCall(const ast::CallExpr& call);
  Value* emitCallOfValue(const ast::CallValueExpr& call);
  /// Evaluates the arguments, runs `call` on them, and writes back those that are `inout`. `self` comes last.
  Value* withArguments(const ast::Expr* self, const std::vector<ast::Expr*>& arguments,
                       FunctionRef<Values(Values)> call);
  /// Gives the result, then the values of the `inout` parameters.
  Values invoke(const ast::FuncDecl& callee, const ast::TypeList& genericArguments, Values arguments, Type result);
  Values apply(Value* callee, const Values& arguments, Type result);
  void appendCaptures(const ast::FuncDecl& callee, Values& values);
  bool reassociates() const;

  // Patterns (EmitPattern.cpp).
  /// Binds the pattern's variables. With no label to jump to, the pattern is known to match.
  void match(const ast::Pattern& pattern, Value* value, Label* otherwise);
  void matchEnum(const ast::EnumPattern& pattern, Value* value, Label* otherwise);
  void matchPart(const ast::Pattern& pattern, Value* base, Indices path, Label* otherwise);
  void emitConditions(const std::vector<ast::Condition>& conditions, Label& otherwise);
  void emitSwitch(const ast::SwitchStmt& statement, Label& done);
  void matchCase(const ast::SwitchCase& switchCase, Value* subject, Label& otherwise, bool isLast);

  // Statements (EmitStmt.cpp).
  void emit(const ast::Stmt& statement);
  void emitBinding(const ast::BindingStmt& binding);
  void emitDeclaration(const ast::Decl& declared);
  template <class Statement>
  void emitBreakable(const ast::Stmt& statement, void (FunctionEmitter::*emitter)(const Statement&, Label&));
  void emitLabelledBlock(const ast::BlockStmt& block, Label& done);
  void emitBlock(const ast::BlockStmt& block);
  void emitIf(const ast::IfStmt& statement, Label& done);
  void emitGuard(const ast::GuardStmt& guard);

  // Loops (EmitLoop.cpp).
  Value* evaluateSlots(const ast::LoopStmt& loop);
  void markCheckpoint(Block& body, Value* slots);
  void emitWhile(const ast::WhileStmt& loop, Label& done);
  void emitRepeat(const ast::RepeatStmt& loop, Label& done);
  void emitFor(const ast::ForStmt& loop, Label& done);
  Iteration evaluateSequence(const ast::ForStmt& loop);
  Value* elementAt(const ast::ForStmt& loop, const Iteration& iteration, Value* index);
  void finishCountedLoop(const Iteration& iteration, Region body, Block& latch);
  void finishLoopWithExits(const Iteration& iteration, const Region& body, Block* latch, Label& done);

  ModuleEmitter& parent;
  const ast::FuncDecl& decl;
  Function& function;
  Builder builder;
  /// Takes the blocks that are started.
  Region* region;
  bool isReachable = true;
  /// The value of each constant, and the cell of each variable.
  std::unordered_map<const ast::VarDecl*, Value*> bindings;
  std::unordered_map<const ast::Stmt*, JumpTargets> jumpTargets;
  /// For each `for` loop around the code at hand, whether a jump leaves it.
  std::vector<bool> loopIsLeft;
  /// Where the innermost `if` or `switch` expression takes its value.
  Label* yieldTarget = nullptr;
};

/// The tag of `Optional.some`.
inline constexpr unsigned someTag = 1;
/// The field of an enum that holds the payload of a case.
inline int payloadField(unsigned tag) { return firstPayloadField + static_cast<int>(tag); }

} // namespace talus::tilgen

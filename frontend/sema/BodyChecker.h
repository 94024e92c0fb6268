#pragma once

#include "frontend/sema/Solver.h"

namespace talus::sema {

struct Candidate {
  FuncDecl* function;
  Nearness nearness;
  /// The type in which it was looked up. Null for a free function or an operator.
  const Type* owner = nullptr;
};

/// The functions that one name can mean at one place.
struct Overloads {
  Name name;
  Location location;
  std::vector<Candidate> candidates;
  /// The `self` of those that need one.
  Expr* base = nullptr;
  bool ignoresLabels = false;
};

/// What a name or a member stands for: one of a value, a type, a module or functions.
struct Reference {
  Expr* value = nullptr;
  const Type* type = nullptr;
  Module* module = nullptr;
  Overloads functions;
};

/// An argument on its way through overload resolution. One that needs to know its type stays unchecked until the end.
struct Operand : Argument {
  /// If it names functions.
  std::optional<Overloads> functions;
  bool isChecked() const { return value->type != nullptr; }
};
using Operands = std::vector<Operand>;

/// A candidate's signature, with a type or a variable for each generic parameter.
struct Instance {
  TypeList generics, parameters;
  const Type* result;
};

/// Checks the body of one function, with the closures and functions inside it.
///
/// Types flow both ways in one pass: `check` takes the type that the context expects, as a hint, and `coerce` then
/// insists on it. Nothing is checked twice, and a choice among overloads is final.
class BodyChecker {
public:
  BodyChecker(Declarations& declarations, Diagnostics& diagnostics)
      : declarations(declarations), names(declarations.names), context(declarations.context), diagnostics(diagnostics),
        solver(declarations) {}

  /// Infers the result if the function has none yet. False if there were errors.
  bool checkFunction(FuncDecl& function);

  /// While a witness is checked: its name. It must not call a requirement of that name, which could lead back to it.
  Name hiddenRequirement;

private:
  enum class Use : uint8_t { Value, Callee, Base };

  // BodyChecker.cpp: functions, scopes, and the end of a statement.
  void checkBody(FuncDecl& function);
  void adopt(FuncDecl& local);
  void addImplicitReturn(BlockStmt& body);
  void addInitializerPrologue(FuncDecl& initializer);
  class Scope {
  public:
    explicit Scope(BodyChecker& checker);
    ~Scope();

  private:
    BodyChecker& checker;
    size_t outerStart;
  };
  void declare(Decl& local, bool mayShadow = false);
  VarDecl* makeTemporary(const Type* type, Location location);
  /// Has `slot` resolved when the statement ends.
  void track(const Type*& slot, Location location);
  void trackAll(TypeList& slots, Location location);
  void finishStatement();
  bool isTooDeep(Location location);
  /// Whether a failure to infer may be only the echo of an earlier error.
  bool isPoisoned() const { return sawErrorType || diagnostics.errorCount() != errorsBeforeStatement; }
  Expr* typed(Expr* expr, const Type* type);
  template <class T> T* make(Location location, const Type* type) {
    return static_cast<T*>(typed(context.make<T>(location), type));
  }
  Expr* errorExpr(Location location) { return make<ErrorExpr>(location, context.errorType); }
  template <class... Arguments>
  Expr* fail(Location location, const DiagnosticKind& kind, const Arguments&... arguments) {
    diagnostics.error(location, kind, arguments...);
    return errorExpr(location);
  }
  const Type* typeOf(const Expr* expr) { return solver.head(expr->type); }
  bool isError(const Expr* expr) { return expr->type && typeOf(expr)->hasError; }
  const Type* resolveType(const TypeRepr& written);
  Opener opener();

  // Expressions.cpp
  Expr* check(Expr* expr, const Type* expected = nullptr);
  Expr* checkAs(Expr* expr, const Type* type) { return coerce(check(expr, type), type); }
  Expr* checkUnchecked(Expr& expr, const Type* expected);
  Expr* checkNumber(NumberExpr& number, const Type* expected);
  void evaluate(NumberExpr& number);
  Expr* checkArray(ArrayExpr& array, const Type* expected);
  Expr* checkTuple(TupleExpr& tuple, const Type* expected);
  Expr* checkNil(Expr& nil, const Type* expected);
  Expr* checkForce(ForceExpr& force);
  Expr* checkChain(ChainExpr& chain);
  Expr* checkStatementExpr(StatementExpr& expr, const Type* expected);
  const Type* checkAlike(const std::vector<Expr**>& slots, const Type* expected);
  Expr* described(Expr* value);
  Expr* read(VarDecl& variable, Location location);
  Expr* makeField(Expr* base, unsigned index, const Type* type, PropertyDecl* property = nullptr);
  Expr* makeBool(bool value, Location location);
  Expr* makeChoice(Expr* condition, Expr* whenTrue, Expr* whenFalse);
  Expr* makeOptional(Expr* payload, const Type* optional, Location location);
  Expr* makeUnwrap(Expr* optional, VarDecl* payload, Expr* whenSome, Expr* whenNone);
  Expr* makeLet(VarDecl* variable, Expr* value, Expr* body);
  /// These two give unchecked expressions.
  Expr* makeMember(Expr* base, Name name, Location location);
  Expr* makeMethodCall(Expr* base, Name name, Argument argument);
  /// Whether it can be checked only once its type is known.
  static bool needsContext(const Expr& expr);
  /// The `.name` that an unchecked chain of members, calls and subscripts starts with; null if there is none.
  static const MemberExpr* leadingDot(const Expr& expr);
  /// The head of `type`, or of what it wraps if it is an optional. Null for null.
  const Type* withoutOptional(const Type* type);

  // Conversions.cpp
  Expr* coerce(Expr* expr, const Type* type);
  /// Unifies what must be for `from` to convert to `to`. A literal `expr` converts part by part.
  bool relate(const Expr* expr, const Type* from, const Type* to, unsigned& cost);
  bool relateParts(const Expr* expr, const Type* from, const Type* to, unsigned& cost);
  Expr* convert(Expr* expr, const Type* to);
  Expr* convertTuple(Expr* expr, const Type* to);
  Expr* convertArray(Expr* expr, const Type* to);
  Expr* convertFunction(Expr* expr, const Type* to);
  void reportMismatch(Location location, const Type* from, const Type* to);
  void reportUnmet(Location location, const Obligation& unmet);

  // References.cpp: names.
  Reference reference(Expr* expr, Use use, const Type* expected);
  Reference referenceName(NameExpr& name, Use use, const Type* expected);
  std::optional<Reference> referenceLocal(NameExpr& name, bool wantsFunction, Overloads& functions);
  std::optional<Reference> referenceImplicitMember(NameExpr& name, Use use, Overloads& functions);
  std::optional<Reference> referenceTopLevel(const std::vector<Found>& found, bool wantsFunction, Overloads& functions);
  Reference referenceInModule(Module& home, MemberExpr& member, Use use);
  Reference narrowedByLabels(Overloads functions, const std::vector<Name>& labels);
  Expr* valueOf(Reference reference, Location location, const Type* expected);
  Expr* readLocal(VarDecl& variable, Location location);
  Expr* readTopLevel(VarDecl& variable, Location location);
  void addCandidate(Overloads& functions, FuncDecl& function, Nearness nearness, const Type* owner = nullptr);
  Overloads findOperators(Name name, Location location);
  VarDecl* findSelf();

  // Members.cpp
  Reference referenceMember(MemberExpr& member, Use use, const Type* expected);
  Reference referenceLeadingDot(MemberExpr& member, Use use, const Type* expected);
  /// With no `base`, a static member.
  Reference memberOf(const Type* type, Expr* base, MemberExpr& member, Use use);
  std::optional<Reference> pickMember(const DeclList& members, const Type* type, Expr* base, MemberExpr& member,
                                      Use use);
  /// Instance and static, and whatever their access. `type` is narrowed if it is a literal's.
  DeclList findMembers(const Type*& type, Name name);
  bool hasStaticMember(const Type* type, Name name);
  bool isAccessible(const Decl& member) const;
  Expr* tupleElement(Expr* base, MemberExpr& member);
  Expr* accessProperty(PropertyDecl& property, const Type* owner, Expr* base, Location location);
  bool requireKnownParts(const Type* type, CaseDecl* enumCase, Location location);
  Reference referenceCase(CaseDecl& enumCase, const Type* type, Location location);
  Expr* reportNoMember(const Type* type, Expr* base, MemberExpr& member, const DeclList& unusable);
  Expr* checkSubscript(SubscriptExpr& subscript, const Type* expected);

  // Calls.cpp
  Expr* checkApply(ApplyExpr& apply, const Type* expected);
  Expr* delegate(Expr* self, Expr* made);
  Expr* callValue(Expr* callee, Operands& operands, Location location);
  Expr* call(Overloads& functions, Operands& operands, const Type* expected);
  Expr* callCandidate(const Candidate& candidate, Overloads& functions, Operands& operands, const Type* expected);
  void passAll(Operands& operands, const TypeList& types, const std::vector<bool>& inouts, const Type* result,
               const Type* expected);
  bool waitsForFunction(const Expr& argument, const Type* type);
  Expr* pass(Operand& operand, const Type* type, bool isInout);
  void precheck(Operand& operand, const Type* hint);
  void applyHint(const Type* result, const Type* expected);
  Expr* buildCall(FuncDecl& function, Instance& instance, std::vector<Expr*> arguments, Overloads& functions);
  Expr* callDefault(FuncDecl& provider, const TypeList& generics, Location location);
  static Operands operandsOf(const std::vector<Argument>& arguments);

  // Overloads.cpp
  struct Fit;
  /// For each operand, the index of its parameter.
  std::optional<std::vector<unsigned>> matchLabels(const FuncDecl& function, const Operands& operands,
                                                   bool ignoresLabels);
  std::optional<Instance> instantiate(const Candidate& candidate);
  static const Type* typeOfOne(const FuncDecl& function, const Instance& instance, unsigned parameter);
  /// Null if none fits, or several do equally well; `reports` says whether that is an error.
  const Candidate* choose(Overloads& functions, Operands& operands, const Type* expected, bool reports);
  std::optional<Fit> tryFit(const Candidate& candidate, const Overloads& functions, const Operands& operands,
                            const Type* expected);
  bool fitOperands(Fit& fit, const Instance& instance, const Operands& operands);
  void chargeForVariable(Fit& fit, const Type* variable, Literal before);
  bool fitsUnchecked(const Operand& operand, const Type* type);
  bool fitsFunctions(const Overloads& functions, const Type* type);
  bool checkDecidingFunction(const std::vector<Fit>& fits, Operands& operands);
  bool isBetter(const Fit& a, const Fit& b);
  bool isAsSpecific(const Fit& a, const Fit& b);
  std::string choiceKey(const Overloads& functions, const Operands& operands, const Type* expected);

  // CallErrors.cpp
  void reportLabels(const Overloads& functions, const Operands& operands);
  std::string_view adviceFor(Name name, const Operands& operands);
  void reportNoFit(const Overloads& functions, const Operands& operands);
  void reportAmbiguity(const Overloads& functions, const FuncDecl& first, const FuncDecl& second);
  void noteCandidates(const Overloads& functions);
  std::string describe(const Operand& operand);

  // Closures.cpp
  Expr* checkClosure(ClosureExpr& closure, const Type* expected);
  bool adaptParameters(ClosureExpr& closure, const Type* wanted);
  void destructureParameter(FuncDecl& function, const Type* tuple);
  Expr* functionValue(Overloads& functions, const Type* expected);
  const Type* guessFunctionType(Overloads& functions);
  /// A closure of the function type `type`, whose body is what `body` makes of its parameters.
  ClosureExpr* makeClosure(const Type* type, Location location, const std::function<Expr*(Operands&)>& body);

  // Operators.cpp
  Expr* checkUnary(UnaryExpr& unary, const Type* expected);
  Expr* checkBinary(BinaryExpr& binary, const Type* expected);
  Expr* applyOperator(Name name, Location location, std::vector<Expr*> values, const Type* expected);
  Expr* checkCoalescing(BinaryExpr& binary);
  Expr* checkNilTest(BinaryExpr& binary);
  Expr* checkInequality(BinaryExpr& binary);
  Expr* checkCompoundAssignment(BinaryExpr& binary);

  // Places.cpp: what can be changed.
  Expr* checkAssignment(AssignExpr& assign);
  Expr* checkTarget(Expr* target);
  /// `isInitialization`: a plain assignment, which may be what sets a `let`.
  bool requireMutable(Expr& place, bool isInitialization = false);
  std::string whyImmutable(const VarDecl& variable, bool isInitialization);
  Expr* makeInOut(Expr* place);
  void checkExclusiveAccess(const std::vector<Expr*>& arguments, Expr* self);

  // Statements.cpp
  void check(Stmt& stmt);
  void checkExprStmt(ExprStmt& stmt);
  void checkBlock(BlockStmt& block);
  void declareLocal(Decl& decl);
  void checkBinding(BindingStmt& binding);
  void checkConditions(std::vector<Condition>& conditions, bool mayShadow = false);
  void checkIf(IfStmt& stmt);
  void checkSwitch(SwitchStmt& stmt);
  void checkLoop(LoopStmt& loop);
  void checkForHeader(ForStmt& loop);
  void checkJump(JumpStmt& jump);
  void checkReturn(ReturnStmt& stmt);
  /// Whether each branch ends in an expression; if `isStrict`, whether that is all that each has.
  static bool givesValue(const Stmt& stmt, bool isStrict);
  /// Turns those expressions into ReturnStmts or YieldStmts.
  void giveValue(Stmt*& stmt, StmtKind kind);

  // Patterns.cpp
  void checkPattern(Pattern*& pattern, const Type* type);
  void checkTuplePattern(TuplePattern& tuple, const Type* type);
  void checkEnumPattern(Pattern*& pattern, const Type* type);
  void checkPayload(EnumPattern& pattern, const Type* type);
  void checkExprPattern(Pattern*& pattern, const Type* type);
  Expr* makeTest(VarDecl& subject, Expr* value);
  Pattern* makeOptionalPattern(Pattern* payload, Location location);
  void declareVariables(Pattern& pattern, bool mayShadow = false);
  void shareVariables(Pattern& first, Pattern& other);

  Declarations& declarations;
  Names& names;
  Context& context;
  Diagnostics& diagnostics;
  Solver solver;

  /// The innermost function or closure.
  struct {
    FuncDecl* function = nullptr;
    std::vector<Stmt*> jumpTargets;
    const Type* yieldType = nullptr;
  } current;
  FuncDecl* outermost = nullptr;

  struct Local {
    Decl* decl;
    size_t scope; ///< the `scopeStart` at its declaration
  };
  std::unordered_map<Name, std::vector<Local>> locals;
  std::vector<Name> declared;
  size_t scopeStart = 0;

  std::vector<std::pair<const Type**, Location>> openSlots;
  std::vector<NumberExpr*> openNumbers;
  unsigned errorsBeforeStatement = 0;
  bool sawErrorType = false, everSawErrorType = false, reportedDepth = false;
  unsigned depth = 0, expressionDepth = 0;
};

} // namespace talus::sema

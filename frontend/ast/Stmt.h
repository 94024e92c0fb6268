#pragma once

#include "frontend/ast/Node.h"

namespace talus::ast {

enum class PatternKind : uint8_t { Wildcard, Binding, Tuple, Enum, Expr };

/// Parentheses around one pattern make no node.
struct Pattern : Node<PatternKind> {
  using Node::Node;
  Name label; ///< as an element of a tuple or a payload
  // Checked:
  const Type* type = nullptr; ///< of the value that it matches
};

struct WildcardPattern : NodeOf<Pattern, PatternKind::Wildcard> {};

/// A name under `let`, `var` or `for`. Once checked, the patterns of one `case` share their variables.
struct BindingPattern : NodeOf<Pattern, PatternKind::Binding> {
  VarDecl* variable = nullptr;
};

struct TuplePattern : NodeOf<Pattern, PatternKind::Tuple> {
  std::vector<Pattern*> elements;
};

/// `.name`, `.name(payload…)` or `Type.name(payload…)`. The parser writes `p?` as `.some(p)`.
struct EnumPattern : NodeOf<Pattern, PatternKind::Enum> {
  TypeRepr* qualifier = nullptr;
  Name name;
  /// Once checked: one for each value that the case carries, or none to ignore them all.
  std::vector<Pattern*> payload;
  // Checked:
  CaseDecl* enumCase = nullptr;
};

/// Anything else: a literal, `nil`, a range, a constant.
struct ExprPattern : NodeOf<Pattern, PatternKind::Expr> {
  /// Once checked: a Bool that says whether `subject` matches.
  Expr* value = nullptr;
  // Checked:
  VarDecl* subject = nullptr; ///< to be bound to the matched value
};

/// One clause of an `if`, `guard` or `while`: a Bool, or `case pattern = value`.
struct Condition {
  Pattern* pattern = nullptr;
  Expr* value = nullptr;
  /// It is `let pattern = value`; for `if let x` the value is the Name `x`. The checker makes it `.some(pattern)`.
  bool unwraps = false;
  TypeRepr* annotation = nullptr;
};

enum class StmtKind : uint8_t {
  Block,
  Expr,
  Binding,
  Decl,
  If,
  Guard,
  Switch,
  While,
  Repeat,
  For,
  Break,
  Continue,
  Return,
  Yield,
};

struct Stmt : Node<StmtKind> {
  using Node::Node;
  Name label; ///< `label: for …`
};

/// A scope: a body, or `do { … }`.
struct BlockStmt : NodeOf<Stmt, StmtKind::Block> {
  std::vector<Stmt*> statements;
  Location end; ///< of the closing brace
  /// It is a function's body whose statements were left out: for a syntax error, or because no tool asked for them.
  bool isLeftOut = false;
};

/// If the value's type is Never, nothing after it runs.
struct ExprStmt : NodeOf<Stmt, StmtKind::Expr> {
  Expr* value = nullptr;
};

/// `let pattern: annotation = value`, outside a type. The parser makes one for each part of `let a = 1, b = 2`, and
/// gives `var a, b: Double` the annotation twice. With no value, the variables are set before they are read.
struct BindingStmt : NodeOf<Stmt, StmtKind::Binding> {
  Pattern* pattern = nullptr; ///< of Wildcard, Binding and Tuple only
  TypeRepr* annotation = nullptr;
  Expr* value = nullptr;
};

/// Any other declaration. For a local function, this is where its `snapshots` are taken.
struct DeclStmt : NodeOf<Stmt, StmtKind::Decl> {
  Decl* decl = nullptr;
};

struct IfStmt : NodeOf<Stmt, StmtKind::If> {
  std::vector<Condition> conditions;
  BlockStmt* body = nullptr;
  Stmt* otherwise = nullptr; ///< a Block, an If or null
};

struct GuardStmt : NodeOf<Stmt, StmtKind::Guard> {
  std::vector<Condition> conditions;
  BlockStmt* otherwise = nullptr; ///< never runs off its end
};

struct CaseLabel {
  Pattern* pattern = nullptr; ///< a Wildcard for `default`
  Expr* guard = nullptr;      ///< after `where`
};

struct SwitchCase {
  std::vector<CaseLabel> labels;
  BlockStmt* body = nullptr;
};

/// Once checked, some case always matches.
struct SwitchStmt : NodeOf<Stmt, StmtKind::Switch> {
  Expr* subject = nullptr;
  std::vector<SwitchCase> cases;
};

struct LoopStmt : Stmt {
  using Stmt::Stmt;
  BlockStmt* body = nullptr;
  Expr* checkpointSlots = nullptr; ///< the n of `@checkpoint(slots: n)`
};

/// A loop whose one condition is the literal `true` is left only by a jump; this holds for `repeat` too.
struct WhileStmt : NodeOf<LoopStmt, StmtKind::While> {
  std::vector<Condition> conditions;
};

struct RepeatStmt : NodeOf<LoopStmt, StmtKind::Repeat> {
  Expr* condition = nullptr;
};

/// Runs as: bind `walked` to `sequence`; evaluate `count` once; for each `offset` in 0..<count, if `element` matches
/// `pattern` (which can fail in `for case`) and `guard` holds, run the body.
struct ForStmt : NodeOf<LoopStmt, StmtKind::For> {
  Pattern* pattern = nullptr;
  TypeRepr* annotation = nullptr;
  Expr* sequence = nullptr;
  Expr* guard = nullptr; ///< after `where`
  // Checked:
  VarDecl *walked = nullptr, *offset = nullptr;
  Expr *count = nullptr, *element = nullptr;
};

struct JumpStmt : Stmt {
  using Stmt::Stmt;
  Name targetLabel;
  // Checked:
  Stmt* target = nullptr; ///< a loop; for `break` also a Switch, or a labelled If or Block
};
struct BreakStmt : NodeOf<JumpStmt, StmtKind::Break> {};
struct ContinueStmt : NodeOf<JumpStmt, StmtKind::Continue> {};

/// The checker writes out implicit returns, an initializer's too. Only a body whose result is Void runs off its end.
struct ReturnStmt : NodeOf<Stmt, StmtKind::Return> {
  Expr* value = nullptr; ///< may be null if the result is Void
};

/// Made by the checker: gives the innermost StatementExpr its value.
struct YieldStmt : NodeOf<Stmt, StmtKind::Yield> {
  Expr* value = nullptr;
};

} // namespace talus::ast

#pragma once

#include "frontend/ast/Node.h"

namespace talus::ast {

enum class ExprKind : uint8_t {
  // Made by the parser, and kept by the checker.
  Number,
  Bool,
  String,
  Interpolation,
  Array,
  Tuple,
  Closure,
  Ternary,
  Force,
  InOut,
  Assign,
  Discard,
  Statement,
  // Made by the checker.
  Variable,
  FunctionValue,
  Call,
  CallValue,
  Construct,
  EnumCase,
  Field,
  Index,
  Accessor,
  Unwrap,
  Let,
  Convert,
  // Made by the parser, and never in a checked tree.
  Name,
  Member,
  Apply,
  Subscript,
  Unary,
  Binary,
  Nil,
  Chain,
  Cast,
  TypeName,
  Error,
};

/// Parentheses around one expression make no node.
///
/// A *place* is what can be assigned to or passed as `inout`: a Variable, or a Field, Index, Accessor or Force of a
/// place. The checker has proved that each place that is written may be.
struct Expr : Node<ExprKind> {
  using Node::Node;
  // Checked:
  const Type* type = nullptr;
};

/// A function, with one type for each of `decl->generics`.
struct FunctionRef {
  FuncDecl* decl = nullptr;
  TypeList genericArguments;
};

/// An argument, or an element of a tuple.
struct Argument {
  Name label; ///< empty if there is none
  Expr* value = nullptr;
  bool isTrailing = false; ///< a closure after the parentheses
  Location labelLocation;  ///< set only for an editor
};

/// Its type is Int, Double, Float, a generic parameter that stands for one of them, or a type with an `initializer`.
struct NumberExpr : NodeOf<Expr, ExprKind::Number> {
  Name text; ///< as written, with no sign: `1_000`, `0xff`, `1e-3`
  bool isFloating = false;
  // Checked:
  bool isNegative = false;
  int64_t integer = 0; ///< the value, if the type is Int
  double real = 0;     ///< the value, for any other type
  /// The requirement `init(integerLiteral:)` or `init(floatLiteral:)`, if the type is made by one.
  FuncDecl* initializer = nullptr;
};

struct BoolExpr : NodeOf<Expr, ExprKind::Bool> {
  bool value = false;
};

struct StringExpr : NodeOf<Expr, ExprKind::String> {
  std::string value; ///< with escapes replaced
};

/// The parts joined. A part that is not a String is described, as `print` would.
struct InterpolationExpr : NodeOf<Expr, ExprKind::Interpolation> {
  std::vector<Expr*> parts;
};

struct ArrayExpr : NodeOf<Expr, ExprKind::Array> {
  std::vector<Expr*> elements;
};

/// `()` or two elements or more. Once checked, the labels that count are those of its type.
/// As the target of an assignment, its elements are targets.
struct TupleExpr : NodeOf<Expr, ExprKind::Tuple> {
  std::vector<Argument> elements;
};

/// Takes the values of `function->captures` as they are now. Its type is never `@differentiable`: see ConvertExpr.
struct ClosureExpr : NodeOf<Expr, ExprKind::Closure> {
  FuncDecl* function = nullptr; ///< of the role Closure
  /// It has no `in`. The parser then declares the parameters `$0` to the highest `$n` that it saw, if any.
  bool hasImplicitParameters = false;
};

/// `?:`, and once checked also `&&` and `||`.
struct TernaryExpr : NodeOf<Expr, ExprKind::Ternary> {
  Expr *condition = nullptr, *whenTrue = nullptr, *whenFalse = nullptr;
};

/// `operand!`
struct ForceExpr : NodeOf<Expr, ExprKind::Force> {
  Expr* operand = nullptr;
};

/// `&place`. Once checked, it wraps exactly the arguments (`self` too) that are passed as `inout`.
struct InOutExpr : NodeOf<Expr, ExprKind::InOut> {
  Expr* place = nullptr;
};

/// `target = value`, where the target is a place, a Discard or a Tuple of targets. `a += b` is parsed as a Binary.
struct AssignExpr : NodeOf<Expr, ExprKind::Assign> {
  Expr *target = nullptr, *value = nullptr;
  // Checked:
  /// If it has a decl, this is `target = combine(target, value)`: the place's indices are evaluated once, then the
  /// value, and then the place is read and written.
  FunctionRef combine;
};

/// `_`, as the target of an assignment.
struct DiscardExpr : NodeOf<Expr, ExprKind::Discard> {};

/// An `if` or a `switch` that stands where a value is needed. Once checked, each branch ends in a YieldStmt, or does
/// not end. The parser makes an ordinary statement of one that starts a statement.
struct StatementExpr : NodeOf<Expr, ExprKind::Statement> {
  Stmt* statement = nullptr;
};

/// Reads a local variable, a parameter, a capture or a global constant.
struct VariableExpr : NodeOf<Expr, ExprKind::Variable> {
  VarDecl* variable = nullptr;
};

/// A function as a value. It has no `self`, and is no builtin, C function or requirement: the checker wraps those, and
/// enum cases, in closures. A local function is bound to its captures.
struct FunctionValueExpr : NodeOf<Expr, ExprKind::FunctionValue> {
  FunctionRef function;
};

/// A call of a function, operator, method, initializer or requirement. A local function also needs its captures.
struct CallExpr : NodeOf<Expr, ExprKind::Call> {
  FunctionRef callee;
  Expr* self = nullptr;         ///< if the callee has a `self`; evaluated first
  std::vector<Expr*> arguments; ///< one for each parameter, with defaults filled in and variadics made an array
};

/// A call of a value of function type.
struct CallValueExpr : NodeOf<Expr, ExprKind::CallValue> {
  Expr* callee = nullptr;
  std::vector<Expr*> arguments;
};

/// A struct, or the tangent of one, made of all its fields in order.
struct ConstructExpr : NodeOf<Expr, ExprKind::Construct> {
  std::vector<Expr*> fields;
};

/// A value of an enum, or of the tangent of one. `nil` and the wrapping of a `T` in a `T?` are these too.
struct EnumCaseExpr : NodeOf<Expr, ExprKind::EnumCase> {
  CaseDecl* enumCase = nullptr;
  std::vector<Expr*> payload;
};

/// An element of a tuple, or a stored property of a struct or of its tangent.
struct FieldExpr : NodeOf<Expr, ExprKind::Field> {
  Expr* base = nullptr;
  unsigned index = 0;               ///< among the fields that the base's type has
  PropertyDecl* property = nullptr; ///< null for a tuple
};

/// `array[index]`, with an Int.
struct IndexExpr : NodeOf<Expr, ExprKind::Index> {
  Expr *array = nullptr, *index = nullptr;
};

/// A computed property or a subscript: `getter(indices…)`, or `setter(indices…, newValue)` with the base as `inout`.
struct AccessorExpr : NodeOf<Expr, ExprKind::Accessor> {
  Expr* base = nullptr; ///< null if it is static or global
  PropertyDecl* property = nullptr;
  TypeList genericArguments; ///< of the getter and the setter alike
  std::vector<Expr*> indices;
};

/// `whenSome`, with `payload` bound, if the optional holds a value; else `whenNone`. Stands for `??` and `?.`.
struct UnwrapExpr : NodeOf<Expr, ExprKind::Unwrap> {
  Expr* optional = nullptr;
  VarDecl* payload = nullptr;
  Expr *whenSome = nullptr, *whenNone = nullptr;
};

/// `body`, with `variable` bound to `value`.
struct LetExpr : NodeOf<Expr, ExprKind::Let> {
  VarDecl* variable = nullptr;
  Expr *value = nullptr, *body = nullptr;
};

struct ConvertExpr : NodeOf<Expr, ExprKind::Convert> {
  enum class Conversion : uint8_t {
    ToDifferentiable,   ///< a plain function value to the same type with `@differentiable`
    FromDifferentiable, ///< the reverse
    FromNever,          ///< the operand does not return, so it serves as any type
  };
  Conversion conversion = Conversion::FromNever;
  Expr* operand = nullptr;
};

/// An identifier, `self`, `Self`, `$0`, or an operator that stands alone; or `Matrix<Double>`.
struct NameExpr : NodeOf<Expr, ExprKind::Name> {
  Name name;
  std::vector<TypeRepr*> genericArguments;
  std::vector<Name> labels; ///< of a compound name, `f(_:at:)`; empty text for `_`
};

/// `base.name`, `base.0`, `base.init`, or `.name` with no base.
struct MemberExpr : NodeOf<Expr, ExprKind::Member> {
  Expr* base = nullptr;
  Name name;
  std::vector<TypeRepr*> genericArguments;
  std::vector<Name> labels; ///< as in NameExpr
};

/// `callee(arguments)`. `[Double](…)` is an Apply of an Array of a Name.
struct ApplyExpr : NodeOf<Expr, ExprKind::Apply> {
  Expr* callee = nullptr;
  std::vector<Argument> arguments;
};

struct SubscriptExpr : NodeOf<Expr, ExprKind::Subscript> {
  Expr* base = nullptr;
  std::vector<Argument> arguments;
};

/// Prefix `-`, `+`, `!`, `~`, `..<`, `...`, or postfix `...`.
struct UnaryExpr : NodeOf<Expr, ExprKind::Unary> {
  Name name;
  Expr* operand = nullptr;
  bool isPostfix = false;
};

/// Any infix operator but `=` and `?:`, grouped by precedence; `&&`, `??`, `..<` and `+=` too.
struct BinaryExpr : NodeOf<Expr, ExprKind::Binary> {
  Name name;
  Expr *left = nullptr, *right = nullptr;
};

struct NilExpr : NodeOf<Expr, ExprKind::Nil> {};

/// `optional?.member`, `optional?[i]` or `optional?(x)`, with all the suffixes that follow.
struct ChainExpr : NodeOf<Expr, ExprKind::Chain> {
  Expr *optional = nullptr, *rest = nullptr;
  /// Where `rest` starts: a read of the optional's payload, whose variable the checker supplies.
  VariableExpr* payload = nullptr;
};

/// `operand as target`
struct CastExpr : NodeOf<Expr, ExprKind::Cast> {
  Expr* operand = nullptr;
  TypeRepr* target = nullptr;
};

/// A type that cannot be read as an expression, as in `[Double?]()`.
struct TypeNameExpr : NodeOf<Expr, ExprKind::TypeName> {
  TypeRepr* written = nullptr;
};

/// Stands for something that was reported.
struct ErrorExpr : NodeOf<Expr, ExprKind::Error> {};

} // namespace talus::ast

#pragma once

#include "frontend/ast/Expr.h"
#include "ir/LibraryNames.h"

namespace talus::ast {

enum class DeclKind : uint8_t { Import, Var, Func, Property, Case, Nominal, Extension, TypeAlias };

/// `fileprivate` is Private outside a type and Internal inside one.
enum class Access : uint8_t { Unspecified, Private, Internal, Public };

/// Any `@name` or `@name(…)` on a declaration. The checker knows which exist, and where each may stand.
struct Attribute {
  Name name;
  Location location;
  /// Parsed as the arguments of a call: `reverse` is a Name, `wrt: (x, self)` a Tuple, `of: T.f(_:)` a Member.
  std::vector<Argument> arguments;
};

/// `subject: constraint`, or `subject == constraint`. The parser makes one for each part of `A & B`, and also for each
/// bound in `<T: A>`.
struct Requirement {
  TypeRepr *subject = nullptr, *constraint = nullptr;
  bool isSameType = false;
};

struct GenericParameter {
  Name name; ///< `S.Element` for the hidden parameter that follows from `S: Sequence`
  Location location;
  // Checked:
  const Type* declared = nullptr; ///< of the kind Parameter
  /// What the name means inside the declaration: `declared`, unless a `where` fixes it to another type.
  const Type* type = nullptr;
};

/// How far the checker has got with a declaration; it resolves them on demand.
enum class Progress : uint8_t { NotStarted, Underway, Done };

/// The range of a declaration or a parameter, in bytes from the start of its file. Empty if the checker made it.
struct Extent {
  unsigned start = 0, afterAttributes = 0, end = 0;
};

struct Decl : Node<DeclKind> {
  using Node::Node;
  Name name; ///< `init`, `subscript` and operators too
  /// The checker replaces Unspecified.
  Access access = Access::Unspecified;
  bool isStatic = false;
  std::vector<Attribute> attributes;
  Extent extent;
  Name documentation; ///< its doc comment, without the slashes
  // Checked:
  Module* module = nullptr;
  Decl* parent = nullptr; ///< the type, extension or function that it stands in
  /// It is `@_yielding`, or stands in something that is: the library's, but giving way to a program's own.
  bool isYielding = false;
  /// A variable of a pattern is Done if it was declared with a value, and stays NotStarted if it is set later.
  Progress progress = Progress::NotStarted;
};

struct GenericDecl : Decl {
  using Decl::Decl;
  std::vector<GenericParameter> ownGenerics;
  std::vector<Requirement> requirements;
  // Checked:
  /// Those of the parent, then its own, then hidden ones. A Parameter's index counts in this list.
  /// In a protocol and its extensions the first is `Self`.
  std::vector<GenericParameter> generics;
  Progress genericsProgress = Progress::NotStarted;
};

struct ImportDecl : NodeOf<Decl, DeclKind::Import> {};

/// A variable, a constant or a parameter. The parser sets `access` on those of a top-level binding.
struct VarDecl : NodeOf<Decl, DeclKind::Var> {
  bool isMutable = false; ///< `var`
  // For a parameter, or a value that a case carries:
  Name label; ///< empty for `_`; the name if only that was written (but empty in subscripts, operators and closures)
  Location labelLocation;         ///< if the label was written apart from the name
  TypeRepr* annotation = nullptr; ///< without `inout` and `...`; null only in a closure
  bool isInout = false, isVariadic = false;
  Expr* defaultValue = nullptr;
  // Checked:
  const Type* type = nullptr;
  /// A top-level `let` that a function or another module can read. It is never captured. Any other top-level
  /// variable is a local of `Module::main`.
  bool isGlobal = false;
  std::string symbol; ///< if it is global
  bool isTopLevel = false, isParameter = false;
  FuncDecl* defaultFunction = nullptr; ///< gives the default value
  VarDecl* snapshotOf = nullptr;       ///< see FuncDecl::snapshots
};

/// A checked `@differentiable`.
struct Differentiability {
  std::vector<VarDecl*> wrt; ///< in declaration order, with `self` last
  unsigned order = 1;
  Location location;
};

/// A checked `@derivative`. The rule has the original's parameters, `self` and generic parameters, index for index.
/// As in Swift, its linear function takes or gives the tangents of `wrt` with that of `self` FIRST; the tangent of an
/// `inout` parameter is an `inout` parameter of the linear function, and a Void result has none.
struct DerivativeRule {
  FuncDecl* original = nullptr;
  std::vector<VarDecl*> wrt; ///< the rule's own parameters, in declaration order, with `self` last
  bool isPullback = true;    ///< else it gives a differential
  Location location;
};

enum class FuncRole : uint8_t {
  Function,    ///< also a method or an operator
  Initializer, ///< a static function; see `FuncDecl::instance`
  Closure,
  Getter,
  Setter,       ///< the parser gives it one parameter (`newValue`); the checker puts a subscript's indices before it
  DefaultValue, ///< made by the checker: of a parameter or a stored property
  Witness,      ///< made by the checker: see Conformance
  Main,         ///< made by the checker: the top-level code
};

struct FuncDecl : NodeOf<GenericDecl, DeclKind::Func> {
  FuncRole role = FuncRole::Function;
  std::vector<VarDecl*> parameters;
  TypeRepr* resultAnnotation = nullptr;
  BlockStmt* body = nullptr; ///< null for a requirement, a builtin, a C function, and in an interface
  bool isMutating = false;
  bool isFailable = false; ///< `init?`
  // Checked:
  VarDecl* self = nullptr; ///< a further parameter, of an instance member; `isInout` if it mutates
  /// The `self` of an initializer: a local variable that starts out unset, and that the body sets whole or field by
  /// field (default values are written out) before it reads it whole.
  VarDecl* instance = nullptr;
  const Type* result = nullptr;
  /// Its name in TIL: the same in every module that sees it, and unique in a program.
  std::string symbol;
  /// A closure, or a function declared in a body. It has the generic parameters of its parent, then its own.
  bool isLocal = false;
  /// The variables of enclosing functions that it reads, itself or through local functions that it names.
  std::vector<VarDecl*> captures;
  /// Of a closure: it is written as an argument of a call, or is called on the spot, so it may change what it captures.
  bool isArgument = false;
  /// The outer variables that this closure, or another in the same call, changes. It captures these themselves, and
  /// not their values.
  std::vector<const VarDecl*> sharedVariables;
  /// A nested function sees an outer `var` as it was at the function's declaration. For each such variable this has a
  /// constant, set there to the value of its `snapshotOf`, which the body reads and captures in the variable's place.
  std::vector<VarDecl*> snapshots;
  /// A member of a protocol. A call finds its function through the Conformance of the first generic argument.
  bool isRequirement = false;
  /// Its body is stored in the module file, for importers to copy: it is `@inlinable`, `@_transparent`, generic, or
  /// takes a function.
  bool travels = false;
  bool isTransparent = false, isRecomputed = false, isReassociated = false, isPure = false, isExternC = false;
  bool isDisfavored = false, describesArguments = false, isElementwise = false;
  Name builtin;     ///< the text of `@_builtin`
  Name runtimeName; ///< the text of `@_runtime`
  std::vector<Differentiability> differentiability;
  std::vector<DerivativeRule> rules;
};

/// A `let` or `var` in a type, a subscript, or a computed `var` outside a type.
/// In a protocol or an interface, `{ get set }` gives accessors with no bodies.
struct PropertyDecl : NodeOf<GenericDecl, DeclKind::Property> {
  bool isMutable = false;        ///< `var`
  bool hasPrivateSetter = false; ///< `private(set)`
  bool isSubscript = false;
  std::vector<VarDecl*> indices;
  TypeRepr* annotation = nullptr;
  Expr* initialValue = nullptr;
  /// Null if it is stored. The checker gives a `static let` a getter: see StaticConstants.h.
  FuncDecl *getter = nullptr, *setter = nullptr;
  // Checked:
  const Type* type = nullptr;
  bool isNoDerivative = false, isShape = false;
  FuncDecl* defaultFunction = nullptr; ///< gives the initial value
};

/// The parser makes one for each name of `case a, b`.
struct CaseDecl : NodeOf<Decl, DeclKind::Case> {
  std::vector<VarDecl*> payload; ///< each with an annotation, and perhaps a label
  Expr* rawValue = nullptr;      ///< `case a = 1`
  bool isIndirect = false;       ///< it, or its enum, is `indirect`
  // Checked:
  unsigned index = 0;
};

struct NominalDecl : NodeOf<GenericDecl, DeclKind::Nominal> {
  enum class Form : uint8_t { Struct, Enum, Protocol, Builtin };
  Form form = Form::Struct;
  std::vector<TypeRepr*> inherited;
  std::vector<Decl*> members;
  // Checked (complete for every type that a checked tree mentions, imported ones too):
  std::string symbol;                ///< `Module.Outer.Name`
  std::vector<PropertyDecl*> fields; ///< the stored properties
  std::vector<CaseDecl*> cases;
  std::vector<NominalDecl*> protocols; ///< what `inherited` names
  bool isDifferentiable = false;       ///< it says so, directly or through a protocol
};

struct ExtensionDecl : NodeOf<GenericDecl, DeclKind::Extension> {
  TypeRepr* extended = nullptr;
  std::vector<TypeRepr*> inherited;
  std::vector<Decl*> members;
  // Checked:
  NominalDecl* nominal = nullptr;
  std::vector<NominalDecl*> protocols; ///< what `inherited` names
};

struct TypeAliasDecl : NodeOf<GenericDecl, DeclKind::TypeAlias> {
  TypeRepr* aliased = nullptr; ///< null for `associatedtype`
  // Checked:
  const Type* type = nullptr;
};

/// How a type meets the requirements of one protocol, not counting those that the protocol inherits.
struct Conformance {
  struct Witness {
    FuncDecl* requirement; ///< a function, an initializer, a getter or a setter
    /// Has the requirement's parameters and `self`. Its generic parameters are those of `nominal`, then those that the
    /// requirement adds to the protocol's.
    FuncDecl* function;
  };
  NominalDecl *nominal = nullptr, *protocol = nullptr;
  std::vector<Witness> witnesses;
};

struct Module {
  Name name;
  /// Everything in the file, or the files, in order. Imports are DeclStmts too.
  std::vector<Stmt*> statements;
  bool isMain = false;      ///< it is the one that is run, so it may have top-level statements
  bool isInterface = false; ///< it was parsed from an interface
  bool isLibrary = false;   ///< it is being compiled as a module of the standard library
  bool isDamaged = false;   ///< it has a syntax error
  // Checked:
  std::vector<Module*> imports; ///< direct ones, `Core` included
  /// The top-level code. Outside the main module it only sets the globals.
  FuncDecl* main = nullptr;
  std::vector<VarDecl*> globals;
  /// All that it declares or that the checker made, but for `main` and local ones; those with no body too.
  std::vector<FuncDecl*> functions;
  std::vector<NominalDecl*> types; ///< its structs, enums and protocols, nested and local ones too
  std::vector<Conformance> conformances;

  /// The standard library.
  bool isCore() const { return name == library::coreModule; }
};

} // namespace talus::ast

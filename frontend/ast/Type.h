#pragma once

#include "frontend/ast/Node.h"

namespace talus::ast {

/// A type as it was written.
struct TypeRepr {
  enum class Kind : uint8_t {
    Named,    ///< `base.name<arguments>`, with base and arguments optional; also `Void`, `Self`, `T.TangentVector`
    Array,    ///< `[arguments[0]]`
    Optional, ///< `arguments[0]?`
    Tuple,    ///< `(arguments…)`, of none, two or more; the parser drops the parentheses of `(T)`
    Function, ///< `(arguments…) -> result`
  };
  Kind kind = Kind::Named;
  Location location;
  Name name;
  TypeRepr* base = nullptr;
  std::vector<TypeRepr*> arguments;
  TypeRepr* result = nullptr;
  bool isDifferentiable = false; ///< `@differentiable(reverse) (…) -> …`
  Name label;                    ///< as an element of a tuple
  bool isInout = false;          ///< as a parameter of a function type
};

enum class TypeKind : uint8_t {
  Int,
  Bool,
  Double,
  Float,
  String,
  Never,     ///< the result of a call that does not return
  Array,     ///< of `arguments[0]`
  Nominal,   ///< the struct or enum `decl` (Optional too), with one argument for each of `decl->generics`
  Tuple,     ///< of `arguments`, with `labels`; Void is the empty tuple
  Function,  ///< from `arguments`, with `inouts`, to `result`
  Parameter, ///< the generic parameter `index` of the enclosing declaration
  Tangent,   ///< `arguments[0].TangentVector`, of a Parameter or of a Nominal that is not its own tangent
  Variable,  ///< not inferred yet; never in a checked tree
  Error,     ///< of something that was reported; never in a tree that checked
};

/// A checked type. Types are made by `Context`, and equal types share one address.
struct Type {
  TypeKind kind = TypeKind::Error;
  NominalDecl* decl = nullptr; ///< of a Nominal, and of the built-in kinds from Int to Array
  TypeList arguments;
  std::vector<Name> labels; ///< one for each element of a Tuple; empty text where there is none
  std::vector<bool> inouts; ///< one for each parameter of a Function
  const Type* result = nullptr;
  bool isDifferentiable = false;       ///< of a Function
  unsigned index = 0;                  ///< of a Parameter or a Variable
  Name name;                           ///< of a Parameter
  std::vector<NominalDecl*> protocols; ///< all that a Parameter is known to conform to
  const Type* element = nullptr;       ///< the `Element` of a Parameter that is a `Sequence`

  /// Whether a Variable, a Parameter or an Error occurs anywhere in this type.
  bool hasVariable = false, hasParameter = false, hasError = false;
  /// The number of nodes in its tree, up to a limit: 3 for `[Int?]`.
  unsigned size = 1;

  bool is(TypeKind other) const { return kind == other; }
  bool isVoid() const { return kind == TypeKind::Tuple && arguments.empty(); }
  bool isOptional() const;
  /// As the user would write it.
  std::string str() const;
};

} // namespace talus::ast

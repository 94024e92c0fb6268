// The syntax tree. The parser builds it, and the checker completes and rewrites it in place.
// In every node the parser fills in the fields above the line `// Checked:`, and the checker those below it.
#pragma once

#include "support/Location.h"

#include <cassert>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace talus::ast {

/// Text that outlives the tree: a literal, or a result of `intern`.
using Name = std::string_view;

struct Type;
struct TypeRepr;
struct Expr;
struct Pattern;
struct Stmt;
struct BlockStmt;
struct Decl;
struct VarDecl;
struct FuncDecl;
struct CaseDecl;
struct PropertyDecl;
struct NominalDecl;
struct Module;

using TypeList = std::vector<const Type*>;

/// The base of a family of nodes that are told apart by a `Kind`.
template <class Kind> struct Node {
  explicit Node(Kind kind) : kind(kind) {}

  template <class T> bool is() const { return kind == T::classKind; }
  /// This node as a `T`, or null if it is something else.
  template <class T> T* as() { return is<T>() ? static_cast<T*>(this) : nullptr; }
  template <class T> const T* as() const { return is<T>() ? static_cast<const T*>(this) : nullptr; }
  /// This node as the `T` that it is known to be.
  template <class T> T& cast() {
    assert(is<T>());
    return static_cast<T&>(*this);
  }
  template <class T> const T& cast() const {
    assert(is<T>());
    return static_cast<const T&>(*this);
  }

  Kind kind;
  /// Where a message points: at the name of a declaration, member or callee, at an operator, else at the first token.
  Location location;
};

template <class Base, auto Kind> struct NodeOf : Base {
  static constexpr auto classKind = Kind;
  NodeOf() : Base(Kind) {}
};

} // namespace talus::ast

#pragma once

#include "frontend/ast/Decl.h"
#include "frontend/ast/Stmt.h"
#include "frontend/ast/Type.h"

#include <memory>

namespace talus::ast {

/// Owns the nodes and types of one module's compilation, and those of the interfaces that it reads.
class Context {
public:
  Context();
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  template <class T> T* make() {
    T* node = new (allocate(sizeof(T))) T();
    if constexpr (!std::is_trivially_destructible_v<T>)
      destroyLater(node, [](void* address) { static_cast<T*>(address)->~T(); });
    return node;
  }
  template <class T> T* make(Location location) {
    T* node = make<T>();
    node->location = location;
    return node;
  }

  /// The one type that equals `type`.
  const Type* unique(Type type);
  const Type* arrayOf(const Type* element);
  /// With no labels if none are given.
  const Type* tuple(TypeList elements, std::vector<Name> labels = {});
  /// With no `inout` parameters if none are given.
  const Type* function(TypeList parameters, const Type* result, std::vector<bool> inouts = {},
                       bool isDifferentiable = false);
  /// An instance of a struct, an enum or a built-in type.
  const Type* nominal(NominalDecl* decl, TypeList arguments);

  const Type *intType, *boolType, *doubleType, *floatType, *stringType, *neverType, *voidType, *errorType;
  /// The declarations that stand for the built-in types, so that they can be extended.
  std::vector<NominalDecl*> builtins;
  NominalDecl* arrayDecl;

private:
  void* allocate(size_t size);
  void destroyLater(void* node, void (*destroy)(void*));
  const Type* declareBuiltin(Name name, TypeKind kind);

  struct Storage;
  std::unique_ptr<Storage> storage;
};

} // namespace talus::ast

// Makes the nodes that the checker rewrites the source to, with their types tracked. For example, `a ?? b` becomes
//
//   VarDecl* payload = build.makeTemporary(wrapped, at);
//   build.makeUnwrap(a, payload, build.read(*payload, at), b);
//
// It checks nothing: the parts must be checked already, and fit together.
#pragma once

#include "frontend/sema/inference/Inference.h"
#include "frontend/sema/lookup/Scopes.h"

namespace talus::sema {

class ExprBuilder {
public:
  ExprBuilder(Inference& inference, const Scopes& scopes) : inference(inference), scopes(scopes) {}

  template <class T> T* make(Location location, const Type* type) {
    return static_cast<T*>(inference.typed(context.make<T>(location), type));
  }
  /// Stands for something whose error has been reported.
  Expr* errorExpr(Location location) { return make<ErrorExpr>(location, context.errorType); }
  /// Reports an error, and gives an `errorExpr`.
  template <class... Arguments>
  Expr* fail(Location location, const DiagnosticKind& kind, const Arguments&... arguments) {
    inference.diagnostics.error(location, kind, arguments...);
    return errorExpr(location);
  }

  /// A constant with no name, in the innermost function.
  VarDecl* makeTemporary(const Type* type, Location location);
  Expr* read(VarDecl& variable, Location location);
  Expr* makeField(Expr* base, unsigned index, const Type* type, PropertyDecl* property = nullptr);
  Expr* makeBool(bool value, Location location);
  /// `condition ? whenTrue : whenFalse`
  Expr* makeChoice(Expr* condition, Expr* whenTrue, Expr* whenFalse);
  /// `.some(payload)`, or `nil` for null.
  Expr* makeOptional(Expr* payload, const Type* optional, Location location);
  Expr* makeUnwrap(Expr* optional, VarDecl* payload, Expr* whenSome, Expr* whenNone);
  Expr* makeLet(VarDecl* variable, Expr* value, Expr* body);
  /// Calls the `provider` of a default value. `generics` are those of the call or the type that lacks the value.
  Expr* callDefault(FuncDecl& provider, const TypeList& generics, Location location);

  // These give unchecked nodes, as the parser would.
  Expr* makeMember(Expr* base, Name name, Location location);
  Expr* makeCall(Expr* callee, std::vector<Argument> arguments);
  Expr* makeMethodCall(Expr* base, Name name, Argument argument);
  /// `.some(payload)`, or `.none` for null.
  Pattern* makeOptionalPattern(Pattern* payload, Location location);

  Inference& inference;

private:
  const Scopes& scopes;
  Declarations& declarations = inference.solver.declarations;
  Context& context = declarations.context;
};

} // namespace talus::sema

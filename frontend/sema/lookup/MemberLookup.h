// What follows a dot. For `a.count` with `a: [Double]`, this looks in `Array`, in its extensions, and in every protocol
// that `[Double]` conforms to, and keeps what the place may access.
//
// It needs no body, only a Solver and a place:
//
//   Solver solver(declarations);
//   Scopes scopes(function, diagnostics);
//   Meaning found = MemberLookup(solver, scopes, diagnostics).resolve(type, Receiver::Value, {"count"}, Use::Value);
//
// The Solver is there because a type may be partly unknown, and a lookup can settle it: `2.isMultiple(of: n)` makes the
// literal an Int.
#pragma once

#include "frontend/sema/inference/Solver.h"
#include "frontend/sema/lookup/Meaning.h"
#include "frontend/sema/lookup/Scopes.h"

namespace talus::sema {

/// What stands before the dot.
enum class Receiver : uint8_t { Value, Type };

class MemberLookup {
public:
  MemberLookup(Solver& solver, const Scopes& scopes, Diagnostics& diagnostics)
      : solver(solver), scopes(scopes), diagnostics(diagnostics) {}

  /// What `name` means in `type`, which must be neither unknown nor an error. Reports it if that is nothing.
  /// Initializers are the members `init` of a type, and subscripts are the members `subscript`.
  Meaning resolve(const Type* type, Receiver receiver, const WrittenName& name, Use use);

  /// Every member of that name, instance or static, accessible or not. If `type` is an open literal's, this may bind
  /// it, and then updates `type`.
  DeclList findMembers(const Type*& type, Name name);
  /// Whether `.name` could mean something for `type`. Binds nothing.
  bool hasStaticMember(const Type* type, Name name);
  /// Of the usable `members` of one name, the case, the property or the functions that are meant.
  std::optional<Meaning> pick(const DeclList& members, const Type* type, const WrittenName& name, Use use);

  /// Tells the index of every member that can follow the dot.
  void offerMembers(const Type* type, Receiver receiver);

  bool isAccessible(const Decl& member) const { return isAccessible(member, member.access); }
  bool isSetterAccessible(const PropertyDecl& property) const {
    return !property.hasPrivateSetter || isAccessible(property, Access::Private);
  }
  /// Reports it, and gives false, if `type` is a generic tangent whose fields (or payload of `enumCase`) depend on the
  /// generic arguments: the tangent of `Box<T>` has a field for a `T` only if that `T` is differentiable.
  bool requireKnownParts(const Type* type, CaseDecl* enumCase, Location location);

  /// Resolves `function` and adds it, unless it is a requirement that the place must not call.
  void addCandidate(Overloads& functions, FuncDecl& function, Nearness nearness, const Type* owner = nullptr);
  /// For a name like `move(by:)`, keeps the functions that have its labels.
  Meaning narrowByLabels(Overloads functions, std::span<const Name> labels);

private:
  bool isAccessible(const Decl& member, Access access) const;
  bool isHiddenRequirement(Name name) const;
  Meaning meaningOfCase(CaseDecl& enumCase, const Type* type, Location location);
  std::string listMembers(const Type* type, Receiver receiver);
  void reportNoMember(const Type* type, Receiver receiver, const WrittenName& name, const DeclList& unusable);

  Solver& solver;
  const Scopes& scopes;
  Diagnostics& diagnostics;
  Declarations& declarations = solver.declarations;
  Context& context = solver.context;
};

} // namespace talus::sema

// What a name means when no dot stands before it. The levels are searched from the inside out: locals, generic
// parameters, members of the types around the place, top-level declarations, types, and modules.
//
// The functions of all levels are overloads of each other. A variable hides everything further out, except that a call
// looks past one that holds no function:
//
//   let norm = norm(x)     // from here on, `norm` is the variable,
//   print(norm(y))         // but this still calls the function
//
// Like MemberLookup, it needs no body.
#pragma once

#include "frontend/sema/lookup/MemberLookup.h"

namespace talus::sema {

class NameLookup {
public:
  NameLookup(Solver& solver, const Scopes& scopes, MemberLookup& members, Diagnostics& diagnostics)
      : solver(solver), scopes(scopes), members(members), diagnostics(diagnostics) {}

  struct Result {
    Meaning meaning;
    /// Set if the name is short for `self.name`; of overloads, if some of them are methods.
    VarDecl* self = nullptr;
  };
  /// Reports it if the name means nothing. Where `expected` is a function type, the name is looked up as for a call.
  Result resolve(const WrittenName& name, Use use, const Type* expected = nullptr);
  /// For `Home.name`.
  Meaning resolveInModule(Module& home, const WrittenName& name, Use use);
  /// The top-level and static functions for an operator, of whatever type. There may be none.
  Overloads findOperators(Name name, Location location);
  /// Generic arguments that are left out become variables.
  const Type* resolveType(const TypeRepr& written);

private:
  // Each of these searches one level. It adds the level's functions to `functions`, and gives a result only if it
  // finds a value that ends the search.
  std::optional<Meaning> searchLocals(bool wantsFunction, Overloads& functions);
  std::optional<Meaning> searchMembers(bool wantsFunction, Overloads& functions, VarDecl*& self);
  std::optional<Meaning> searchTopLevel(const std::vector<Found>& found, bool wantsFunction, Overloads& functions);
  void offerNames();
  bool isProgramsOwn(Name name) const;
  bool isPassedOver(const Meaning& member, bool wantsFunction, const Overloads& functions);

  template <class... Arguments>
  Meaning fail(Location location, const DiagnosticKind& kind, const Arguments&... arguments) {
    diagnostics.error(location, kind, arguments...);
    return meaning::Invalid();
  }

  Solver& solver;
  const Scopes& scopes;
  MemberLookup& members;
  Diagnostics& diagnostics;
  Declarations& declarations = solver.declarations;
  Names& names = declarations.names;
};

} // namespace talus::sema

// What the checker learns that an editor asks about. The checker rewrites the tree, and drops what has an error, so the
// tree cannot say what a name in the source meant. The index can: it is told of each name as that is resolved.
//
// For completion, the editor writes `Index::placeholder` at the cursor. Where the checker looks that name up, it lists
// what it would have accepted.
#pragma once

#include "frontend/sema/decls/Names.h"

namespace talus::sema {

/// A place that names something. The checker looks up names of its own too, such as the `count` of a `for` loop's
/// sequence, so whoever reads a mention must see that the source has the name there.
struct Mention {
  enum class Kind : uint8_t {
    Declaration,      ///< `decl`
    Label,            ///< the label of the parameter `index` of `decl`: a function, a subscript or a case
    GenericParameter, ///< the generic parameter `index` among the own ones of `decl`
    Module,           ///< `module`
    TupleElement,
  };
  Kind kind = Kind::Declaration;
  Decl* decl = nullptr;
  unsigned index = 0;
  Module* module = nullptr;
  /// The function or the initializer that is called here. For a memberwise initializer or a case, it is a stand-in.
  FuncDecl* callee = nullptr;
  /// The checked read or call, if there is one.
  const Expr* value = nullptr;
  /// `callee` is only the first of several overloads, since none was chosen.
  bool isGuessed = false;
};

/// The parameters of a function, the indices of a subscript, or the payload of a case.
const std::vector<VarDecl*>& parametersOf(const Decl& decl);

/// The parameter of `function` that the argument `position` of a call is for, judged by the labels up to it. There may
/// be no such argument yet. Nothing if the labels do not fit.
std::optional<size_t> parameterFor(const FuncDecl& function, const std::vector<Argument>& arguments, size_t position);

class Index {
public:
  static constexpr Name placeholder = "_cursor_";

  /// The first mention at a place stands.
  void add(Location location, Decl& decl);
  void addModule(Location location, Module& module);
  void addTupleElement(Location location);
  void addGeneric(Location location, Name name, Decl& scope);
  /// The generic parameters that the constraints of `decl` name.
  void addRequirements(GenericDecl& decl);
  enum class Certainty : uint8_t { Guessed, Chosen };
  /// `constructed` is the struct or the case for which `function` stands in, or null.
  void addFunction(Location location, FuncDecl& function, Decl* constructed, Certainty certainty);
  void addLabel(Location location, FuncDecl& function, Decl* constructed, unsigned parameter);
  void addValue(Location location, const Expr& value);
  void addWitness(FuncDecl& requirement, Decl& member);
  /// Null if the place names nothing.
  const Mention* find(Location location) const;

  /// Each requirement of a protocol, with a member that meets it.
  std::vector<std::pair<Decl*, Decl*>> witnesses;

  /// What a call's callee may be: some overloads, or a value.
  struct Callees {
    std::vector<FuncDecl*> functions;
    const Expr* value = nullptr;
  };
  std::unordered_map<const ApplyExpr*, Callees> callees;
  /// The type of the first parameter that the argument may be for, unless that is generic. Else null.
  const Type* likelyType(const ApplyExpr& call, size_t argument);
  /// The parsed expressions that the checker has reached, with what each became; null if that is no value.
  std::unordered_map<const Expr*, Expr*> checked;

  /// Something that may stand in the placeholder's place.
  struct Offer {
    Name name;
    Nearness nearness;
    Decl* decl = nullptr;
    /// Of a tuple's element.
    std::string type;
    bool isModule = false;
  };
  std::vector<Offer> offers;
  /// The placeholder stands where an expression or a statement starts.
  bool startsExpression = false;

  enum class Wanted : uint8_t { Types, Anything };
  /// False for operators, and for the library's private names.
  static bool isOffered(Name name);
  void offerAll(const DeclList& decls, Nearness nearness, Wanted wanted);
  void offerTopLevel(const Module& home, const Module& user, const Names& names, Wanted wanted);
  /// The generic parameters and the types around `scope`, the top level of its module and its imports, and those
  /// modules.
  void offerAround(Decl& scope, const Names& names, Wanted wanted);

private:
  std::unordered_map<const void*, Mention> mentions;
};

} // namespace talus::sema

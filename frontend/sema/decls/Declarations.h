// Resolves declarations on demand, the module's and its imports', and answers questions about types.
//
// The parser leaves `func f(_ p: Point)` with the written name `Point`. The first use of `f` calls `resolve`, which
// finds that type and fills in the signature. So declarations may stand in any order, and of an import only what is
// used is resolved. Nothing here depends on the state of inference.
#pragma once

#include "frontend/sema/decls/Index.h"

#include <optional>
#include <set>
#include <span>
#include <unordered_set>

namespace talus::sema {

/// The library's types and protocols that the checker asks about most. ir/LibraryNames.h says what each is for.
struct KnownDecls {
  NominalDecl *optional, *numeric, *real, *differentiable, *tangent, *equatable, *sequence, *describable;
  NominalDecl *integerLiteral, *floatLiteral, *additive, *field, *fixedTangent;
};

/// That `type` conforms to `protocol`; or, with no protocol, that it is `other`.
struct Obligation {
  const Type* type;
  NominalDecl* protocol = nullptr;
  /// With `Sequence`: the element, if it matters.
  const Type* other = nullptr;
};

/// A stored property, or a value that a case carries, with the generic arguments of one type filled in.
struct Part {
  Decl* decl;
  Name label;
  const Type* type;
};

/// Gives the arguments of a generic type that was written without any, where they can be inferred.
using Opener = std::function<TypeList(NominalDecl&, Location)>;

class Declarations {
public:
  /// Checks a function's body, and infers its result. A property that is written `var x = 1` gets its type this way.
  using BodyCheck = void (*)(FuncDecl&, Declarations&, Diagnostics&);

  Declarations(Module& module, Context& context, const InterfaceLoader& loader, BodyCheck checkBody,
               Diagnostics& diagnostics, Index* index = nullptr);

  Module& module;
  Context& context;
  Diagnostics& diagnostics;
  /// Null unless an editor asks.
  Index* index;
  Names names;
  KnownDecls known{};

  // Declarations.cpp: signatures and the types of properties.
  void resolve(FuncDecl& function);
  void resolve(PropertyDecl& property);
  void resolve(CaseDecl& enumCase);
  void resolve(VarDecl& importedGlobal);
  /// Resolves what every user of the type needs: its fields and cases.
  void complete(NominalDecl& nominal);
  /// Of a resolved function, without its `self`.
  const Type* typeOf(const FuncDecl& function);
  /// A function that the checker writes, in `parent`.
  FuncDecl* makeFunction(FuncRole role, Name name, Decl& parent);
  VarDecl* makeParameter(FuncDecl& function, Name label, Name name, const Type* type);
  BlockStmt* bodyReturning(Expr* value);
  /// A stand-in with the signature of a case that has a payload, or (given none) of the memberwise initializer.
  /// Null if there is no such initializer.
  FuncDecl* constructorOf(const Type* type, CaseDecl* enumCase);
  /// For a result of `constructorOf`, the case or the struct that it makes. Else null.
  Decl* constructedBy(const FuncDecl& function) const;

  /// The functions and types that were resolved, of any module, in order. These lists grow while they are walked.
  std::vector<FuncDecl*> resolvedFunctions;
  std::vector<NominalDecl*> resolvedTypes;
  /// Bodies that have been checked, and whether they were free of errors.
  std::unordered_map<const FuncDecl*, bool> checkedBodies;
  /// The functions whose `@differentiable` and `@derivative` attributes have been checked.
  std::unordered_set<const FuncDecl*> checkedAttributes;
  /// The Resolver's cache: the index of the overload that won, by the candidates and the types that they were given.
  std::unordered_map<std::string, size_t> overloadChoices;

  // TypeResolution.cpp: written types.
  const Type* resolveType(const TypeRepr& written, Decl& scope, const Opener& opener = {});
  /// Null if there is no such type.
  const Type* findType(const TypeRepr& named, Decl& scope, const Opener& opener);
  const Type* findGenericParameter(Name name, Decl& scope);
  const Type* findMemberType(const Type* base, const TypeRepr& named, Decl& scope, const Opener& opener);
  const Type* findModuleType(Module& home, const TypeRepr& named, Decl& scope, const Opener& opener);
  /// The type, protocol or alias that a name, perhaps qualified, stands for. Null if none.
  Decl* findTypeDecl(const TypeRepr& named, Decl& scope);
  /// The protocol that `decl` is, or is an alias of. Null if none.
  NominalDecl* protocolMeantBy(Decl* decl);
  /// Reports what is wrong, and then gives null.
  NominalDecl* resolveProtocol(const TypeRepr& written, Decl& scope);
  void reportUnknownName(Name name, Location location, Decl& scope, std::string_view what,
                         std::span<const Name> locals = {});
  /// The type that `owner` declares or extends, as `inner` sees it; `inner` is `owner` or stands in it. In a method of
  /// `extension Array where Element == Int`, that is `[Int]`.
  const Type* selfType(GenericDecl& owner, GenericDecl& inner);
  const Type* resolveAlias(TypeAliasDecl& alias);
  /// Generic types as they were written, whose arguments are checked against their constraints at the end.
  std::vector<std::pair<const Type*, Location>> writtenInstances;

  // Generics.cpp
  void resolveGenerics(GenericDecl& decl);
  /// What a type, protocol or extension lists after its colon.
  const std::vector<NominalDecl*>& writtenProtocols(GenericDecl& source);
  /// The protocol, and all that it inherits.
  const std::vector<NominalDecl*>& withInherited(NominalDecl& protocol);
  static TypeList genericTypes(const GenericDecl& decl);

  // TypeRelations.cpp: substitution, conformance and tangents.
  /// Replaces each Parameter that has an entry in `arguments`.
  const Type* substitute(const Type* type, const TypeList& arguments);
  /// `type`, with each of its direct parts replaced.
  const Type* mapParts(const Type* type, const std::function<const Type*(const Type*)>& replace);
  const Type* optionalOf(const Type* wrapped);
  struct DeclaredConformance {
    NominalDecl* protocol;
    GenericDecl* source; ///< the type, or an extension
    Location location;
  };
  const std::vector<DeclaredConformance>& declaredConformances(NominalDecl& nominal);
  /// One step of proving a goal whose type is not a Variable: `[T]: Equatable` adds the condition `T: Equatable`. False
  /// if the goal cannot hold; else it holds if all the `conditions` do.
  bool reduce(const Obligation& goal, std::vector<Obligation>& conditions);
  /// `type` must have no variables; `Solver::require` takes one that has.
  bool conforms(const Type* type, NominalDecl* protocol);
  bool isDifferentiable(const Type* type) { return conforms(type, known.differentiable); }
  /// The `Element` of a `Sequence`; else null.
  const Type* elementOf(const Type* type);
  const Type* tangentOf(const Type* type);
  /// The fields of a struct, or the payload of `enumCase`, in `type` or in its Tangent.
  std::vector<Part> partsOf(const Type* type, CaseDecl* enumCase = nullptr);
  /// The struct or enum that `type` is an instance or the tangent of; else null.
  static NominalDecl* shapeOf(const Type* type);

private:
  void bindExtensions();
  void resolveParameters(FuncDecl& function);
  void addDefaultFunction(VarDecl& parameter, Name name, Decl& parent);
  void resolveAccessor(FuncDecl& accessor, PropertyDecl& property);
  void addSelf(FuncDecl& function);
  void addInitialValue(PropertyDecl& property);

  const Type* resolveNamed(const TypeRepr& named, Decl& scope, const Opener& opener);
  const Type* instantiate(Decl& decl, TypeList outer, const TypeRepr& named, Decl& scope, const Opener& opener);
  void indexTypeNames(const TypeRepr& named, Decl& scope);
  void addHiddenArguments(GenericDecl& decl, TypeList& arguments);

  bool reduceStructural(const Obligation& goal, std::vector<Obligation>& conditions, bool& holds);
  bool hasOneShape(const Type* tangent);
  bool isOwnTangent(const Type* type, std::unordered_set<const Type*>& assumed);
  bool isKeptInTangent(const Part& part);
  const Type* tupleTangent(const Type* tuple);

  struct PairHash {
    size_t operator()(const std::pair<const void*, const void*>& pair) const {
      return std::hash<const void*>()(pair.first) * 31 + std::hash<const void*>()(pair.second);
    }
  };
  template <class T> using PairMap = std::unordered_map<std::pair<const void*, const void*>, T, PairHash>;
  BodyCheck checkBody;
  PairMap<bool> conformanceCache;
  PairMap<FuncDecl*> constructors;
  std::unordered_map<const FuncDecl*, Decl*> constructed;
  std::unordered_map<const Type*, const Type*> tangents;
  std::unordered_map<const NominalDecl*, std::vector<NominalDecl*>> inheritedProtocols;
  std::unordered_map<const NominalDecl*, std::vector<DeclaredConformance>> conformancesByType;
  /// How many declarations are being resolved for each other's sake.
  unsigned dependencyDepth = 0;
};

/// Counts one level of recursion while it lives.
class Nesting {
public:
  explicit Nesting(unsigned& depth, bool counts = true) : depth(depth), outer(std::exchange(depth, depth + counts)) {}
  ~Nesting() { depth = outer; }

private:
  unsigned& depth;
  unsigned outer;
};

/// How long a chain of declarations may be in which each needs the next to know its type.
constexpr unsigned longestDependencyChain = 200;

} // namespace talus::sema

// Generic signatures. `func sum<S: Sequence>(_: S) where S.Element: Real` gets two parameters: `S`, and a hidden one
// named `S.Element`. A Parameter type lists the protocols that it conforms to, so a conformance can be decided from the
// type alone, without the declaration that it came from.
#include "frontend/sema/decls/Declarations.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(RequirementSubject, "a requirement must be about a generic parameter or its 'Element'");
TALUS_DIAGNOSTIC(DuplicateGenericParameter, "there is already a generic parameter '{}'");
TALUS_DIAGNOSTIC(CircularProtocol, "the protocol '{}' inherits from itself");

/// `S.Element` as one name.
std::string pathOf(const TypeRepr& written) {
  if (written.kind != TypeRepr::Kind::Named) return "";
  return (written.base ? pathOf(*written.base) + "." : "") + std::string(written.name);
}

/// The name of the hidden parameter that follows from `sequence: Sequence`.
std::string elementName(Name sequence) { return format("{}.{}", sequence, library::sequenceElementType.name); }

/// The T of `T.TangentVector == T`, written either way round; empty for any other requirement.
std::string ownTangentSubject(const Requirement& requirement) {
  if (!requirement.isSameType) return "";
  auto full = [](std::string path) { return path == "TangentVector" ? "Self.TangentVector" : path; };
  std::string left = full(pathOf(*requirement.subject)), right = full(pathOf(*requirement.constraint));
  if (left == right + ".TangentVector") return right;
  return right == left + ".TangentVector" ? left : "";
}

class SignatureBuilder {
public:
  SignatureBuilder(Declarations& declarations, GenericDecl& decl) : declarations(declarations), decl(decl) {}

  void build() {
    inherit();
    addOwnParameters();
    inferFromParameters();
    // A conformance to `Sequence` adds a hidden parameter, which further requirements may be about.
    std::vector<Requirement> open = decl.requirements;
    do std::erase_if(open, [&](const Requirement& requirement) { return addConformance(requirement); });
    while (addHiddenParameters());
    settleElements(open);
    for (const Requirement& requirement : open) shareProtocols(requirement);
    publish();
    if (open.empty()) return;
    // The `[T]` of `Element == [T]` can be resolved only once the parameters have types.
    for (const Requirement& requirement : open) addSameType(requirement);
    publish();
  }

private:
  struct Draft {
    Name name;
    Location location;
    std::vector<NominalDecl*> protocols;
    const Type* fixed = nullptr; ///< what a `where` says it is equal to
    bool isElementOfGrid = false;
    bool isSaidToBeField = false;
  };

  void inherit() {
    auto* extension = decl.as<ExtensionDecl>();
    GenericDecl* parent = extension ? extension->nominal : asGeneric(decl.parent);
    if (!parent) return;
    declarations.resolveGenerics(*parent);
    for (const GenericParameter& each : parent->generics)
      drafts.push_back(
          {each.name, each.location, each.declared->protocols, each.type == each.declared ? nullptr : each.type});
    if (extension && isGrid(extension->nominal)) drafts[0].isElementOfGrid = true;
  }

  void addOwnParameters() {
    if (auto* protocol = decl.as<NominalDecl>(); isProtocol(protocol)) {
      drafts.push_back({"Self", decl.location});
      addProtocol(drafts.back(), *protocol);
    }
    firstOwn = drafts.size();
    for (const GenericParameter& own : decl.ownGenerics) {
      if (Draft* earlier = find(own.name); earlier && earlier >= &drafts[0] + firstOwn)
        declarations.diagnostics.error(own.location, DuplicateGenericParameter, own.name);
      drafts.push_back({own.name, own.location});
    }
  }

  /// As in Swift, `func f<T>(_ m: Matrix<T>)` asks of T what `Matrix` does.
  void inferFromParameters() {
    auto* function = decl.as<FuncDecl>();
    if (!function || decl.ownGenerics.empty()) return;
    for (const VarDecl* parameter : function->parameters) inferFrom(parameter->annotation);
    inferFrom(function->resultAnnotation);
  }

  void inferFrom(const TypeRepr* written) {
    if (!written) return;
    for (const TypeRepr* argument : written->arguments) inferFrom(argument);
    inferFrom(written->result);
    if (written->kind != TypeRepr::Kind::Named || written->arguments.empty()) return;
    NominalDecl* nominal = nominalOf(declarations.findTypeDecl(*written, decl));
    if (!nominal || nominal->parent) return;
    declarations.resolveGenerics(*nominal);
    for (size_t i = 0; i < std::min(written->arguments.size(), nominal->generics.size()); ++i) {
      Draft* draft = find(pathOf(*written->arguments[i]));
      if (!draft || draft < &drafts[0] + firstOwn) continue;
      for (NominalDecl* protocol : nominal->generics[i].declared->protocols) addProtocol(*draft, *protocol);
      draft->isElementOfGrid |= isGrid(nominal);
    }
  }

  /// The T of `extension Matrix` and of `func f<T>(_ m: Matrix<T>)` is `Real`, unless it is said to be any
  /// `AlgebraicField`, or one particular type.
  void settleElements(const std::vector<Requirement>& sameTypes) {
    for (Draft& draft : drafts) {
      auto fixesIt = [&](const Requirement& each) {
        Draft *left = find(pathOf(*each.subject)), *right = find(pathOf(*each.constraint));
        return (left == &draft && !right) || (right == &draft && !left);
      };
      if (draft.isElementOfGrid && !draft.isSaidToBeField && std::ranges::none_of(sameTypes, fixesIt))
        addProtocol(draft, *declarations.known.real);
    }
  }

  Draft* find(std::string_view name) {
    for (auto draft = drafts.rbegin(); draft != drafts.rend(); ++draft)
      if (draft->name == name || (draft->name.starts_with("Self.") && draft->name.substr(5) == name)) return &*draft;
    return nullptr;
  }

  void addProtocol(Draft& draft, NominalDecl& protocol) {
    for (NominalDecl* each : declarations.withInherited(protocol))
      if (std::ranges::count(draft.protocols, each) == 0) draft.protocols.push_back(each);
  }

  /// False if the requirement must wait for a hidden parameter, or is of another kind.
  bool addConformance(const Requirement& requirement) {
    Draft* subject = find(requirement.isSameType ? ownTangentSubject(requirement) : pathOf(*requirement.subject));
    if (!subject) return false;
    NominalDecl* protocol = requirement.isSameType ? declarations.known.tangent
                                                   : declarations.resolveProtocol(*requirement.constraint, decl);
    if (!protocol) return true;
    addProtocol(*subject, *protocol);
    subject->isSaidToBeField |=
        std::ranges::count(declarations.withInherited(*protocol), declarations.known.field) != 0;
    return true;
  }

  bool addHiddenParameters() {
    size_t count = drafts.size();
    for (size_t i = 0; i < count; ++i) {
      if (std::ranges::count(drafts[i].protocols, declarations.known.sequence) == 0) continue;
      std::string name = elementName(drafts[i].name);
      if (!find(name)) drafts.push_back({intern(name), drafts[i].location});
    }
    return drafts.size() != count;
  }

  /// After `A == B`, the name A means B, which must then conform to all that A does.
  void shareProtocols(const Requirement& requirement) {
    Draft *subject = find(pathOf(*requirement.subject)), *same = find(pathOf(*requirement.constraint));
    if (!requirement.isSameType || !subject || !same || same == subject) return;
    for (NominalDecl* protocol : subject->protocols) addProtocol(*same, *protocol);
  }

  void addSameType(const Requirement& requirement) {
    const TypeRepr* other = requirement.constraint;
    Draft* subject = find(pathOf(*requirement.subject));
    if (!subject) {
      subject = find(pathOf(*requirement.constraint));
      other = requirement.subject;
    }
    if (!subject || !requirement.isSameType)
      return declarations.diagnostics.error(requirement.subject->location, RequirementSubject);
    subject->fixed = declarations.resolveType(*other, decl);
  }

  /// Makes the drafts into `decl.generics`. It goes backwards, since the type of `S` refers to that of `S.Element`.
  void publish() {
    decl.generics.assign(drafts.size(), {});
    for (size_t i = drafts.size(); i-- > 0;) {
      const Draft& draft = drafts[i];
      Type declared{
          .kind = TypeKind::Parameter, .index = unsigned(i), .name = draft.name, .protocols = draft.protocols};
      if (Draft* element = find(elementName(draft.name))) declared.element = decl.generics[element - &drafts[0]].type;
      const Type* type = declarations.context.unique(std::move(declared));
      decl.generics[i] = {draft.name, draft.location, type, draft.fixed ? draft.fixed : type};
    }
    TypeList types = Declarations::genericTypes(decl);
    for (GenericParameter& parameter : decl.generics)
      if (parameter.type != parameter.declared) parameter.type = declarations.substitute(parameter.type, types);
  }

  Declarations& declarations;
  GenericDecl& decl;
  std::vector<Draft> drafts;
  size_t firstOwn = 0;
};

} // namespace

void Declarations::resolveGenerics(GenericDecl& decl) {
  if (decl.genericsProgress != Progress::NotStarted) return;
  decl.genericsProgress = Progress::Underway;
  if (auto* nominal = decl.as<NominalDecl>()) resolvedTypes.push_back(nominal);
  SignatureBuilder(*this, decl).build();
  if (index) index->addRequirements(decl);
  decl.genericsProgress = Progress::Done;
}

TypeList Declarations::genericTypes(const GenericDecl& decl) {
  TypeList types;
  for (const GenericParameter& parameter : decl.generics) types.push_back(parameter.type);
  return types;
}

const std::vector<NominalDecl*>& Declarations::writtenProtocols(GenericDecl& source) {
  auto* nominal = source.as<NominalDecl>();
  std::vector<TypeRepr*>& written = nominal ? nominal->inherited : source.cast<ExtensionDecl>().inherited;
  std::vector<NominalDecl*>& protocols = nominal ? nominal->protocols : source.cast<ExtensionDecl>().protocols;
  if (std::exchange(source.progress, Progress::Done) == Progress::Done) return protocols;
  for (const TypeRepr* each : written)
    if (NominalDecl* protocol = resolveProtocol(*each, source)) protocols.push_back(protocol);
  if (!isProtocol(nominal)) return protocols;
  // What a protocol's `where` asks of `Self` is inherited too.
  for (const Requirement& requirement : source.requirements) {
    if (ownTangentSubject(requirement) == "Self") protocols.push_back(known.tangent);
    if (requirement.isSameType || pathOf(*requirement.subject) != "Self") continue;
    if (NominalDecl* protocol = resolveProtocol(*requirement.constraint, source)) protocols.push_back(protocol);
  }
  return protocols;
}

const std::vector<NominalDecl*>& Declarations::withInherited(NominalDecl& protocol) {
  auto [entry, isNew] = inheritedProtocols.try_emplace(&protocol, std::vector{&protocol});
  std::vector<NominalDecl*>& all = entry->second;
  for (size_t next = 0; isNew && next < all.size(); ++next) {
    for (NominalDecl* parent : writtenProtocols(*all[next])) {
      if (parent == &protocol) diagnostics.error(protocol.location, CircularProtocol, protocol.name);
      if (std::ranges::count(all, parent) == 0) all.push_back(parent);
    }
  }
  return all;
}

} // namespace talus::sema

// A witness is a small function with the requirement's signature, whose body uses the member of that name. For the
// requirement `func scaled(by: Double) -> Self`, it is
//
//   func scaled(by $0: Double) -> Circle { self.scaled(by: $0) }
//
// The type meets the requirement exactly if that body checks, so there are no separate rules for matching signatures.
#include "frontend/sema/module/Witnesses.h"

#include "frontend/sema/body/Body.h"
#include "frontend/sema/module/Derivatives.h"
#include "frontend/sema/module/Interface.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(MissingWitness, "'{}' does not conform to '{}': it needs '{}'");
TALUS_DIAGNOSTIC(ReservedConformance, "only the built-in number types can conform to '{}'");
TALUS_DIAGNOSTIC(ForeignDifferentiable, "'{}' can be made 'Differentiable' only in its own module");
TALUS_DIAGNOSTIC(TangentLeavesPartsOut,
                 "'{}' must be its own 'TangentVector', so all of its parts must be differentiable");
TALUS_DIAGNOSTIC(SequenceWithoutElement, "'{}' needs a 'typealias Element' to be a 'Sequence'");
TALUS_DIAGNOSTIC(PartNotEquatable, "'{}' cannot be 'Equatable' without an '==' of its own, since '{}' is not");

class WitnessBuilder {
public:
  WitnessBuilder(FuncDecl& requirement, const Declarations::DeclaredConformance& conformance,
                 Declarations& declarations)
      : requirement(requirement), conformance(conformance), declarations(declarations), context(declarations.context),
        location(conformance.location) {}

  /// Null if the type has no member that will do.
  FuncDecl* build() {
    declarations.resolve(requirement);
    declareSignature();
    if (FuncDecl* found = finish(makeUse())) return found;
    const Type* type = declarations.selfType(*conformance.source, *witness);
    if (conformance.protocol != declarations.known.additive || !isStruct(type->decl)) return nullptr;
    Expr* memberwise = makeMemberwise(type);
    return memberwise ? finish(memberwise) : nullptr;
  }

  /// Whether the witness only calls the library's structural `==`. That calls a type's witness if it has one, so this
  /// witness must be left out, or the two would call each other forever.
  bool isStructuralEquality() {
    FuncDecl* used = conformance.protocol == declarations.known.equatable ? usedFunction() : nullptr;
    return used && used->module->isCore() && !used->parent;
  }

private:
  FuncDecl* finish(Expr* value) {
    witness->body = declarations.bodyReturning(value);
    if (witness->result->isVoid()) discardResult();
    Diagnostics ignored;
    checkFunctionBody(*witness, declarations, ignored);
    if (ignored.hasErrors()) return nullptr;
    inheritDifferentiability();
    if (Decl* used = declarations.index ? usedMember() : nullptr) declarations.index->addWitness(requirement, *used);
    return witness;
  }

  template <class T> T* makeChecked(const Type* type) {
    auto* expr = context.make<T>(location);
    expr->type = type;
    return expr;
  }

  /// `Self(x: $0.x + $1.x, …)`, or the same for `-` and `zero`. Null unless every property is `AdditiveArithmetic`.
  Expr* makeMemberwise(const Type* type) {
    auto* whole = makeChecked<ConstructExpr>(type);
    for (const Part& part : declarations.partsOf(type)) {
      if (!declarations.conforms(part.type, conformance.protocol)) return nullptr;
      auto* call = makeChecked<CallExpr>(part.type);
      call->callee = {&requirement, {part.type}};
      for (VarDecl* parameter : witness->parameters) {
        auto* operand = makeChecked<VariableExpr>(type);
        operand->variable = parameter;
        auto* field = makeChecked<FieldExpr>(part.type);
        field->base = operand;
        field->index = whole->fields.size();
        field->property = &part.decl->cast<PropertyDecl>();
        call->arguments.push_back(field);
      }
      whole->fields.push_back(call);
    }
    return whole;
  }

  void declareSignature() {
    GenericDecl& source = *conformance.source;
    witness = declarations.makeFunction(FuncRole::Witness, requirement.name, source);
    witness->location = location;
    witness->access = Access::Public;
    witness->travels = witness->isTransparent = true;
    witness->isStatic = !requirement.self;
    witness->isMutating = requirement.isMutating;
    const Type* self = declarations.selfType(source, *witness);
    TypeList arguments{self};
    if (conformance.protocol->generics.size() > 1) arguments.push_back(declarations.elementOf(self));
    addOwnGenerics(arguments);
    for (const VarDecl* each : requirement.parameters) {
      Name name = intern(format("${}", witness->parameters.size()));
      VarDecl* parameter =
          declarations.makeParameter(*witness, each->label, name, declarations.substitute(each->type, arguments));
      parameter->isInout = each->isInout;
      witness->parameters.push_back(parameter);
    }
    witness->result = declarations.substitute(requirement.result, arguments);
    if (!requirement.self) return;
    witness->self = declarations.makeParameter(*witness, "", "self", self);
    witness->self->isInout = requirement.self->isInout;
  }

  /// The requirement's own generic parameters, renumbered to follow the type's.
  void addOwnGenerics(TypeList& arguments) {
    size_t first = arguments.size(), start = witness->generics.size();
    arguments.resize(requirement.generics.size(), context.errorType);
    witness->generics.resize(start + arguments.size() - first);
    for (size_t i = arguments.size(); i-- > first;) {
      Type renumbered = *requirement.generics[i].declared;
      renumbered.index = start + i - first;
      if (renumbered.element) renumbered.element = declarations.substitute(renumbered.element, arguments);
      arguments[i] = context.unique(renumbered);
      witness->generics[renumbered.index] = {renumbered.name, location, arguments[i], arguments[i]};
    }
  }

  Expr* name(Name text) {
    auto* expr = context.make<NameExpr>(location);
    expr->name = text;
    return expr;
  }

  std::vector<Argument> argumentsOf(size_t count) {
    std::vector<Argument> arguments;
    for (size_t i = 0; i < count; ++i) {
      const VarDecl* parameter = witness->parameters[i];
      arguments.push_back({parameter->label, name(parameter->name)});
      if (!parameter->isInout) continue;
      auto* inOut = context.make<InOutExpr>(location);
      inOut->place = std::exchange(arguments.back().value, inOut);
    }
    return arguments;
  }

  Expr* makeUse() {
    bool isSetter = requirement.role == FuncRole::Setter;
    std::vector<Argument> arguments = argumentsOf(witness->parameters.size() - isSetter);
    auto* member = context.make<MemberExpr>(location);
    member->base = name(witness->self ? "self" : "Self");
    member->name = requirement.name;
    const auto* property = requirement.parent->as<PropertyDecl>();
    if (!property) {
      auto* apply = context.make<ApplyExpr>(location);
      apply->callee = isOperatorName(requirement.name) ? name(requirement.name) : member;
      apply->arguments = arguments;
      return apply;
    }
    Expr* place = member;
    if (property->isSubscript) {
      auto* subscript = context.make<SubscriptExpr>(location);
      subscript->base = member->base;
      subscript->arguments = arguments;
      place = subscript;
    }
    if (!isSetter) return place;
    auto* assign = context.make<AssignExpr>(location);
    assign->target = place;
    assign->value = name(witness->parameters.back()->name);
    return assign;
  }

  void discardResult() {
    auto* stmt = context.make<ExprStmt>(location);
    stmt->value = witness->body->statements[0]->cast<ReturnStmt>().value;
    witness->body->statements = {stmt};
  }

  Expr* checkedUse() {
    Stmt* stmt = witness->body->statements[0];
    return stmt->is<ExprStmt>() ? stmt->cast<ExprStmt>().value : stmt->cast<ReturnStmt>().value;
  }

  Decl* usedMember() {
    if (auto* field = checkedUse()->as<FieldExpr>()) return field->property;
    return usedFunction();
  }

  FuncDecl* usedFunction() {
    Expr* use = checkedUse();
    if (auto* accessor = use->as<AccessorExpr>()) return accessor->property->getter;
    return use->is<CallExpr>() ? use->cast<CallExpr>().callee.decl : nullptr;
  }

  /// What meets a `@differentiable` requirement must export those derivatives, for generic code in other modules.
  void inheritDifferentiability() {
    FuncDecl* used = usedFunction();
    if (!used || used->module != &declarations.module || used->travels || used->isRequirement ||
        used->parameters.size() != requirement.parameters.size() || !used->self != !requirement.self)
      return;
    checkDerivativeAttributes(requirement, declarations);
    checkDerivativeAttributes(*used, declarations);
    for (const Differentiability& each : requirement.differentiability) {
      Differentiability inherited{correspondingParameters(each.wrt, requirement, *used), each.order, used->location};
      auto same = std::ranges::find(used->differentiability, inherited.wrt, &Differentiability::wrt);
      if (same == used->differentiability.end())
        used->differentiability.push_back(inherited);
      else
        same->order = std::max(same->order, each.order);
    }
  }

  FuncDecl& requirement;
  const Declarations::DeclaredConformance& conformance;
  Declarations& declarations;
  Context& context;
  Location location;
  FuncDecl* witness = nullptr;
};

void checkEquatable(const Type* type, Location location, Declarations& declarations) {
  NominalDecl& nominal = *type->decl;
  if (type->hasParameter || !declarations.names.members(nominal, "==").empty() ||
      !declarations.names.topLevel(declarations.module, "==").empty())
    return;
  std::vector<Part> parts = declarations.partsOf(type);
  for (CaseDecl* enumCase : nominal.cases)
    std::ranges::copy(declarations.partsOf(type, enumCase), back_inserter(parts));
  for (const Part& part : parts)
    if (!declarations.conforms(part.type, declarations.known.equatable))
      return declarations.diagnostics.error(location, PartNotEquatable, nominal.name, *part.type);
}

/// The conditions that the protocols which the checker knows put on a conformance.
bool isPermitted(const Declarations::DeclaredConformance& conformance, Declarations& declarations) {
  const KnownDecls& known = declarations.known;
  Diagnostics& diagnostics = declarations.diagnostics;
  const Type* type = declarations.selfType(*conformance.source, *conformance.source);
  NominalDecl* protocol = conformance.protocol;
  unsigned errorsBefore = diagnostics.errorCount();
  if ((protocol == known.numeric || protocol == known.real) && !declarations.module.isCore())
    diagnostics.error(conformance.location, ReservedConformance, protocol->name);
  else if (protocol == known.differentiable && type->decl->module != &declarations.module &&
           !(type->is(TypeKind::Array) || type->isOptional()))
    diagnostics.error(conformance.location, ForeignDifferentiable, type->decl->name);
  else if (protocol->generics.size() > 1 && !declarations.elementOf(type))
    diagnostics.error(conformance.location, SequenceWithoutElement, type->decl->name);
  else if (protocol == known.tangent && !declarations.conforms(type, protocol))
    diagnostics.error(conformance.location, TangentLeavesPartsOut, *type);
  else if (protocol == known.equatable)
    checkEquatable(type, conformance.location, declarations);
  return diagnostics.errorCount() == errorsBefore;
}

} // namespace

void checkConformances(GenericDecl& source, Declarations& declarations) {
  NominalDecl& nominal = *nominalOf(&source);
  for (const Declarations::DeclaredConformance& declared : declarations.declaredConformances(nominal)) {
    if (declared.source != &source) continue;
    declarations.resolveGenerics(*declared.protocol);
    if (!isPermitted(declared, declarations)) return;
    Conformance conformance{&nominal, declared.protocol};
    for (Decl* member : declared.protocol->members) {
      auto* property = member->as<PropertyDecl>();
      for (FuncDecl* requirement :
           {property ? property->getter : member->as<FuncDecl>(), property ? property->setter : nullptr}) {
        if (!requirement) continue;
        WitnessBuilder builder(*requirement, declared, declarations);
        FuncDecl* witness = builder.build();
        if (!witness) {
          declarations.diagnostics.error(declared.location, MissingWitness, nominal.name, declared.protocol->name,
                                         printRequirement(*member));
          break;
        }
        if (builder.isStructuralEquality()) continue;
        declarations.resolvedFunctions.push_back(witness);
        conformance.witnesses.push_back({requirement, witness});
      }
    }
    declarations.module.conformances.push_back(std::move(conformance));
  }
}

} // namespace talus::sema

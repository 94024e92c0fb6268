#include "frontend/sema/body/References.h"

#include "frontend/sema/inference/Instance.h"
#include "frontend/sema/inference/Mismatch.h"
#include "frontend/sema/inference/NeedsContext.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(NotAValue, "'{}' is a {}, not a value");
TALUS_DIAGNOSTIC(MemberOfUnknownType, "the type that has '{}' is not known here; write it out");
TALUS_DIAGNOSTIC(LeftOutOfTangent, "'{}' is left out of '{}', since it is '@noDerivative' or not differentiable");

/// `[[Double]]` or `[(Int, Double)]`, which the parser takes for literals, as a type. Null if it cannot be one.
TypeRepr* asWrittenType(const Expr& expr, Context& context) {
  if (const auto* name = expr.as<TypeNameExpr>()) return name->written;
  auto* written = context.make<TypeRepr>(expr.location);
  if (const auto* name = expr.as<NameExpr>()) {
    written->name = name->name;
    written->arguments = name->genericArguments;
  } else if (const auto* member = expr.as<MemberExpr>(); member && member->base) {
    written->name = member->name;
    written->arguments = member->genericArguments;
    if (!(written->base = asWrittenType(*member->base, context))) return nullptr;
  } else if (const auto* array = expr.as<ArrayExpr>(); array && array->elements.size() == 1) {
    written->kind = TypeRepr::Kind::Array;
    written->arguments = {asWrittenType(*array->elements[0], context)};
  } else if (const auto* tuple = expr.as<TupleExpr>()) {
    written->kind = TypeRepr::Kind::Tuple;
    for (const Argument& element : tuple->elements) {
      written->arguments.push_back(asWrittenType(*element.value, context));
      if (written->arguments.back()) written->arguments.back()->label = element.label;
    }
  } else {
    return nullptr;
  }
  return std::ranges::count(written->arguments, nullptr) == 0 ? written : nullptr;
}

/// A visitor for `std::visit`, made of one lambda for each alternative.
template <class... Lambdas> struct Cases : Lambdas... {
  using Lambdas::operator()...;
};
template <class... Lambdas> Cases(Lambdas...) -> Cases<Lambdas...>;

} // namespace

Reference References::resolve(Expr* expr, Use use, const Type* expected) {
  if (expr->type) return {expr};
  Nesting nesting = depth.enter(expr->is<MemberExpr>()), inExpression = inference.enterExpression();
  if (depth.isExceeded(expr->location)) return {build.errorExpr(expr->location)};
  if (expr->is<NameExpr>() || expr->is<MemberExpr>()) {
    Reference found = expr->is<NameExpr>() ? resolveName(expr->cast<NameExpr>(), use, expected)
                                           : resolveMember(expr->cast<MemberExpr>(), use, expected);
    if (declarations.index) declarations.index->checked[expr] = found.value;
    return found;
  }
  if (expr->is<TypeNameExpr>() || (expr->is<ArrayExpr>() && use == Use::Callee))
    if (TypeRepr* written = asWrittenType(*expr, context)) return {.type = names.resolveType(*written)};
  // In `.identity(3).transposed`, the type that is expected of the whole says whose `identity` is meant.
  return {checker.check(expr, expected && leadingDot(*expr) ? expected : nullptr)};
}

Expr* References::valueOf(Reference reference, Location location, const Type* expected) {
  if (reference.value) return reference.value;
  if (reference.module) return build.fail(location, NotAValue, reference.module->name, "module");
  if (reference.namesFunctions()) return checker.functionValue(reference.functions, expected);
  if (reference.type->hasError) return build.errorExpr(location);
  return build.fail(location, NotAValue, solver.describe(reference.type), "type");
}

Reference References::resolveName(NameExpr& name, Use use, const Type* expected) {
  auto [found, self] = names.resolve(WrittenName::of(name), use, expected);
  return toReference(std::move(found), self ? places.readLocal(*self, name.location) : nullptr, name.location);
}

Reference References::resolveMember(MemberExpr& member, Use use, const Type* expected) {
  if (!member.base) return resolveLeadingDot(member, use, expected);
  WrittenName name = WrittenName::of(member);
  Reference base = resolve(member.base, Use::Base, expected);
  // A module may have the name of one of its types. The type is meant if it has the member.
  if (const auto* baseName = member.base->as<NameExpr>(); baseName && base.type && name.name != "TangentVector") {
    Module* homonym = declarations.names.findModule(declarations.module, baseName->name);
    if (homonym && !base.type->is(TypeKind::Parameter) && !members.hasStaticMember(base.type, name.name)) {
      base.module = homonym;
      if (declarations.index) declarations.index->addModule(baseName->location, *homonym);
      if (declarations.index && name.name == Index::placeholder) members.offerMembers(base.type, Receiver::Type);
    }
  }
  if (base.module) return toReference(names.resolveInModule(*base.module, name, use), nullptr, name.location);
  if (base.type) return memberOf(base.type, nullptr, name, use);
  Expr* value = valueOf(std::move(base), member.base->location, nullptr);
  // A string has the members of a sequence through the array of its characters, since it cannot find one by its offset
  // in constant time.
  if (const Type* type = solver.typeOf(value);
      type->is(TypeKind::String) && members.findMembers(type, name.name).empty() &&
      !declarations.names.members(*declarations.known.sequence, name.name).empty())
    value = checker.check(build.makeMember(value, library::characters.name, value->location));
  // `self.init` is a member of the type.
  return memberOf(value->type, name.name == "init" ? nullptr : value, name, use);
}

Reference References::resolveLeadingDot(MemberExpr& member, Use use, const Type* expected) {
  const Type* type = expected ? solver.head(expected) : solver.fresh();
  if (member.name != library::optionalNone.name && member.name != library::optionalSome.name)
    type = solver.withoutOptional(type);
  else if (solver.isUnknown(type))
    type = declarations.optionalOf(solver.fresh());
  if (solver.isUnknown(type)) {
    // `.pi` needs no context, any more than `3.14` does.
    if (member.name == "init" || !members.hasStaticMember(type, member.name))
      return failOnUnknownType(WrittenName::of(member));
    solver.require({type, declarations.known.real});
  }
  return memberOf(type, nullptr, WrittenName::of(member), use);
}

Reference References::memberOf(const Type* type, Expr* base, const WrittenName& name, Use use) {
  type = solver.head(type);
  if (type->hasError) return {build.errorExpr(name.location)};
  if (solver.isUnknown(type)) return failOnUnknownType(name);
  return toReference(members.resolve(type, base ? Receiver::Value : Receiver::Type, name, use), base, name.location);
}

Reference References::failOnUnknownType(const WrittenName& name) {
  if (inference.isPoisoned()) return {build.errorExpr(name.location)};
  return {build.fail(name.location, MemberOfUnknownType, name.name)};
}

Reference References::toReference(Meaning found, Expr* base, Location location) {
  Cases cases{
      [&](meaning::Invalid) { return Reference{build.errorExpr(location)}; },
      [&](meaning::LocalVariable local) { return Reference{places.readLocal(*local.variable, location)}; },
      [&](meaning::TopLevelVariable top) { return Reference{places.readTopLevel(*top.variable, location)}; },
      [&](meaning::Property use) { return Reference{accessProperty(*use.property, use.owner, base, location)}; },
      [&](meaning::EnumCase use) {
        auto* value = build.make<EnumCaseExpr>(location, use.type);
        value->enumCase = use.enumCase;
        return Reference{value};
      },
      [&](meaning::TupleElement element) {
        Expr* value = build.makeField(base, element.index, element.type);
        value->location = location;
        return Reference{value};
      },
      [&](Overloads& functions) { return Reference{.functions = {std::move(functions), base}}; },
      [](const Type* type) { return Reference{.type = type}; },
      [](Module* module) { return Reference{.module = module}; },
  };
  if (!declarations.index) return std::visit(cases, found);
  addToIndex(found, location);
  Reference reference = std::visit(cases, found);
  if (reference.value) declarations.index->addValue(location, *reference.value);
  return reference;
}

void References::addToIndex(const Meaning& found, Location location) {
  Index& index = *declarations.index;
  Cases cases{
      [](meaning::Invalid) {},
      [&](meaning::LocalVariable local) { index.add(location, *local.variable); },
      [&](meaning::TopLevelVariable top) { index.add(location, *top.variable); },
      [&](meaning::Property use) { index.add(location, *use.property); },
      [&](meaning::EnumCase use) { index.add(location, *use.enumCase); },
      [&](meaning::TupleElement) { index.addTupleElement(location); },
      [&](const Overloads& functions) {
        if (functions.candidates.empty()) return;
        FuncDecl& first = *functions.candidates[0].function;
        index.addFunction(location, first, declarations.constructedBy(first), Index::Certainty::Guessed);
      },
      // A type's name was noted when it was resolved.
      [](const Type*) {},
      [&](Module* module) { index.addModule(location, *module); },
  };
  std::visit(cases, found);
}

Expr* References::accessProperty(PropertyDecl& property, const Type* owner, Expr* base, Location location) {
  declarations.resolve(property);
  if (property.type->hasError) return build.errorExpr(location);
  if (property.getter) {
    declarations.resolve(*property.getter);
    solver.unmet.reset();
    std::optional<Instance> instance = instantiate(solver, *property.getter, owner);
    if (!instance) {
      reportMismatch(inference, location, owner, declarations.selfType(*ownerContext(property), property));
      return build.errorExpr(location);
    }
    auto* accessor = build.make<AccessorExpr>(location, instance->result);
    accessor->base = base;
    accessor->property = &property;
    inference.trackAll(accessor->genericArguments = instance->generics, location);
    return accessor;
  }
  // A stored property that stands where none may is reported with its declaration.
  if (!base || !isStruct(property.parent->as<NominalDecl>())) return build.errorExpr(location);
  if (!members.requireKnownParts(owner, nullptr, location)) return build.errorExpr(location);
  Expr* field;
  if (owner->is(TypeKind::Tangent)) {
    std::vector<Part> parts = declarations.partsOf(owner);
    auto part = std::ranges::find(parts, &property, &Part::decl);
    if (part == parts.end()) return build.fail(location, LeftOutOfTangent, property.name, solver.describe(owner));
    field = build.makeField(base, part - parts.begin(), part->type, &property);
  } else {
    const std::vector<PropertyDecl*>& fields = owner->decl->fields;
    field = build.makeField(base, std::ranges::find(fields, &property) - fields.begin(),
                            declarations.substitute(property.type, owner->arguments), &property);
  }
  field->location = location;
  return field;
}

} // namespace talus::sema

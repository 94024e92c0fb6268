#include "frontend/tilgen/TypeLowering.h"

#include "ir/LibraryNames.h"
#include "support/Diagnostics.h"

namespace talus::tilgen {

Type TypeLowering::lower(const ast::Type* type) {
  if (!type) internalError("the checker left something with no type");
  if (auto found = lowered.find(type); found != lowered.end()) return found->second;
  Type result = translate(*type);
  lowered.emplace(type, result);
  return result;
}

std::vector<Type> TypeLowering::lower(const ast::TypeList& types) {
  std::vector<Type> results;
  for (const ast::Type* type : types) results.push_back(lower(type));
  return results;
}

Type TypeLowering::translate(const ast::Type& type) {
  switch (type.kind) {
  case ast::TypeKind::Int: return Type::integer();
  case ast::TypeKind::Bool: return Type::boolean();
  case ast::TypeKind::Double: return Type::f64();
  case ast::TypeKind::Float: return Type::f32();
  case ast::TypeKind::String: return Type::string();
  case ast::TypeKind::Never: return voidType();
  case ast::TypeKind::Array: return Type::array(lower(type.arguments[0]));
  case ast::TypeKind::Tuple: return Type::tuple(lower(type.arguments), {type.labels.begin(), type.labels.end()});
  case ast::TypeKind::Function: return translateFunction(type);
  case ast::TypeKind::Parameter: return Type::parameter(type.index);
  case ast::TypeKind::Tangent: return lower(type.arguments[0]).tangent();
  case ast::TypeKind::Nominal:
    if (type.decl->symbol == library::keptTape.path) return Type::keptTape();
    define(*type.decl);
    return Type::nominal(type.decl->symbol, lower(type.arguments));
  case ast::TypeKind::Variable:
  case ast::TypeKind::Error: break;
  }
  internalError(format("the checker left the type '{}' unsolved", type));
}

Type TypeLowering::translateFunction(const ast::Type& type) {
  std::vector<Parameter> parameters;
  for (size_t i = 0; i < type.arguments.size(); ++i) parameters.push_back({lower(type.arguments[i]), type.inouts[i]});
  return Type::function(type.isDifferentiable ? FunctionKind::Differentiable : FunctionKind::Closure, parameters,
                        resultsOf(lower(type.result), parameters));
}

Member TypeLowering::memberFor(const ast::CaseDecl& enumCase) {
  std::vector<Type> types;
  std::vector<std::string> labels;
  for (const ast::VarDecl* value : enumCase.payload) {
    types.push_back(enumCase.isIndirect ? Type::array(lower(value->type)) : lower(value->type));
    labels.emplace_back(value->label);
  }
  return {.name = std::string(enumCase.name),
          .type = Type::tuple(std::move(types), std::move(labels)),
          .isIndirect = enumCase.isIndirect};
}

void TypeLowering::define(const ast::NominalDecl& nominal) {
  if (nominal.module != &module || !defined.insert(&nominal).second) return;
  NominalDecl decl{.name = nominal.symbol,
                   .isEnum = nominal.form == ast::NominalDecl::Form::Enum,
                   .isDifferentiable = nominal.isDifferentiable,
                   .genericCount = static_cast<unsigned>(nominal.generics.size())};
  for (const ast::PropertyDecl* field : nominal.fields)
    decl.members.push_back({std::string(field->name), lower(field->type), field->isNoDerivative, field->isShape});
  for (const ast::CaseDecl* enumCase : nominal.cases) decl.members.push_back(memberFor(*enumCase));
  defineNominal(std::move(decl));
}

std::vector<Type> resultsOf(Type declared, const std::vector<Parameter>& parameters) {
  std::vector<Type> results{declared};
  for (const Parameter& parameter : parameters)
    if (parameter.owned) results.push_back(parameter.type);
  return results;
}

std::vector<Type> ownGenericArguments(size_t count) {
  std::vector<Type> arguments;
  for (unsigned index = 0; index < count; ++index) arguments.push_back(Type::parameter(index));
  return arguments;
}

} // namespace talus::tilgen

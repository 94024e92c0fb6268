#include "frontend/sema/body/ExprBuilder.h"

namespace talus::sema {

VarDecl* ExprBuilder::makeTemporary(const Type* type, Location location) {
  auto* variable = context.make<VarDecl>(location);
  variable->module = scopes.function().module;
  variable->parent = &scopes.function();
  inference.track(variable->type = type, location);
  return variable;
}

Expr* ExprBuilder::read(VarDecl& variable, Location location) {
  auto* expr = make<VariableExpr>(location, variable.type);
  expr->variable = &variable;
  return expr;
}

Expr* ExprBuilder::makeField(Expr* base, unsigned index, const Type* type, PropertyDecl* property) {
  auto* field = make<FieldExpr>(base->location, type);
  field->base = base;
  field->index = index;
  field->property = property;
  return field;
}

Expr* ExprBuilder::makeBool(bool value, Location location) {
  auto* literal = make<BoolExpr>(location, context.boolType);
  literal->value = value;
  return literal;
}

Expr* ExprBuilder::makeChoice(Expr* condition, Expr* whenTrue, Expr* whenFalse) {
  auto* choice = make<TernaryExpr>(condition->location, whenTrue->type);
  choice->condition = condition;
  choice->whenTrue = whenTrue;
  choice->whenFalse = whenFalse;
  return choice;
}

Expr* ExprBuilder::makeOptional(Expr* payload, const Type* optional, Location location) {
  auto* value = make<EnumCaseExpr>(location, optional);
  Name name = payload ? library::optionalSome.name : library::optionalNone.name;
  value->enumCase = &declarations.names.members(*declarations.known.optional, name)[0]->cast<CaseDecl>();
  if (payload) value->payload = {payload};
  return value;
}

Expr* ExprBuilder::makeUnwrap(Expr* optional, VarDecl* payload, Expr* whenSome, Expr* whenNone) {
  auto* unwrap = make<UnwrapExpr>(optional->location, whenSome->type);
  unwrap->optional = optional;
  unwrap->payload = payload;
  unwrap->whenSome = whenSome;
  unwrap->whenNone = whenNone;
  return unwrap;
}

Expr* ExprBuilder::makeLet(VarDecl* variable, Expr* value, Expr* body) {
  auto* let = make<LetExpr>(value->location, body->type);
  let->variable = variable;
  let->value = value;
  let->body = body;
  return let;
}

Expr* ExprBuilder::callDefault(FuncDecl& provider, const TypeList& generics, Location location) {
  TypeList arguments(generics.begin(), generics.begin() + provider.generics.size());
  auto* result = make<CallExpr>(location, declarations.substitute(provider.result, arguments));
  result->callee = {&provider, std::move(arguments)};
  inference.trackAll(result->callee.genericArguments, location);
  return result;
}

Expr* ExprBuilder::makeMember(Expr* base, Name name, Location location) {
  auto* member = context.make<MemberExpr>(location);
  member->base = base;
  member->name = name;
  return member;
}

Expr* ExprBuilder::makeCall(Expr* callee, std::vector<Argument> arguments) {
  auto* apply = context.make<ApplyExpr>(callee->location);
  apply->callee = callee;
  apply->arguments = std::move(arguments);
  return apply;
}

Expr* ExprBuilder::makeMethodCall(Expr* base, Name name, Argument argument) {
  return makeCall(makeMember(base, name, base->location), {argument});
}

Pattern* ExprBuilder::makeOptionalPattern(Pattern* payload, Location location) {
  auto* pattern = context.make<EnumPattern>(location);
  pattern->name = payload ? library::optionalSome.name : library::optionalNone.name;
  if (payload) pattern->payload = {payload};
  return pattern;
}

} // namespace talus::sema

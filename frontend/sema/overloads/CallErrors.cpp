#include "frontend/sema/overloads/CallErrors.h"

#include "frontend/sema/inference/NeedsContext.h"

#include <algorithm>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(MissingArgument, "the call of '{}' lacks an argument for '{}'");
TALUS_DIAGNOSTIC(WrongLabels, "there is no '{}'; the function is '{}'");
TALUS_DIAGNOSTIC(NoOverloadWithLabels, "there is no '{}'");
TALUS_DIAGNOSTIC(NoOverloadForTypes, "no '{}' takes ({}){}");
TALUS_DIAGNOSTIC(NoOperatorForTypes, "'{}' cannot be applied to {}{}");
TALUS_DIAGNOSTIC(AmbiguousCall, "this use of '{}' is ambiguous: it could be '{}' or '{}'");
TALUS_DIAGNOSTIC(CandidateNote, "there is '{}'");

constexpr size_t mostCandidatesShown = 5;

std::string signatureOf(const FuncDecl& function, Name name) {
  auto parameter = [](const VarDecl* each) {
    return format("{}{}{}{}", each->label, each->label.empty() ? "" : ": ", each->isInout ? "inout " : "", *each->type);
  };
  bool isForeign = function.module->isInterface && !function.module->isCore() && !function.parent;
  std::string text = format("{}{}({})", isForeign ? format("{}.", function.module->name) : "", name,
                            join(function.parameters, parameter));
  if (function.role != FuncRole::Initializer && !function.result->isVoid()) text += format(" -> {}", *function.result);
  std::vector<std::string> bounds;
  for (const GenericParameter& each : function.generics)
    for (const NominalDecl* protocol : mostSpecific(each.declared->protocols))
      if (each.name != "Self") bounds.push_back(format("{}: {}", each.name, protocol->name));
  return bounds.empty() ? text : text + " where " + join(bounds, std::identity());
}

std::string withLabels(Name name, const std::vector<Name>& labels) {
  return format("{}({})", name,
                join(labels, [](Name label) { return format("{}:", label.empty() ? "_" : label); }, ""));
}

/// The first parameter that has no argument, if the arguments are otherwise in order.
const VarDecl* findOmitted(const FuncDecl& function, const Operands& operands) {
  const VarDecl* omitted = nullptr;
  size_t next = 0;
  for (const VarDecl* parameter : function.parameters) {
    if (next < operands.size() && operands[next].label == parameter->label && !operands[next].isTrailing)
      ++next;
    else if (!omitted && !parameter->defaultFunction && !parameter->isVariadic)
      omitted = parameter;
  }
  return next == operands.size() || operands[next].isTrailing ? omitted : nullptr;
}

void noteCandidates(Diagnostics& diagnostics, const Overloads& functions) {
  for (size_t i = 0; i < std::min(functions.candidates.size(), mostCandidatesShown); ++i) {
    const FuncDecl& function = *functions.candidates[i].function;
    diagnostics.note(function.module->isInterface ? Location() : function.location, CandidateNote,
                     signatureOf(function, functions.name));
  }
}

/// As in `model - 0.1 * gradient`, for a model that is not its own tangent.
bool areValueAndTangent(Solver& solver, const Operands& operands) {
  if (operands.size() != 2 || !operands[0].isChecked() || !operands[1].isChecked()) return false;
  const Type *value = solver.resolve(operands[0].value->type), *step = solver.resolve(operands[1].value->type);
  return !value->hasVariable && value != step && solver.declarations.isDifferentiable(value) &&
         solver.declarations.tangentOf(value) == step;
}

/// A hint for the usual mistakes, to end a message with; or nothing.
std::string_view adviceFor(Solver& solver, Name name, const Operands& operands) {
  Declarations& declarations = solver.declarations;
  auto hasOperand = [&](auto test) {
    return std::ranges::any_of(
        operands, [&](const Operand& each) { return each.isChecked() && test(solver.typeOf(each.value)); });
  };
  auto hasKind = [&](TypeKind kind) { return hasOperand([&](const Type* type) { return type->is(kind); }); };
  auto isUserTangent = [&](const Type* type) {
    bool isCompound = type->is(TypeKind::Tuple) || (type->is(TypeKind::Nominal) && !type->decl->module->isCore());
    return type->is(TypeKind::Tangent) ||
           (isCompound && !type->hasVariable && declarations.conforms(type, declarations.known.tangent));
  };
  bool hasInt = hasKind(TypeKind::Int), hasFloat = hasKind(TypeKind::Float);
  bool hasDouble = hasKind(TypeKind::Double) ||
                   hasOperand([&](const Type* type) { return solver.literalOf(type) == Literal::Floating; });
  if (hasOperand([](const Type* type) { return type->isOptional(); }))
    return "; unwrap the optional with '!', '?\?' or 'if let'";
  if ((name.starts_with("+") || name.starts_with("-")) && areValueAndTangent(solver, operands))
    return "; to step along a tangent, write 'value.move(by: tangent)', with a negative factor to step back";
  if (name.starts_with("+") && hasKind(TypeKind::Array) && !hasInt)
    return "; to join arrays, use 'append(contentsOf:)'";
  if (name == "^" && (hasDouble || hasFloat)) return "; for a power, write 'pow(x, y)'";
  if (name.starts_with("%") && (hasDouble || hasFloat))
    return "; for a remainder, write 'x.truncatingRemainder(dividingBy: y)'";
  if ((name.starts_with("*") || name.starts_with("/")) && !hasInt && hasOperand(isUserTangent))
    return "; to scale a tangent, use 'scaled(by:)'";
  if (hasInt + hasFloat + hasDouble > 1 || (hasInt && !isOperatorName(name)))
    return "; numbers are not converted unless you write 'Double(…)', 'Float(…)' or 'Int(…)'";
  return "";
}

} // namespace

std::string describe(Solver& solver, const Operand& operand) {
  const Expr* value = operand.value;
  if (operand.isChecked()) return (value->is<InOutExpr>() ? "inout " : "") + solver.describe(value->type);
  if (operand.isFunction()) return "a function";
  if (const MemberExpr* dot = leadingDot(*value)) return format(".{}", dot->name);
  if (const auto* array = value->as<ArrayExpr>(); array && !array->elements.empty())
    return format("[{}]", describe(solver, {{.value = array->elements[0]}}));
  return value->is<NilExpr>() ? "nil" : "_";
}

void reportLabels(Inference& inference, const Overloads& functions, const Operands& operands) {
  std::vector<Name> given, wanted;
  for (const Operand& operand : operands) given.push_back(operand.label);
  if (functions.candidates.size() != 1) {
    inference.diagnostics.error(functions.location, NoOverloadWithLabels, withLabels(functions.name, given));
    return noteCandidates(inference.diagnostics, functions);
  }
  const FuncDecl& function = *functions.candidates[0].function;
  for (const VarDecl* parameter : function.parameters) wanted.push_back(parameter->label);
  if (const VarDecl* omitted = operands.size() < wanted.size() ? findOmitted(function, operands) : nullptr)
    return inference.diagnostics.error(functions.location, MissingArgument, withLabels(functions.name, wanted),
                                       !omitted->label.empty()  ? omitted->label
                                       : !omitted->name.empty() ? omitted->name
                                                                : "_");
  inference.diagnostics.error(functions.location, WrongLabels, withLabels(functions.name, given),
                              withLabels(functions.name, wanted));
}

void reportNoFit(Inference& inference, const Overloads& functions, const Operands& operands) {
  Solver& solver = inference.solver;
  auto isUnknown = [&](const Operand& each) { return each.isChecked() && solver.isUnknown(each.value->type); };
  if (inference.isPoisoned() && std::ranges::any_of(operands, isUnknown)) return;
  std::string_view hint = adviceFor(solver, functions.name, operands);
  if (isOperatorName(functions.name)) {
    auto quoted = [&](const Operand& each) { return format("'{}'", describe(solver, each)); };
    return inference.diagnostics.error(functions.location, NoOperatorForTypes, functions.name,
                                       join(operands, quoted, " and "), hint);
  }
  auto labelled = [&](const Operand& each) {
    return format("{}{}{}", each.label, each.label.empty() ? "" : ": ", describe(solver, each));
  };
  inference.diagnostics.error(functions.location, NoOverloadForTypes, functions.name, join(operands, labelled), hint);
  noteCandidates(inference.diagnostics, functions);
}

void reportAmbiguity(Inference& inference, const Overloads& functions, const FuncDecl& first, const FuncDecl& second) {
  if (inference.isPoisoned()) return;
  inference.diagnostics.error(functions.location, AmbiguousCall, functions.name, signatureOf(first, functions.name),
                              signatureOf(second, functions.name));
}

} // namespace talus::sema

// What to say when a call fits no function, or several.
#include "frontend/sema/BodyChecker.h"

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

} // namespace

std::string BodyChecker::describe(const Operand& operand) {
  const Expr* value = operand.value;
  if (operand.isChecked()) return (value->is<InOutExpr>() ? "inout " : "") + solver.describe(value->type);
  if (operand.functions || value->is<ClosureExpr>()) return "a function";
  if (const auto* member = value->as<MemberExpr>()) return format(".{}", member->name);
  return value->is<NilExpr>() ? "nil" : "_";
}

void BodyChecker::noteCandidates(const Overloads& functions) {
  for (size_t i = 0; i < std::min(functions.candidates.size(), mostCandidatesShown); ++i) {
    const FuncDecl& function = *functions.candidates[i].function;
    diagnostics.note(function.module->isInterface ? Location() : function.location, CandidateNote,
                     signatureOf(function, functions.name));
  }
}

void BodyChecker::reportLabels(const Overloads& functions, const Operands& operands) {
  std::vector<Name> given, wanted;
  for (const Operand& operand : operands) given.push_back(operand.label);
  if (functions.candidates.size() != 1) {
    diagnostics.error(functions.location, NoOverloadWithLabels, withLabels(functions.name, given));
    return noteCandidates(functions);
  }
  const FuncDecl& function = *functions.candidates[0].function;
  for (const VarDecl* parameter : function.parameters) wanted.push_back(parameter->label);
  if (const VarDecl* omitted = operands.size() < wanted.size() ? findOmitted(function, operands) : nullptr)
    return diagnostics.error(functions.location, MissingArgument, withLabels(functions.name, wanted),
                             !omitted->label.empty()  ? omitted->label
                             : !omitted->name.empty() ? omitted->name
                                                      : "_");
  diagnostics.error(functions.location, WrongLabels, withLabels(functions.name, given),
                    withLabels(functions.name, wanted));
}

void BodyChecker::reportNoFit(const Overloads& functions, const Operands& operands) {
  auto hasOperand = [&](auto test) {
    return std::ranges::any_of(operands,
                               [&](const Operand& each) { return each.isChecked() && test(typeOf(each.value)); });
  };
  if (isPoisoned() && hasOperand([&](const Type* type) { return solver.isUnknown(type); })) return;
  bool isOperator = isOperatorName(functions.name);
  bool hasInt = hasOperand([](const Type* type) { return type->is(TypeKind::Int); });
  bool hasFloat = hasOperand([](const Type* type) { return type->is(TypeKind::Float); });
  bool hasDouble = hasOperand(
      [&](const Type* type) { return type->is(TypeKind::Double) || solver.literalOf(type) == Literal::Floating; });
  std::string_view hint;
  if (hasOperand([](const Type* type) { return type->isOptional(); }))
    hint = "; unwrap the optional with '!', '?\?' or 'if let'";
  else if (functions.name.starts_with("+") && hasOperand([](const Type* type) { return type->is(TypeKind::Array); }) &&
           !hasInt)
    hint = "; to join arrays, use 'append(contentsOf:)'";
  else if (functions.name == "^" && (hasDouble || hasFloat))
    hint = "; for a power, write 'pow(x, y)'";
  else if (hasInt + hasFloat + hasDouble > 1 || (hasInt && !isOperator))
    hint = "; numbers are not converted unless you write 'Double(…)', 'Float(…)' or 'Int(…)'";
  if (isOperator) {
    auto quoted = [&](const Operand& each) { return format("'{}'", describe(each)); };
    return diagnostics.error(functions.location, NoOperatorForTypes, functions.name, join(operands, quoted, " and "),
                             hint);
  }
  auto labelled = [&](const Operand& each) {
    return format("{}{}{}", each.label, each.label.empty() ? "" : ": ", describe(each));
  };
  diagnostics.error(functions.location, NoOverloadForTypes, functions.name, join(operands, labelled), hint);
  noteCandidates(functions);
}

void BodyChecker::reportAmbiguity(const Overloads& functions, const FuncDecl& first, const FuncDecl& second) {
  if (isPoisoned()) return;
  diagnostics.error(functions.location, AmbiguousCall, functions.name, signatureOf(first, functions.name),
                    signatureOf(second, functions.name));
}

} // namespace talus::sema

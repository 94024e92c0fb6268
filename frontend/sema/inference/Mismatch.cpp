#include "frontend/sema/inference/Mismatch.h"

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(TypeMismatch, "this has the type '{}', but '{}' is needed{}");
TALUS_DIAGNOSTIC(DoesNotConform, "'{}' does not conform to '{}'{}");
TALUS_DIAGNOSTIC(ElementMismatch, "the elements of this '{}' have the type '{}', but '{}' is needed");
TALUS_DIAGNOSTIC(NotOwnTangent, "a tangent is needed here, and '{}' is not known to be the same as '{}.TangentVector'");
TALUS_DIAGNOSTIC(NeedsScalar, "a floating-point scalar ('Double' or 'Float') is needed here, not '{}'{}");

bool isNumber(const Type* type) {
  return type->is(TypeKind::Int) || type->is(TypeKind::Double) || type->is(TypeKind::Float);
}

void reportUnmet(Location location, const Obligation& unmet, Declarations& declarations, Diagnostics& diagnostics) {
  const KnownDecls& known = declarations.known;
  const Type* type = unmet.type;
  if (unmet.other && !type->hasError && declarations.conforms(type, known.sequence))
    if (const Type* element = declarations.elementOf(type))
      return diagnostics.error(location, ElementMismatch, *type, *element, *unmet.other);
  std::string hint;
  if (unmet.protocol == known.tangent) return diagnostics.error(location, NotOwnTangent, *type, *type);
  if (type->isOptional())
    hint = "; unwrap it with '!', '?\?' or 'if let'";
  else if (type->is(TypeKind::Parameter))
    hint = format("; require '{}: {}'", *type, unmet.protocol->name);
  else if (type->is(TypeKind::Int) &&
           (unmet.protocol == known.real || unmet.protocol == known.differentiable || unmet.protocol == known.field))
    hint = "; convert it with 'Double(…)'";
  if (unmet.protocol == known.real) return diagnostics.error(location, NeedsScalar, *type, hint);
  if (unmet.protocol == known.sequence && hint.empty())
    hint = ", so a loop cannot walk it";
  else if (type->is(TypeKind::Nominal) && type->decl->module == &declarations.module && unmet.protocol != known.numeric)
    hint = format("; add ': {}' to its declaration", unmet.protocol->name);
  diagnostics.error(location, DoesNotConform, *type, unmet.protocol->name, hint);
}

} // namespace

void reportMismatch(Inference& inference, Location location, const Type* from, const Type* to) {
  Solver& solver = inference.solver;
  Declarations& declarations = solver.declarations;
  if (solver.unmet) return reportUnmet(location, *solver.unmet, declarations, inference.diagnostics);
  std::string wanted = solver.describe(to), hint;
  from = solver.head(from);
  to = solver.head(to);
  if (from->isOptional() && solver.probe([&] { return solver.unify(from->arguments[0], to); }))
    hint = "; unwrap it with '!', '?\?' or 'if let'";
  else if (isNumber(from) && (isNumber(to) || declarations.conforms(to, declarations.known.numeric)))
    hint = format("; convert it with '{}(…)'", wanted);
  else if (from->is(TypeKind::Function) && !to->is(TypeKind::Function))
    hint = "; is a call missing?";
  inference.diagnostics.error(location, TypeMismatch, solver.describe(from), wanted, hint);
}

} // namespace talus::sema

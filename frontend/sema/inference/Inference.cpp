#include "frontend/sema/inference/Inference.h"

#include <charconv>
#include <cmath>

namespace talus::sema {
namespace {

TALUS_DIAGNOSTIC(CannotInfer, "cannot infer the type '{}' here; write it out");
TALUS_DIAGNOSTIC(NoTypeForLiteral, "no one number type fits every use of the literals in this statement");
TALUS_DIAGNOSTIC(TypeTooLarge, "the type of this value has more than {} parts; use a struct or an array");
TALUS_DIAGNOSTIC(NumberOutOfRange, "the literal '{}' does not fit in '{}'");

constexpr unsigned largestType = 2000;

int baseOf(std::string_view digits) {
  return digits.starts_with("0x") ? 16 : digits.starts_with("0o") ? 8 : digits.starts_with("0b") ? 2 : 10;
}

} // namespace

void Inference::track(const Type*& slot, Location location) {
  slot = solver.resolve(slot);
  if (slot->size > largestType) {
    diagnostics.error(location, TypeTooLarge, largestType);
    slot = context.errorType;
  }
  sawErrorType |= slot->hasError;
  if (slot->hasVariable) openSlots.emplace_back(&slot, location);
}

void Inference::trackAll(TypeList& slots, Location location) {
  for (const Type*& slot : slots) track(slot, location);
}

Expr* Inference::typed(Expr* expr, const Type* type) {
  track(expr->type = type, expr->location);
  return expr;
}

Expr* Inference::typedNumber(NumberExpr& number, const Type* expected) {
  openNumbers.push_back(&number);
  const Type* wanted = expected ? solver.head(expected) : context.voidType;
  if (wanted->is(TypeKind::Double) || wanted->is(TypeKind::Float) || (wanted->is(TypeKind::Int) && !number.isFloating))
    return typed(&number, wanted);
  return typed(&number, solver.fresh(number.isFloating ? Literal::Floating : Literal::Integer));
}

void Inference::evaluate(NumberExpr& number) {
  Declarations& declarations = solver.declarations;
  const KnownDecls& known = declarations.known;
  // A field's floating literals take an integer of any size.
  bool takesInt = !number.isFloating && !declarations.conforms(number.type, known.field) &&
                  declarations.conforms(number.type, known.integerLiteral);
  if (!declarations.conforms(number.type, known.numeric)) {
    NominalDecl& protocol = *(takesInt ? known.integerLiteral : known.floatLiteral);
    declarations.resolve(*(number.initializer = &protocol.members[0]->cast<FuncDecl>()));
  }
  std::string digits(number.text);
  std::erase(digits, '_');
  int base = baseOf(digits);
  uint64_t magnitude = 0;
  bool fitsInWord =
      !number.isFloating &&
      std::from_chars(digits.data() + (base == 10 ? 0 : 2), digits.data() + digits.size(), magnitude, base).ec ==
          std::errc();
  number.integer = static_cast<int64_t>(number.isNegative ? 0 - magnitude : magnitude);
  if (number.type->is(TypeKind::Float))
    number.real = fitsInWord ? static_cast<float>(magnitude) : std::strtof(digits.c_str(), nullptr);
  else
    number.real = fitsInWord ? static_cast<double>(magnitude) : std::strtod(digits.c_str(), nullptr);
  // `-0` is zero, and only `-0.0` is the negative zero.
  if (number.isNegative && (number.isFloating || number.real != 0)) number.real = -number.real;

  // `strtod` reads decimal and hexadecimal digits only.
  bool fits = std::isfinite(number.real) && (fitsInWord || base == 10 || base == 16);
  bool isWhole = number.type->is(TypeKind::Int) || (number.initializer && takesInt);
  if (isWhole) fits = fitsInWord && magnitude <= uint64_t(INT64_MAX) + number.isNegative;
  if (!fits && !number.type->hasError) diagnostics.error(number.location, NumberOutOfRange, number.text, *number.type);
}

void Inference::finishStatement() {
  if (expressionDepth != 0) return;
  if (!solver.applyAllDefaults() && !isPoisoned() && !openSlots.empty())
    diagnostics.error(openSlots[0].second, NoTypeForLiteral);
  for (auto [slot, location] : openSlots) {
    *slot = solver.resolve(*slot);
    if ((*slot)->hasVariable && !isPoisoned()) diagnostics.error(location, CannotInfer, **slot);
    if ((*slot)->hasVariable) *slot = context.errorType;
  }
  for (NumberExpr* number : openNumbers) evaluate(*number);
  openSlots.clear();
  openNumbers.clear();
  solver.reset();
  everSawErrorType |= std::exchange(sawErrorType, false);
  errorsBeforeStatement = diagnostics.errorCount();
}

} // namespace talus::sema

#include "frontend/sema/body/Elementwise.h"

#include "frontend/sema/body/Calls.h"

#include <algorithm>

namespace talus::sema {
namespace {

/// A tensor may have any rank, so it counts as deeper than any nesting of arrays that the checker allows.
constexpr unsigned tensorDepth = 10000;

bool isElementwise(const Overloads& functions) {
  return std::ranges::any_of(functions.candidates, [](const Candidate& each) { return each.function->isElementwise; });
}

/// `.pi`, which can be checked and evaluated inside the closure just as well.
bool isBareMember(const Expr& value) { return value.is<MemberExpr>() && !value.cast<MemberExpr>().base; }

} // namespace

unsigned Elementwise::depthOf(const Type* type) {
  type = solver.head(type);
  if (type->is(TypeKind::Array)) return 1 + depthOf(type->arguments[0]);
  if (!isGrid(type->decl)) return 0;
  return isCoreType(type->decl, library::matrix) ? 2 : tensorDepth;
}

/// The deepest operands. A matrix or a tensor also takes a vector along, as each of its rows.
Elementwise::Containers Elementwise::findContainers(const Operands& operands) {
  std::vector<unsigned> depths;
  for (const Operand& operand : operands) {
    if (operand.isChecked() ? operand.value->is<InOutExpr>() : !isBareMember(*operand.value)) return {};
    depths.push_back(operand.isChecked() ? depthOf(operand.value->type) : 0);
  }
  size_t deepest = std::ranges::max_element(depths) - depths.begin();
  if (operands.empty() || depths[deepest] == 0) return {};
  const NominalDecl* kind = solver.typeOf(operands[deepest].value)->decl;
  Containers containers;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (depths[i] == 0 || (!isGrid(kind) && depths[i] < depths[deepest])) continue;
    bool isRow = isGrid(kind) && depths[i] == 1;
    if ((!isRow && solver.typeOf(operands[i].value)->decl != kind) || solver.isUnknown(elementOf(operands[i])))
      return {};
    containers.push_back(i);
  }
  return containers.size() <= 2 ? containers : Containers();
}

/// Whether the `+` and `-` of tangents would be wrong for it: they neither broadcast nor call a number type's own.
bool Elementwise::hasOwnArithmetic(const Type* type) {
  type = solver.head(type);
  bool isArray = type->is(TypeKind::Array);
  while (type->is(TypeKind::Array)) type = solver.head(type->arguments[0]);
  if (isGrid(type->decl))
    return !isArray || isCoreType(type->decl, library::tensor) || hasOwnArithmetic(context.arrayOf(type->arguments[0]));
  auto conforms = [&](NominalDecl* protocol) { return solver.probe([&] { return solver.require({type, protocol}); }); };
  return isArray && conforms(declarations.known.additive) && !conforms(declarations.known.numeric);
}

/// Whether the Resolver's answer for the whole operands stands.
bool Elementwise::isSettled(const Operands& operands, const Choice& whole) {
  const auto* best = std::get_if<choice::Best>(&whole);
  if (!best) return !std::holds_alternative<choice::NoFit>(whole);
  return !best->candidate->function->isDisfavored || std::ranges::none_of(operands, [&](const Operand& each) {
    return each.isChecked() && hasOwnArithmetic(each.value->type);
  });
}

/// What to take apart, if the elements can then be called with.
Elementwise::Containers Elementwise::plan(const Callee& functions, const Operands& operands, const Choice& whole) {
  if (isSettled(operands, whole) || !isElementwise(functions)) return {};
  Containers containers = findContainers(operands);
  if (containers.empty()) return {};
  Operands elements = operands;
  for (size_t i : containers) {
    // Whoever adds arrays of strings means to join the arrays.
    if (solver.head(elementOf(operands[i]))->is(TypeKind::String)) return {};
    elements[i].value = context.make<VariableExpr>(functions.location);
    elements[i].value->type = elementOf(operands[i]);
  }
  Choice inner = resolver.choose(functions, elements, nullptr);
  bool fits = std::holds_alternative<choice::Best>(inner) || !plan(functions, elements, inner).empty() ||
              findScaling(functions, elements);
  return fits ? containers : Containers();
}

/// The helper for `k * t`, `t * k` or `t / k`, where t is a tangent with parts of its own and k is a real number.
const library::Declaration* Elementwise::findScaling(const Callee& functions, const Operands& operands) {
  bool multiplies = functions.name.starts_with('*');
  if ((!multiplies && !functions.name.starts_with('/')) || operands.size() != 2) return nullptr;
  auto conforms = [&](const Operand& operand, NominalDecl* protocol) {
    return operand.isChecked() && solver.probe([&] { return solver.require({operand.value->type, protocol}); });
  };
  auto scales = [&](const Operand& tangent, const Operand& factor) {
    return conforms(tangent, declarations.known.tangent) && !conforms(tangent, declarations.known.numeric) &&
           depthOf(tangent.value->type) == 0 && !solver.typeOf(tangent.value)->isOptional() &&
           !isCoreType(solver.typeOf(tangent.value)->decl, library::complex) &&
           conforms(factor, declarations.known.real);
  };
  if (multiplies)
    return scales(operands[0], operands[1]) || scales(operands[1], operands[0]) ? &library::multiplyTangent : nullptr;
  return scales(operands[0], operands[1]) ? &library::divideTangent : nullptr;
}

Expr* Elementwise::call(Callee& functions, const Operands& operands, const Choice& whole) {
  if (std::holds_alternative<choice::NoFit>(whole))
    if (const library::Declaration* helper = findScaling(functions, operands))
      return callHelper(*helper, operands, functions.location);
  Containers containers = plan(functions, operands, whole);
  if (containers.empty()) return nullptr;
  return spread(containers.size() == 1 ? library::mapElements : library::zipElements, operands, containers,
                functions.location, [&](Operands& elements) { return calls.call(functions, elements, nullptr); });
}

Expr* Elementwise::change(Callee& functions, const Operands& operands) {
  if (depthOf(operands[0].value->type) == 0 || solver.isError(operands[1].value)) return nullptr;
  Containers containers = plan(functions, operands, resolver.choose(functions, operands, nullptr));
  if (containers.empty() || containers[0] != 0 ||
      depthOf(operands[0].value->type) < depthOf(operands[containers.back()].value->type))
    return nullptr;
  Operands changed = operands;
  changed[0].value = places.makeInOut(operands[0].value);
  return spread(containers.size() == 1 ? library::changeElements : library::changePairs, changed, containers,
                functions.location, [&](Operands& elements) {
                  auto* assignment = context.make<BinaryExpr>(functions.location);
                  assignment->name = functions.name;
                  assignment->left = elements[0].value->cast<InOutExpr>().place;
                  assignment->right = elements[1].value;
                  return checker.check(assignment);
                });
}

Expr* Elementwise::nestedSum(const Callee& methods, Operands& operands) {
  if (methods.name != library::sequenceSum.name || !methods.base || !operands.empty()) return nullptr;
  const Type* type = solver.typeOf(methods.base);
  if (!type->is(TypeKind::Array) || !solver.head(type->arguments[0])->is(TypeKind::Array)) return nullptr;
  if (const Candidate* best = calls.tryChoose(methods, operands); best && !best->function->module->isCore())
    return nullptr;
  auto sumOf = [&](Expr* array) {
    return checker.check(build.makeCall(build.makeMember(array, methods.name, methods.location), {}));
  };
  return sumOf(spread(library::mapElements, {{{.value = methods.base}}}, {0}, methods.location,
                      [&](Operands& rows) { return sumOf(rows[0].value); }));
}

/// Calls `helper` with the containers, and with a closure whose body `combine` makes of the operands, with elements in
/// the containers' places. Each operand is evaluated once, and in its turn.
Expr* Elementwise::spread(const library::Declaration& helper, const Operands& operands, const Containers& containers,
                          Location location, const Combine& combine) {
  auto isContainer = [&](size_t i) { return std::ranges::count(containers, i) != 0; };
  std::vector<VarDecl*> held(operands.size());
  for (size_t i = 0; i < operands.size(); ++i)
    if (operands[i].isChecked() && !operands[i].value->is<InOutExpr>())
      held[i] = build.makeTemporary(operands[i].value->type, location);
  auto valueAt = [&](size_t i) { return held[i] ? build.read(*held[i], location) : operands[i].value; };

  Operands arguments;
  TypeList elementTypes;
  std::vector<bool> inouts;
  for (size_t i : containers) {
    arguments.push_back({{.value = valueAt(i)}});
    elementTypes.push_back(elementOf(operands[i]));
    inouts.push_back(operands[i].value->is<InOutExpr>());
  }
  const Type* type = context.function(elementTypes, inouts[0] ? context.voidType : solver.fresh(), inouts);
  Expr* closure = conversions.makeClosure(type, location, [&](const std::vector<Argument>& parameters) {
    Operands elements = operands;
    for (size_t i = 0, next = 0; i < operands.size(); ++i)
      elements[i].value = isContainer(i) ? parameters[next++].value : valueAt(i);
    return combine(elements);
  });
  if (build.inference.isPoisoned() && solver.isUnknown(type->result)) return build.errorExpr(location);
  arguments.push_back({{.value = closure}});
  Expr* result = callHelper(helper, std::move(arguments), location);
  for (size_t i = operands.size(); i-- > 0;)
    if (held[i]) result = build.makeLet(held[i], operands[i].value, result);
  return result;
}

Expr* Elementwise::callHelper(const library::Declaration& helper, Operands operands, Location location) {
  Callee functions{{.name = helper.name, .location = location, .ignoresLabels = true}};
  for (Decl* decl : declarations.names.topLevel(*declarations.names.core, helper.name))
    members.addCandidate(functions, decl->cast<FuncDecl>(), Nearness::Core);
  return calls.call(functions, operands, nullptr);
}

} // namespace talus::sema

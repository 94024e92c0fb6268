#include "frontend/sema/inference/Convertibility.h"

#include <algorithm>

namespace talus::sema {

bool isReversedForArray(const Type* from, const Type* to) {
  return isCoreType(from->decl, library::reversed) && to->is(TypeKind::Array);
}

std::optional<std::vector<unsigned>> matchElements(const Type& from, const Type& to) {
  if (from.labels.size() != to.labels.size()) return std::nullopt;
  std::vector<unsigned> sources;
  for (unsigned i = 0; i < to.labels.size(); ++i) {
    Name label = to.labels[i];
    bool isInPlace = label.empty() || from.labels[i].empty() || label == from.labels[i];
    sources.push_back(isInPlace ? i : std::ranges::find(from.labels, label) - from.labels.begin());
    if (sources.back() == from.labels.size() || std::ranges::count(sources, sources.back()) > 1) return std::nullopt;
  }
  return sources;
}

bool relate(Solver& solver, const Expr* expr, const Type* from, const Type* to, unsigned& cost) {
  from = solver.head(from);
  to = solver.head(to);
  if (from->is(TypeKind::Never)) {
    // A call that never returns fits anywhere for free. A function that gives Never must be wrapped.
    cost += from != to && !expr;
    return true;
  }
  if (solver.tryUnify(from, to)) return true;
  ++cost;
  if (from->kind == to->kind && solver.attempt([&] { return relateParts(solver, expr, from, to, cost); })) return true;
  if (expr && isReversedForArray(from, to)) return solver.tryUnify(from->arguments.back(), to->arguments[0]);
  if (!to->isOptional()) return false;
  ++cost;
  return relate(solver, expr, from, to->arguments[0], cost);
}

bool relateParts(Solver& solver, const Expr* expr, const Type* from, const Type* to, unsigned& cost) {
  if (const ArrayExpr* literal = expr ? expr->as<ArrayExpr>() : nullptr)
    return std::ranges::all_of(
        literal->elements, [&](const Expr* each) { return relate(solver, each, each->type, to->arguments[0], cost); });
  if (to->is(TypeKind::Array) || (from->isOptional() && to->isOptional()))
    return relate(solver, nullptr, from->arguments[0], to->arguments[0], cost);
  if (to->is(TypeKind::Tuple)) {
    std::optional<std::vector<unsigned>> sources = matchElements(*from, *to);
    const TupleExpr* literal = expr ? expr->as<TupleExpr>() : nullptr;
    for (size_t i = 0; sources && i < sources->size(); ++i) {
      unsigned source = (*sources)[i];
      const Expr* element = literal && source == i ? literal->elements[i].value : nullptr;
      if (!relate(solver, element, from->arguments[source], to->arguments[i], cost)) return false;
    }
    return sources.has_value();
  }
  if (!to->is(TypeKind::Function) || from->inouts != to->inouts) return false;
  // Arguments flow into the original function, so parameters convert the other way.
  for (size_t i = 0; i < to->arguments.size(); ++i)
    if (!(to->inouts[i] ? solver.unify(to->arguments[i], from->arguments[i])
                        : relate(solver, nullptr, to->arguments[i], from->arguments[i], cost)))
      return false;
  return relate(solver, nullptr, from->result, to->result, cost);
}

} // namespace talus::sema

// The patterns are the rows of a matrix, which starts with one column. For each alternative of the next column's type,
// the search keeps the rows that match it, and replaces the column by one for each of its parts:
//
//   .some(true)     for .some:  true     for false:  no row is left, so `.some(false)` is not covered
//   nil
#include "frontend/sema/body/Exhaustiveness.h"

#include "frontend/ast/Queries.h"
#include "support/Format.h"

#include <algorithm>

namespace talus::sema {
namespace {

using namespace ast;

/// Stored backwards, so that the next column is `back()`. Null matches anything.
using Row = std::vector<const Pattern*>;
/// The text of a value for each column, in the same order.
using Example = std::vector<std::string>;

/// The alternative of a pattern that cannot be relied on to match anything.
constexpr int neverCounts = -1;

bool matchesAnything(const Pattern* pattern) {
  return !pattern || pattern->is<WildcardPattern>() || pattern->is<BindingPattern>();
}

/// Which of its type's alternatives a pattern selects. A test of a number or a string covers nothing for certain.
int alternativeOf(const Pattern& pattern) {
  if (const auto* enumPattern = pattern.as<EnumPattern>())
    return enumPattern->enumCase ? int(enumPattern->enumCase->index) : neverCounts;
  const auto* test = pattern.as<ExprPattern>();
  if (!test) return 0;
  // `Patterns::makeTest` writes `true` as `subject`, and `false` as `subject ? false : true`.
  if (test->value->is<VariableExpr>()) return 1;
  const auto* negation = test->value->as<TernaryExpr>();
  return negation && negation->condition->is<VariableExpr>() ? 0 : neverCounts;
}

std::vector<std::string> alternativesLike(const Pattern& pattern) {
  if (pattern.is<TuplePattern>()) return {""};
  if (pattern.is<ExprPattern>()) return {"false", "true"};
  std::vector<std::string> names;
  const ast::NominalDecl* owner = ownerOf(*pattern.cast<EnumPattern>().enumCase);
  for (const CaseDecl* each : owner->cases)
    names.push_back(isCoreType(owner, library::optional) && each->payload.empty() ? "nil" : format(".{}", each->name));
  return names;
}

const std::vector<Pattern*>& partsOf(const Pattern& pattern) {
  static const std::vector<Pattern*> none;
  if (const auto* tuple = pattern.as<TuplePattern>()) return tuple->elements;
  return pattern.is<EnumPattern>() ? pattern.cast<EnumPattern>().payload : none;
}

class Search {
public:
  std::optional<Example> uncovered(std::vector<Row> rows, size_t columns) {
    // A search that is too long gives up, and asks for a `default`.
    if (rows.empty() || budget == 0) return Example(columns, "_");
    --budget;
    if (std::ranges::any_of(rows, [](const Row& row) { return std::ranges::all_of(row, matchesAnything); }))
      return std::nullopt;
    auto telling = std::ranges::find_if(
        rows, [](const Row& row) { return !matchesAnything(row.back()) && alternativeOf(*row.back()) != neverCounts; });
    std::vector<std::string> names =
        telling == rows.end() ? std::vector<std::string>{"_"} : alternativesLike(*telling->back());
    for (size_t alternative = 0; alternative < names.size(); ++alternative)
      if (std::optional<Example> example = uncoveredIn(rows, columns, alternative, names[alternative])) return example;
    return std::nullopt;
  }

private:
  std::optional<Example> uncoveredIn(const std::vector<Row>& rows, size_t columns, int alternative, std::string text) {
    std::vector<Row> kept;
    size_t arity = 0;
    for (const Row& row : rows) {
      if (!matchesAnything(row.back()) && alternativeOf(*row.back()) != alternative) continue;
      kept.push_back(row);
      if (!matchesAnything(row.back())) arity = std::max(arity, partsOf(*row.back()).size());
    }
    for (Row& row : kept) {
      const Pattern* first = row.back();
      row.pop_back();
      if (!matchesAnything(first)) row.insert(row.end(), partsOf(*first).rbegin(), partsOf(*first).rend());
      row.resize(columns - 1 + arity);
    }
    std::optional<Example> example = uncovered(std::move(kept), columns - 1 + arity);
    if (!example) return std::nullopt;
    for (size_t i = 0; i < arity; ++i, example->pop_back()) text += (i ? ", " : "(") + example->back();
    example->push_back(arity ? text + ")" : text);
    return example;
  }

  unsigned budget = 100'000;
};

} // namespace

std::optional<std::string> findUncovered(const std::vector<const Pattern*>& patterns) {
  std::vector<Row> rows;
  for (const Pattern* pattern : patterns) rows.push_back({pattern});
  std::optional<Example> example = Search().uncovered(std::move(rows), 1);
  return example ? std::optional(example->back()) : std::nullopt;
}

} // namespace talus::sema

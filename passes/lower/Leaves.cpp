#include "passes/lower/Leaves.h"

#include "ir/FlatTypes.h"
#include "ir/Scalars.h"

#include <algorithm>

namespace talus {
namespace {

std::string fieldName(Type type, size_t field) {
  if (type.is(TypeKind::Tuple))
    return type.labels().empty() || type.labels()[field].empty() ? std::to_string(field) : type.labels()[field];
  const NominalDecl& decl = type.decl();
  return decl.isEnum && field == tagField ? "tag" : decl.members[field - decl.isEnum].name;
}

} // namespace

const std::vector<Leaf>& LeafTable::leaves(Type type) {
  if (auto found = layouts.find(type); found != layouts.end()) return found->second;
  if (!type.isAggregate()) return layouts[type] = {{.type = flatType(type)}};
  std::vector<Leaf> layout;
  for (size_t field = 0; field < type.fields().size(); ++field) {
    std::string prefix = "." + fieldName(type, field);
    for (Leaf leaf : leaves(type.fields()[field])) {
      leaf.path.insert(leaf.path.begin(), static_cast<int>(field));
      leaf.suffix.insert(0, prefix);
      layout.push_back(std::move(leaf));
    }
  }
  return layouts[type] = std::move(layout);
}

bool LeafTable::isFlat(Type type) { return isScalar(type) || (!type.isAggregate() && leaves(type)[0].type == type); }

size_t LeafTable::firstLeafAt(Type type, const Indices& path) {
  const std::vector<Leaf>& layout = leaves(type);
  return std::ranges::lower_bound(layout, path, {}, &Leaf::path) - layout.begin();
}

Type EndlessTypeFinder::find(Type type) {
  if (isScalar(type)) return {};
  std::vector<Type> elements;
  Type found = visit(type, elements);
  for (size_t i = 0; i < elements.size() && !found; ++i) found = visit(elements[i], elements);
  return found;
}

/// An array's element is not expanded, so it ends a cycle. It is set aside in `elements`, to be visited by itself.
Type EndlessTypeFinder::visit(Type type, std::vector<Type>& elements) {
  if (auto known = answers.find(type); known != answers.end()) return known->second;
  if (type.is(TypeKind::Nominal) && std::ranges::find(open, type) != open.end()) return type;
  std::vector<Type> parts;
  if (type.isArray()) (type.element().is(TypeKind::Nominal) ? elements : parts).push_back(type.element());
  if (type.isAggregate()) parts = type.fields();
  if (type.is(TypeKind::Function)) {
    parts = type.results();
    for (const Parameter& parameter : type.parameters()) parts.push_back(parameter.type);
  }
  open.push_back(type);
  Type found;
  for (size_t i = 0; i < parts.size() && !found; ++i) found = visit(parts[i], elements);
  open.pop_back();
  return answers[type] = found;
}

} // namespace talus

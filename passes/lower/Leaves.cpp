#include "passes/lower/Leaves.h"

#include "ir/FlatTypes.h"
#include "ir/PackedEnums.h"
#include "ir/Scalars.h"

#include <algorithm>
#include <numeric>

namespace talus {
namespace {

std::string fieldName(Type type, size_t field) {
  if (type.is(TypeKind::Tuple))
    return type.labels().empty() || type.labels()[field].empty() ? std::to_string(field) : type.labels()[field];
  const NominalDecl& decl = type.decl();
  return decl.isEnum && field == tagField ? "tag" : decl.members[field - decl.isEnum].name;
}

std::vector<Type> partsOf(Type type) {
  if (type.isArray()) return {type.element()};
  if (type.isAggregate()) return type.fields();
  if (!type.is(TypeKind::Function)) return {};
  std::vector<Type> parts = type.results();
  for (const Parameter& parameter : type.parameters()) parts.push_back(parameter.type);
  return parts;
}

} // namespace

const std::vector<Leaf>& LeafTable::leaves(Type type) {
  if (auto found = layouts.find(type); found != layouts.end()) return found->second;
  if (!type.isAggregate()) return layouts[type] = {{.type = flatType(type)}};
  if (packingOf(type)) return leaves(flatType(type));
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

Indices LeafTable::leavesAt(Type type, op::Path path) {
  const std::vector<Leaf>& layout = leaves(type);
  if (path.empty()) {
    Indices all(layout.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  Indices positions = leavesAt(type.fields()[path.front()], path.subspan(1));
  const Packing* packing = packingOf(type);
  auto first = std::ranges::lower_bound(layout, Indices{path.front()}, {}, &Leaf::path) - layout.begin();
  for (int& position : positions)
    position = packing ? packing->places[path.front()][position] : position + static_cast<int>(first);
  return positions;
}

Type WideTypeFinder::find(Type type) {
  if (isScalar(type)) return {};
  if (auto [known, isNew] = answers.try_emplace(type); !isNew) return known->second;
  for (Type part : partsOf(type))
    if (Type found = find(part)) return answers[type] = found;
  return answers[type] = leafCount(type) > mostLeaves ? type : Type();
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
  std::vector<Type> parts = partsOf(type);
  if (type.isArray() && type.element().is(TypeKind::Nominal)) {
    elements.push_back(type.element());
    parts.clear();
  }
  open.push_back(type);
  Type found;
  for (size_t i = 0; i < parts.size() && !found; ++i) found = visit(parts[i], elements);
  open.pop_back();
  return answers[type] = found;
}

} // namespace talus

#include "ir/PackedEnums.h"

#include "ir/FlatTypes.h"
#include "ir/TypeStorage.h"
#include "support/Format.h"

#include <map>

namespace talus {
namespace {

/// A narrower enum keeps its payloads apart, so that what varies is known for each of them.
constexpr size_t mostUnpackedLeaves = 48;

void appendLeaves(Type type, bool isShape, std::vector<Member>& leaves) {
  if (!type.isAggregate()) return leaves.push_back({.type = type, .isShape = isShape});
  if (const Packing* packing = packingOf(type))
    return void(leaves.insert(leaves.end(), packing->members.begin(), packing->members.end()));
  const NominalDecl* decl = type.is(TypeKind::Nominal) ? &type.decl() : nullptr;
  for (size_t i = 0; i < type.fields().size(); ++i)
    appendLeaves(type.fields()[i], decl && !decl->isEnum && decl->members[i].isShape, leaves);
}

std::unique_ptr<Packing> pack(Type type) {
  auto packing = std::make_unique<Packing>(Packing{{{.name = "tag", .type = Type::integer()}}, {{tagField}}});
  using Kind = std::pair<const void*, bool>;
  std::map<Kind, std::vector<int>> slots;
  size_t total = 0;
  for (size_t field = firstPayloadField; field < type.fields().size(); ++field) {
    std::vector<Member> leaves;
    appendLeaves(type.fields()[field], false, leaves);
    total += leaves.size();
    std::vector<int>& places = packing->places.emplace_back();
    std::map<Kind, size_t> used;
    for (Member& leaf : leaves) {
      Kind kind{leaf.type.identity(), leaf.isShape};
      if (used[kind] == slots[kind].size()) {
        slots[kind].push_back(static_cast<int>(packing->members.size()));
        leaf.name = format("slot{}", packing->members.size());
        packing->members.push_back(std::move(leaf));
      }
      places.push_back(slots[kind][used[kind]++]);
    }
  }
  return 2 * packing->members.size() <= total && total > mostUnpackedLeaves ? std::move(packing) : nullptr;
}

} // namespace

const Packing* packingOf(Type type) {
  if (!type.is(TypeKind::Nominal)) return nullptr;
  TypeFacts& facts = TypeTable::facts(type);
  if (!facts.packing) {
    size_t leaves = leafCount(type);
    bool mayPack = leaves > mostUnpackedLeaves && leaves <= mostLeaves && type.decl().isEnum;
    facts.packing = mayPack ? pack(type) : nullptr;
  }
  return facts.packing->get();
}

} // namespace talus

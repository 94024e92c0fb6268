// A description is a list with three texts for each name: who may use it, the name, and the names that it leads to.
// A name is a function's symbol, or stands for one member of a witness, which a lookup needs without the others.
#include "driver/Demand.h"

#include "support/Format.h"

#include <algorithm>
#include <unordered_set>

namespace talus::driver {
namespace {

constexpr std::string_view ownUse = "";
constexpr std::string_view anyUse = "public";
constexpr std::string_view startUse = "start";

std::string nameOfMember(const Witness& witness, DerivativeKind kind) {
  return format("{} {}", witness.symbol(), static_cast<int>(kind));
}

std::string namesUsedBy(const Function& function) {
  std::string names;
  std::unordered_set<const Function*> seen;
  walk(function, [&](const Inst& inst) {
    if (auto key = inst.match<op::WitnessFunction>()) {
      Witness witness{
          .original = key->original->name, .home = std::string(key->home), .parameters = key->wrt, .order = key->order};
      appendText(names, nameOfMember(witness, key->mode));
    } else if (const Function* named = inst.namedFunction(); named && seen.insert(named).second) {
      appendText(names, named->name);
    }
  });
  return names;
}

} // namespace

std::string describeUses(const Module& module) {
  std::string uses;
  auto add = [&](std::string_view use, std::string_view name, std::string_view targets) {
    for (std::string_view text : {use, name, targets}) appendText(uses, text);
  };
  for (const Function* function : module.functions()) {
    if (function->isDeclaration()) continue;
    std::string_view use = function->linkage == Linkage::Public ? anyUse : ownUse;
    add(function->name == module.initializerName() ? startUse : use, function->name, namesUsedBy(*function));
  }
  for (const Witness& witness : module.witnesses)
    for (DerivativeKind kind : {DerivativeKind::Jvp, DerivativeKind::Vjp, DerivativeKind::Trace})
      if (witness.isDefinition && witness.home == module.name && !witness.member(kind).empty())
        add(anyUse, nameOfMember(witness, kind), encodeList({witness.member(kind)}));
  return uses;
}

void Demand::addModule(std::string_view uses, Roots kept) {
  size_t module = modules.size();
  modules.emplace_back();
  while (std::optional<std::string_view> use = takeView(uses)) {
    std::string_view name = takeView(uses).value();
    modules.back()[name] = takeView(uses).value();
    if (*use == anyUse) exporters[name] = module;
    if (*use == startUse || (*use == anyUse && kept == Roots::Everything)) roots.push_back({module, name});
  }
}

std::vector<TextList> Demand::find() const {
  std::vector<std::unordered_set<std::string_view>> reached(modules.size());
  for (std::vector<Place> pending = roots; !pending.empty();) {
    auto [module, name] = pending.back();
    pending.pop_back();
    if (!reached[module].insert(name).second) continue;
    for (std::string_view targets = modules[module].at(name); auto target = takeView(targets);) {
      if (modules[module].contains(*target))
        pending.push_back({module, *target});
      else if (auto exporter = exporters.find(*target); exporter != exporters.end())
        pending.push_back({exporter->second, *target});
    }
  }
  std::vector<TextList> needed;
  for (const auto& names : reached) std::ranges::sort(needed.emplace_back(names.begin(), names.end()));
  return needed;
}

void keepOnly(Module& module, const TextList& needed) {
  for (Function* function : module.functions()) {
    if (std::ranges::binary_search(needed, function->name)) continue;
    function->blocks.clear();
    function->linkage = Linkage::Public;
  }
}

} // namespace talus::driver

#include "ir/UsedNominals.h"

#include "ir/FlatTypes.h"
#include "ir/LibraryNames.h"

#include <map>
#include <unordered_set>

namespace talus {
namespace {

class NominalCollector {
public:
  void add(Type type) {
    if (!type || !seen.insert(type).second) return;
    for (Type child : type.arguments()) add(child);
    for (const Parameter& parameter : type.parameters()) add(parameter.type);
    if (type.is(TypeKind::Nominal)) add(underlyingNominal(type));
  }

  void add(const NominalDecl* decl) {
    if (decl && found.emplace(decl->name, decl).second) pending.push_back(decl);
  }

  void add(const Function& function, bool withBody) {
    for (const Parameter& parameter : function.parameters) add(parameter.type);
    for (Type result : function.results) add(result);
    if (!withBody) return;
    add(function.blocks);
    walk(function, [&](const Inst& inst) {
      for (const Value* result : inst.results) add(result->type);
      for (Type type : inst.namedTypes()) add(type);
      for (const Region& region : inst.regions) add(region);
    });
  }

  /// Adds the module's own types and the globals, and gives what was found but for those types.
  std::vector<const NominalDecl*> finish(const Module& module, const std::vector<Global>& globals) {
    for (const std::string& name : module.nominals) add(findNominal(name));
    for (const Global& global : globals) add(global.type);
    addMembers();
    for (const std::string& name : module.nominals) found.erase(name);
    std::vector<const NominalDecl*> decls;
    for (const auto& [name, decl] : found) decls.push_back(decl);
    return decls;
  }

private:
  void addMembers() {
    while (!pending.empty()) {
      const NominalDecl* decl = pending.back();
      pending.pop_back();
      for (const Member& member : decl->members) add(member.type);
    }
  }

  void add(const Region& region) {
    for (const Block* block : region)
      for (const Value* argument : block->arguments) add(argument->type);
  }

  std::map<std::string_view, const NominalDecl*> found;
  std::unordered_set<Type> seen;
  std::vector<const NominalDecl*> pending;
};

} // namespace

std::vector<const NominalDecl*> externalNominals(const Module& module) {
  NominalCollector collector;
  for (const Function* function : module.functions()) collector.add(*function, true);
  return collector.finish(module, module.globals);
}

std::vector<const NominalDecl*> externalNominalsOfExports(const Module& module,
                                                          const std::vector<const Function*>& functions,
                                                          const std::vector<Global>& globals) {
  NominalCollector collector;
  for (const Function* function : functions) collector.add(*function, function->travels);
  return collector.finish(module, globals);
}

const NominalDecl* underlyingNominal(Type type) {
  std::string_view name = type.name();
  if (name.ends_with(flatSuffix)) name.remove_suffix(flatSuffix.size());
  if (name.ends_with(tangentSuffix)) name.remove_suffix(tangentSuffix.size());
  return name.ends_with(tangentSuffix) ? nullptr : findNominal(name);
}

bool hasAbstractTangent(Type base) {
  return base.is(TypeKind::Parameter) ||
         (base.is(TypeKind::Nominal) && base.isGeneric() && base.name() != library::optional.path &&
          !base.name().ends_with(tangentSuffix));
}

} // namespace talus

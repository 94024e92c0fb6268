#include "serialization/Exports.h"

#include <algorithm>
#include <unordered_set>

namespace talus::serialization {
namespace {

/// Another module's function counts if this module gives it a public rule.
bool isOffered(const Function& function, const Module& module) {
  if (function.home == module.name) return function.linkage == Linkage::Public || function.travels;
  return std::ranges::any_of(function.rules, [&](const Rule& rule) {
    return rule.linkage == Linkage::Public && rule.thunk->home == module.name;
  });
}

} // namespace

Exports findExports(const Module& raw) {
  Exports exports;
  std::unordered_set<const Function*> seen;
  std::unordered_set<std::string_view> usedGlobals;
  auto need = [&](const Function* function) {
    if (function && seen.insert(function).second) exports.functions.push_back(function);
  };
  for (const Function* function : raw.functions())
    if (isOffered(*function, raw)) need(function);
  for (const Conformance& conformance : raw.conformances) need(conformance.function);

  for (size_t next = 0; next != exports.functions.size();) {
    const Function& function = *exports.functions[next++];
    for (const Rule& rule : function.rules) need(rule.thunk);
    if (!function.travels) continue;
    walk(function, [&](const Inst& inst) {
      need(inst.namedFunction());
      if (auto read = inst.match<op::GlobalGet>()) usedGlobals.insert(read->global);
      if (auto write = inst.match<op::GlobalSet>()) usedGlobals.insert(write->global);
    });
  }
  for (const Global& global : raw.globals)
    if (global.isDefinition || usedGlobals.contains(global.name)) exports.globals.push_back(global);

  std::ranges::sort(exports.functions, {}, &Function::name);
  std::ranges::sort(exports.globals, {}, &Global::name);
  return exports;
}

} // namespace talus::serialization

// What a library offers Python beyond its C functions. Raw TIL tells each kind by its symbol:
//
//   M.f(_:k:)   M.S.f(_:)   M.S.length.get   M.S.length.set   M.S.field.default   M.f(_:k:).default1
#include "backend/host/CInterface.h"
#include "backend/host/CTypes.h"
#include "serialization/ModuleFile.h"

#include <algorithm>
#include <set>

namespace talus::host {
namespace {

class PythonExporter {
public:
  PythonExporter(CInterface& interface, const Module& raw, ModuleFile& file)
      : interface(interface), raw(raw), file(file) {}

  void run() {
    for (const Export& exported : interface.exports) {
      taken.insert(exported.name);
      addDefaults(exported);
    }
    for (const Global& global : raw.globals)
      if (global.isDefinition && global.linkage == Linkage::Public) addConstant(global);
    for (const Function* function : raw.functions())
      if (function->linkage == Linkage::Public && !function->isDeclaration()) addFunction(*function);
    for (const std::string& nominal : raw.nominals) addFieldDefaults(nominal);
    for (int number = 0; Export & exported : interface.pythonExports)
      for (Entry& entry : exported.entries) entry.symbol = format("python.{}", number++);
  }

private:
  void addConstant(const Global& global) {
    std::string name = global.name.substr(raw.name.size() + 1);
    FunctionHeader getter{.name = global.name, .results = {global.type}};
    if (isOmitted(getter, name)) return;
    Entry value{EntryKind::Value, "", {}, {}, {{"value", global.type}}};
    interface.pythonExports.push_back(
        {.name = name, .function = getter, .entries = {value}, .role = ExportRole::Constant, .global = global});
  }

  void addFunction(const Function& function) {
    auto isIt = [&](const Export& each) { return each.function.name == function.name; };
    if (function.sourceName.empty() || std::ranges::any_of(interface.exports, isIt)) return;
    // The symbol is the scope, a dot, the name, and then the labels, `.get` or `.set`.
    bool isSetter = function.name.ends_with(format(".{}.set", function.sourceName));
    bool isProperty = isSetter || function.name.ends_with(format(".{}.get", function.sourceName));
    size_t end = isProperty ? function.name.size() - function.sourceName.size() - std::size(".get")
                            : function.name.find(format(".{}(", function.sourceName), raw.name.size());
    if (end == std::string::npos || (function.sourceName == "subscript" && !function.name.ends_with(".get"))) return;
    std::string scope = function.name.substr(0, end);
    bool isMember = scope != raw.name;
    if (isMember && !std::ranges::count(raw.nominals, scope)) return;
    std::string prefix = isMember ? scope.substr(raw.name.size() + 1) + "." : "";
    if (isOmitted(function, prefix + function.sourceName)) return;
    Type owner = isMember ? Type::nominal(scope, {}) : Type();
    if (isMember && (findNominal(scope)->genericCount != 0 || obstacleIn(owner, true))) return;

    Export exported{.name = function.sourceName, .function = function, .entries = {valueEntry(function)}};
    for (int number = 2; !isSetter && !taken.insert(prefix + exported.name).second; ++number)
      exported.name = format("{}_{}", function.sourceName, number);
    std::vector<Port>& inputs = exported.entries.front().inputs;
    exported.owner = owner;
    exported.takesSelf = isMember && !inputs.empty() && inputs.back().name == "self";
    if (isSetter)
      exported.role = ExportRole::Setter;
    else if (exported.takesSelf)
      exported.role = isProperty ? ExportRole::Property : ExportRole::Method;
    else if (isProperty)
      exported.role = ExportRole::Constant;

    std::vector<Witness> witnesses = file.witnesses(function.name);
    if (exported.takesSelf) {
      std::ranges::rotate(inputs, inputs.end() - 1);
      for (Witness& witness : witnesses) {
        for (int& index : witness.parameters) index = (index + 1) % static_cast<int>(inputs.size());
        std::ranges::sort(witness.parameters);
      }
    }
    if (!isProperty)
      for (Entry& entry : addDerivatives(exported, witnesses)) exported.entries.push_back(std::move(entry));
    interface.pythonExports.push_back(exported);
    addDefaults(exported);
  }

  /// A default value is named `function.parameter`.
  void addDefaults(const Export& exported) {
    const std::vector<Port>& inputs = exported.entries.front().inputs;
    for (size_t first = exported.takesSelf ? 1 : 0, i = first; i < inputs.size(); ++i)
      addDefault(format("{}.default{}", exported.function.name, i - first), exported.name + "." + inputs[i].name,
                 exported.owner);
  }

  /// That of a field has no function before the dot.
  void addFieldDefaults(const std::string& nominal) {
    const NominalDecl& decl = *findNominal(nominal);
    if (decl.genericCount != 0 || obstacleIn(Type::nominal(nominal, {}), true)) return;
    for (const Member& field : decl.members)
      addDefault(format("{}.{}.default", nominal, field.name), "." + field.name, Type::nominal(nominal, {}));
  }

  void addDefault(const std::string& symbol, const std::string& name, Type owner) {
    const Function* function = raw.findFunction(symbol);
    if (!function || function->linkage != Linkage::Public || function->isDeclaration() ||
        !function->parameters.empty() || !reasonToOmit(*function, true).empty())
      return;
    interface.pythonExports.push_back({name, *function, {valueEntry(*function)}, ExportRole::Default, owner});
  }

  bool isOmitted(const FunctionHeader& function, const std::string& name) {
    std::string reason = reasonToOmit(function, true);
    if (!reason.empty()) interface.pythonOmissions.push_back({name, reason});
    return !reason.empty();
  }

  CInterface& interface;
  const Module& raw;
  ModuleFile& file;
  std::set<std::string> taken;
};

} // namespace

void addPythonExports(CInterface& interface, const Module& raw, ModuleFile& file) {
  PythonExporter(interface, raw, file).run();
}

} // namespace talus::host

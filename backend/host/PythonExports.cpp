// What a library offers Python beyond its C functions. Raw TIL tells each kind by its symbol:
//
//   M.f(_:k:)   M.S.f(_:)   M.S.length.get   M.S.length.set   M.f(_:k:).default1
//   M.S.field.default   M.E.case.0.default
#include "backend/host/CInterface.h"
#include "backend/host/CTypes.h"
#include "serialization/ModuleFile.h"

#include <algorithm>
#include <set>

namespace talus::host {
namespace {

class PythonExporter {
public:
  PythonExporter(CInterface& interface, const Module& raw, ModuleFile& file, Imports& imports)
      : interface(interface), raw(raw), file(file), imports(imports) {}

  void run() {
    for (const Export& exported : interface.exports) {
      taken.insert(exported.name);
      addDefaults(exported);
    }
    for (const Global& global : raw.globals)
      if (global.isDefinition && global.linkage == Linkage::Public) addConstant(global);
    for (const Function* function : raw.functions())
      if (function->linkage == Linkage::Public && !function->isDeclaration()) addFunction(*function);
    for (const std::string& nominal : raw.nominals) addIfPublicType(nominal);
    for (Type type : interface.pythonTypes())
      if (type.is(TypeKind::Nominal) && type.arguments().empty()) addMemberDefaults(type);
    for (int number = 0; Export & exported : interface.pythonExports)
      for (Entry& entry : exported.entries) entry.symbol = format("python.{}", number++);
  }

private:
  void addIfPublicType(const std::string& nominal) {
    const NominalDecl& decl = *findNominal(nominal);
    std::string name = nominal.substr(raw.name.size() + 1);
    // The interface also has the internal types that public ones hold.
    std::string start = format("public {} {}", decl.isEnum ? "enum" : "struct", name);
    auto declaresIt = [&](const std::string& text) { return text.find(start) != std::string::npos; };
    if (std::ranges::none_of(file.interface(name), declaresIt)) return;
    if (decl.genericCount != 0)
      interface.omittedTypes.push_back({name, "it is generic; add a public function that takes or gives one"});
    else if (std::optional<Type> obstacle = obstacleIn(Type::nominal(nominal), Host::Python))
      interface.omittedTypes.push_back({name, explainObstacle(*obstacle, Host::Python)});
    else
      interface.publicTypes.push_back(Type::nominal(nominal));
  }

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
    if (isMember && (findNominal(scope)->genericCount != 0 || obstacleIn(owner, Host::Python))) return;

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
    if (!isSetter)
      for (Entry& entry : addDerivatives(exported, witnesses)) exported.entries.push_back(std::move(entry));
    interface.pythonExports.push_back(exported);
    addDefaults(exported);
  }

  /// A default value is named `function.parameter`.
  void addDefaults(const Export& exported) {
    const std::vector<Port>& inputs = exported.entries.front().inputs;
    for (size_t first = exported.takesSelf ? 1 : 0, i = first; i < inputs.size(); ++i)
      addDefault(raw.findFunction(format("{}.default{}", exported.function.name, i - first)),
                 exported.name + "." + inputs[i].name, exported.owner);
  }

  /// That of a field is named `.field`, and that of a payload `case.value`. The type may be an imported one.
  void addMemberDefaults(Type type) {
    ModuleReader* home = imports.find(type.name().substr(0, type.name().find('.')));
    auto find = [&](const std::string& member) {
      return home ? home->function(format("{}.{}.default", type.name(), member)) : nullptr;
    };
    for (const Member& member : type.decl().members) {
      if (!type.decl().isEnum) {
        addDefault(find(member.name), "." + member.name, type);
        continue;
      }
      for (int index = 0; const std::string& value : fieldNames(member.type))
        addDefault(find(format("{}.{}", member.name, index++)), member.name + "." + value, type);
    }
  }

  void addDefault(const Function* function, const std::string& name, Type owner) {
    if (!function || function->linkage != Linkage::Public || !function->parameters.empty() ||
        !reasonToOmit(*function, Host::Python).empty())
      return;
    interface.pythonExports.push_back({name, *function, {valueEntry(*function)}, ExportRole::Default, owner});
  }

  bool isOmitted(const FunctionHeader& function, const std::string& name) {
    std::string reason = reasonToOmit(function, Host::Python);
    if (!reason.empty()) interface.pythonOmissions.push_back({name, reason});
    return !reason.empty();
  }

  CInterface& interface;
  const Module& raw;
  ModuleFile& file;
  Imports& imports;
  std::set<std::string> taken;
};

} // namespace

void addPythonExports(CInterface& interface, const Module& raw, ModuleFile& file, Imports& imports) {
  PythonExporter(interface, raw, file, imports).run();
}

} // namespace talus::host

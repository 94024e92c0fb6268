#include "backend/host/CInterface.h"

#include "backend/codegen/Routines.h"
#include "backend/host/CTypes.h"
#include "ir/CFunctions.h"
#include "ir/RuntimeFunctions.h"
#include "serialization/ModuleFile.h"
#include "support/Diagnostics.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#include <algorithm>
#include <set>

namespace talus::host {
namespace {

TALUS_DIAGNOSTIC(ExportClashesWithC,
                 "'{}' would be exported to C as '{}', which is the name of {}; rename the function or its module");

/// The functions that every library has, after its prefix and `_`.
constexpr const char* fixedFunctions[] = {"last_error", "talus_attach", "talus_call", "talus_description",
                                          "talus_repeat"};

/// Hands out unique names: `f`, then `f_2`, `f_3` and so on.
class Names {
public:
  std::string claim(const std::string& wanted) {
    std::string name = wanted;
    for (int number = 2; !taken.insert(name).second; ++number) name = format("{}_{}", wanted, number);
    return name;
  }

private:
  std::set<std::string> taken;
};

/// Which derivatives a function has with respect to one set of its parameters.
struct Derivatives {
  Indices wrt;
  bool hasForward = false;
  bool hasReverse = false;
  bool hasSecondOrder = false;
  unsigned order = 1;
};

/// Groups a function's witnesses by their parameters. The set with the most parameters comes first.
std::vector<Derivatives> derivativesOf(const std::vector<Witness>& witnesses) {
  std::vector<Derivatives> sets;
  for (const Witness& witness : witnesses) {
    auto set = std::ranges::find(sets, witness.parameters, &Derivatives::wrt);
    if (set == sets.end()) set = sets.insert(set, {witness.parameters});
    // A witness that lacks neither derivative has `missing == Original`.
    set->hasForward |= witness.order == 1 && witness.missing != DerivativeKind::Jvp;
    set->hasReverse |= witness.order == 1 && witness.missing != DerivativeKind::Vjp;
    set->hasSecondOrder |= witness.order == 2 && witness.missing == DerivativeKind::Original;
    if (witness.missing == DerivativeKind::Original) set->order = std::max(set->order, witness.order);
  }
  std::ranges::sort(sets, {}, [](const Derivatives& set) { return std::pair(-std::ssize(set.wrt), set.wrt); });
  return sets;
}

/// Whether its count of scalars is not known at compile time.
bool holdsArray(Type type) {
  return std::ranges::any_of(leafTypes(type), [](Type leaf) { return leaf.isArray() && leaf.holdsFloats(); });
}

std::vector<EntryKind> kindsFor(const Derivatives& set, const Entry& value, Type result) {
  std::vector<EntryKind> kinds;
  if (set.hasReverse && result.isFloat()) kinds.push_back(EntryKind::Gradient);
  if (set.hasForward) kinds.push_back(EntryKind::Jvp);
  if (set.hasReverse) kinds.push_back(EntryKind::Vjp);
  if (set.hasForward && set.hasReverse) kinds.push_back(EntryKind::Jacobian);
  if (set.hasSecondOrder && result.isFloat()) kinds.insert(kinds.end(), {EntryKind::Hessian, EntryKind::Hvp});
  // A small matrix, or a single row, would gain nothing for the time that these take to compile.
  if (std::ranges::none_of(set.wrt, [&](int index) { return holdsArray(value.inputs[index].type); })) return kinds;
  if (holdsArray(result)) kinds.insert(kinds.end(), {EntryKind::JacobianSparsity, EntryKind::SparseJacobian});
  if (set.hasSecondOrder && result.isFloat())
    kinds.insert(kinds.end(), {EntryKind::HessianSparsity, EntryKind::SparseHessian});
  return kinds;
}

/// Adds a port for the tangent of each differentiated input of `value`, named `prefix` and the input's name.
void addTangents(std::vector<Port>& ports, std::string_view prefix, const Entry& value, const Indices& wrt) {
  for (int index : wrt)
    ports.push_back({std::string(prefix) + value.inputs[index].name, value.inputs[index].type.tangent()});
}

Entry derivativeEntry(EntryKind kind, const Entry& value, const Indices& wrt, Type result) {
  Entry entry{kind, "", wrt, value.inputs, {}};
  Type matrix = Type::nominal(library::matrix.path, {Type::f64()});
  Port pattern{"pattern", Type::nominal(library::sparsityPattern.path, {})};
  if (kind == EntryKind::Jvp || kind == EntryKind::Hvp) addTangents(entry.inputs, "along_", value, wrt);
  if (kind == EntryKind::Vjp) entry.inputs.push_back({"seed", result.tangent()});
  if (kind == EntryKind::Gradient || kind == EntryKind::Jvp || kind == EntryKind::Vjp)
    entry.outputs.push_back({"value", result});
  switch (kind) {
  case EntryKind::Jvp: entry.outputs.push_back({"d_value", result.tangent()}); break;
  case EntryKind::Jacobian:
  case EntryKind::Hessian: entry.outputs.push_back({std::string(spelling(kind)), matrix}); break;
  case EntryKind::Gradient:
  case EntryKind::Vjp:
  case EntryKind::Hvp: addTangents(entry.outputs, "d_", value, wrt); break;
  case EntryKind::JacobianSparsity:
  case EntryKind::HessianSparsity: entry.outputs.push_back(pattern); break;
  case EntryKind::SparseJacobian:
  case EntryKind::SparseHessian:
    entry.inputs.push_back(pattern);
    entry.outputs.push_back({"matrix", Type::nominal(library::sparseMatrix.path, {Type::f64()})});
    break;
  case EntryKind::Value: break;
  }
  return entry;
}

/// With the first order's entries and `Hvp`, these give every nest of the two modes up to the set's order.
void addHigherOrders(std::vector<Entry>& entries, const Derivatives& set, const Entry& value, Type result) {
  Entry along = value;
  for (unsigned directions = 1; directions < set.order; ++directions) {
    addTangents(along.inputs, format("along{}_", directions), value, set.wrt);
    std::vector<EntryKind> kinds{EntryKind::Jvp, EntryKind::Vjp};
    if (result.isFloat()) kinds.assign(directions == 1 ? 0 : 1, EntryKind::Gradient);
    for (EntryKind kind : kinds) {
      entries.push_back(derivativeEntry(kind, along, set.wrt, result.tangent()));
      entries.back().directions = directions;
    }
  }
}

/// Whether its outputs hold arrays, and nothing whose size a caller cannot know.
bool canFillBuffers(const Entry& entry) {
  if (entry.kind == EntryKind::JacobianSparsity || entry.kind == EntryKind::HessianSparsity) return false;
  std::vector<Type> types;
  for (const Port& output : entry.outputs) collectTypes(output.type, types);
  return !std::ranges::all_of(types, &Type::isTrivial) && std::ranges::count(types, Type::string()) == 0;
}

/// Whose symbol it is already; empty if it is free.
std::string_view ownerOf(const std::string& symbol, const Module& raw) {
  if (runtimeFunctionNamed(symbol) || std::ranges::count(codegen::routineSymbols, symbol) != 0)
    return "a function of Talus's runtime";
  for (const Function* declared : raw.functions())
    if (declared->convention == Convention::C && cSymbolOf(*declared) == symbol)
      return "a C function that the module declares";
  // A search of libm takes in libc, on which it depends.
  static void* const cLibrary = dlopen(LIBM_SO, RTLD_LAZY);
  return dlsym(cLibrary, symbol.c_str()) ? "a symbol of the C library" : "";
}

/// The type, with the names and types of all its parts.
std::string layoutText(Type type) {
  std::string text = cTypeName(type) + "{";
  if (!extentNames(type).empty()) text += layoutText(elementOf(type));
  if (shapeOf(type) == Shape::Enum)
    for (const Member& each : type.decl().members) text += each.name + ",";
  for (size_t i = 0; shapeOf(type) == Shape::Record && i < type.fields().size(); ++i)
    text += format("{}:{},", fieldNames(type)[i], layoutText(type.fields()[i]));
  // A Jacobian has a column for each scalar of the tangent.
  if (shapeOf(type) == Shape::Record && type.is(TypeKind::Nominal))
    for (const Member& each : type.decl().members) text += each.noDerivative ? "-" : "+";
  return text + "}";
}

void collectTypesOf(const std::vector<Export>& exports, std::vector<Type>& found) {
  for (const Export& exported : exports) {
    if (exported.owner) collectTypes(exported.owner, found);
    for (const Entry& entry : exported.entries)
      for (const std::vector<Port>* ports : {&entry.inputs, &entry.outputs})
        for (const Port& port : *ports) collectTypes(port.type, found);
  }
}

class InterfaceBuilder {
public:
  explicit InterfaceBuilder(ModuleFile& file) : file(file) {
    interface.module = file.name();
    interface.prefix = cIdentifier(file.name());
    for (const char* reserved : fixedFunctions) symbolFor(reserved);
  }

  void addFunction(const Function& function) {
    if (std::string reason = reasonToOmit(function, Host::C); !reason.empty()) {
      interface.omissions.push_back({function.sourceName, reason});
      return;
    }
    std::string name = functionNames.claim(function.sourceName);
    Entry value = valueEntry(function);
    value.symbol = symbolFor(name);
    interface.exports.push_back({name, function, {value}});
  }

  /// Adds the derivatives last, so that a function named `f_gradient` keeps its name, and f's gradient gets a number.
  CInterface finish() {
    for (Export& exported : interface.exports) addNamedDerivatives(exported);
    for (Export& exported : interface.exports)
      for (Entry& entry : exported.entries)
        if (canFillBuffers(entry)) entry.bufferSymbol = symbols.claim(entry.symbol + "_into");
    return std::move(interface);
  }

private:
  std::string symbolFor(const std::string& name) { return symbols.claim(interface.prefix + "_" + name); }

  void addNamedDerivatives(Export& exported) {
    std::vector<Entry> higher = addDerivatives(exported, file.witnesses(exported.function.name));
    if (!higher.empty()) interface.pythonExports.push_back({exported.name, exported.function, higher});
    for (Entry& entry : std::span(exported.entries).subspan(1)) {
      // The widest set has the plain names, and the others end in `_wrt_x_y`.
      std::string suffix = entry.wrt == exported.entries[1].wrt ? "" : "_wrt";
      if (!suffix.empty())
        for (int index : entry.wrt) suffix += "_" + entry.inputs[index].name;
      entry.symbol = symbolFor(format("{}_{}{}", exported.name, spelling(entry.kind), suffix));
    }
  }

  ModuleFile& file;
  CInterface interface;
  Names functionNames;
  Names symbols;
};

} // namespace

std::string reasonToOmit(const FunctionHeader& function, Host host) {
  std::string remedy = host == Host::Python ? "; wrap it in a plain public function" : "";
  if (function.genericCount != 0) return "it is generic" + remedy;
  auto first = static_cast<unsigned char>(function.sourceName.empty() ? '_' : function.sourceName.front());
  if (first < 0x80 && !std::isalpha(first) && first != '_') return "it is an operator" + remedy;
  std::vector<Type> types = function.results;
  for (const Parameter& parameter : function.parameters) types.push_back(parameter.type);
  for (Type type : types)
    if (std::optional<Type> obstacle = obstacleIn(type, host)) return explainObstacle(*obstacle, host);
  return "";
}

Entry valueEntry(const Function& function) {
  Entry value{EntryKind::Value, "", {}, {}, {}};
  if (function.results.front() != Type::tuple({})) value.outputs.push_back({"value", function.results.front()});
  for (size_t i = 0; i < function.parameters.size(); ++i) {
    std::string_view written = function.entry().arguments[i]->name;
    Port port{written.empty() || written == "_" ? format("_{}", i) : std::string(written), function.parameters[i].type};
    value.inputs.push_back(port);
    // In raw TIL, an owned parameter is an `inout` one, whose final value is a further result.
    if (function.parameters[i].owned) value.outputs.push_back({"new_" + port.name, port.type});
  }
  return value;
}

std::vector<Entry> addDerivatives(Export& exported, const std::vector<Witness>& witnesses) {
  Entry value = exported.entries.front();
  std::vector<Type> results;
  for (const Port& output : value.outputs) results.push_back(output.type);
  if (results.empty()) return {};
  Type result = results.size() == 1 ? results.front() : Type::tuple(results);
  std::vector<Entry> higher;
  for (const Derivatives& set : derivativesOf(witnesses)) {
    for (EntryKind kind : kindsFor(set, value, result))
      exported.entries.push_back(derivativeEntry(kind, value, set.wrt, result));
    addHigherOrders(higher, set, value, result);
  }
  return higher;
}

std::vector<std::pair<const Export*, const Entry*>> CInterface::allEntries() const {
  std::vector<std::pair<const Export*, const Entry*>> all;
  for (const std::vector<Export>* list : {&exports, &pythonExports})
    for (const Export& exported : *list)
      for (const Entry& entry : exported.entries) all.emplace_back(&exported, &entry);
  return all;
}

std::string_view spelling(EntryKind kind) {
  switch (kind) {
  case EntryKind::Value: return "value";
  case EntryKind::Gradient: return "gradient";
  case EntryKind::Jvp: return "jvp";
  case EntryKind::Vjp: return "vjp";
  case EntryKind::Jacobian: return "jacobian";
  case EntryKind::Hessian: return "hessian";
  case EntryKind::Hvp: return "hvp";
  case EntryKind::JacobianSparsity: return "jacobian_sparsity";
  case EntryKind::SparseJacobian: return "sparse_jacobian";
  case EntryKind::HessianSparsity: return "hessian_sparsity";
  case EntryKind::SparseHessian: return "sparse_hessian";
  }
  return "";
}

std::vector<Type> CInterface::types() const {
  std::vector<Type> found;
  collectTypesOf(exports, found);
  return found;
}

std::vector<Type> CInterface::pythonTypes() const {
  std::vector<Type> found = types();
  collectTypesOf(pythonExports, found);
  for (Type type : publicTypes) collectTypes(type, found);
  return found;
}

std::vector<std::pair<std::string, std::string>> CInterface::symbolsWithTypes() const {
  std::vector<std::pair<std::string, std::string>> symbols;
  for (const char* name : fixedFunctions) symbols.emplace_back(prefix + "_" + name, "");
  for (const Export& exported : exports)
    for (const Entry& entry : exported.entries) {
      std::string text(spelling(entry.kind));
      for (int index : entry.wrt) text += format(" {}", index);
      for (const std::vector<Port>* ports : {&entry.inputs, &entry.outputs}) {
        text += ";";
        for (const Port& port : *ports) text += format("{}:{},", port.name, layoutText(port.type));
      }
      symbols.emplace_back(entry.symbol, text);
      if (!entry.bufferSymbol.empty()) symbols.emplace_back(entry.bufferSymbol, text + "into");
    }
  return symbols;
}

void checkSymbols(const CInterface& interface, const Module& raw, Diagnostics& diagnostics) {
  for (const Export& exported : interface.exports)
    for (const Entry& entry : exported.entries)
      if (std::string_view owner = ownerOf(entry.symbol, raw); !owner.empty())
        diagnostics.error(exported.function.location, ExportClashesWithC, exported.function.sourceName, entry.symbol,
                          owner);
}

CInterface describeInterface(const Module& raw, ModuleFile& file, Imports& imports) {
  std::multimap<std::pair<unsigned, unsigned>, const Function*> byPlace;
  for (const Function* function : raw.functions()) {
    bool isTopLevel = function->name.starts_with(format("{}.{}(", raw.name, function->sourceName));
    if (isTopLevel && function->linkage == Linkage::Public && !function->isDeclaration())
      byPlace.emplace(std::pair(function->location.line(), function->location.column()), function);
  }
  InterfaceBuilder builder(file);
  for (const auto& [place, function] : byPlace) builder.addFunction(*function);
  CInterface interface = builder.finish();
  addPythonExports(interface, raw, file, imports);
  return interface;
}

} // namespace talus::host

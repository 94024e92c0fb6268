// The JSON in which a library describes itself to the Python package. For `func f(_ x: [Double]) -> Double`:
//
//   {"version": 1, "module": "M",
//    "types": [{"size": 8, "differentiable": true, "kind": "Double"},
//              {"size": 16, "differentiable": true, "kind": "array", "element": 0}],
//    "functions": [{"name": "f", "entries": [
//        {"kind": "value", "index": 0, "wrt": [], "inputs": [["x", 1]], "outputs": [["value", 0]]}]}],
//    "more": [], "omissions": [], "omitted_types": []}
//
// "more" lists what C lacks, as "functions" does, with a "role" and for a member an "owner".
// A type is referred to by its position in "types". Sizes and offsets are those of the C types, in bytes.
#include "backend/host/CInterface.h"
#include "backend/host/CTypes.h"

#include <llvm/Support/JSON.h>

#include <algorithm>

namespace talus::host {
namespace {

/// python/talus/_image.py refuses a library whose description has another version.
constexpr int descriptionVersion = 1;

/// JSON is UTF-8, but a module is named after its file, whose name may be any bytes.
llvm::json::Value jsonString(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

class DescriptionPrinter {
public:
  DescriptionPrinter(const CInterface& interface, llvm::raw_ostream& stream)
      : interface(interface), types(interface.pythonTypes()), json(stream) {}

  void print() {
    json.object([&] {
      json.attribute("version", descriptionVersion);
      json.attribute("module", jsonString(interface.module));
      if (interface.isLazy) json.attribute("lazy", true);
      printList("types", types, [&](Type type) { printType(type); });
      printList("functions", interface.exports, [&](const Export& exported) { printFunction(exported); });
      printList("more", interface.pythonExports, [&](const Export& exported) { printFunction(exported); });
      auto printOmission = [&](const Omission& each) { json.value({jsonString(each.name), jsonString(each.reason)}); };
      printList("omissions", interface.pythonOmissions, printOmission);
      printList("omitted_types", interface.omittedTypes, printOmission);
    });
  }

private:
  template <class Items, class Print> void printList(const char* key, const Items& items, const Print& printItem) {
    json.attributeArray(key, [&] { std::ranges::for_each(items, printItem); });
  }

  int64_t positionOf(Type type) const { return std::ranges::find(types, type) - types.begin(); }

  void printType(Type type) {
    json.object([&] {
      json.attribute("size", layoutOf(type).size);
      json.attribute("differentiable", type.isDifferentiable());
      switch (shapeOf(type)) {
      case Shape::Scalar:
      case Shape::String: json.attribute("kind", type.str()); break;
      case Shape::Enum:
        json.attribute("kind", "enum");
        json.attribute("name", jsonString(type.name()));
        printList("cases", type.decl().members, [&](const Member& each) { json.value(jsonString(each.name)); });
        break;
      case Shape::Array:
      case Shape::Matrix:
      case Shape::Tensor:
        json.attribute("kind", type.isArray() ? "array" : shapeOf(type) == Shape::Matrix ? "matrix" : "tensor");
        json.attribute("element", positionOf(elementOf(type)));
        break;
      case Shape::Record:
        if (isOptional(type)) {
          json.attribute("kind", "optional");
          json.attribute("element", positionOf(elementOf(type)));
          return json.attribute("offset", layoutOf(type).offsets.back());
        }
        if (hasPayloads(type)) {
          json.attribute("kind", "variant");
          json.attribute("name", jsonString(type.name()));
          return json.attributeArray("cases", [&] { printCases(type); });
        }
        if (isComplex(type)) return json.attribute("kind", "complex_" + type.arguments().front().str());
        json.attribute("kind", type.is(TypeKind::Tuple) ? "tuple" : "struct");
        if (!type.is(TypeKind::Tuple)) json.attribute("name", jsonString(type.name()));
        json.attributeArray("fields", [&] { printFields(type); });
        break;
      }
    });
  }

  void printCases(Type type) {
    Layout layout = layoutOf(type);
    for (size_t field = firstPayloadField; const Member& each : type.decl().members) {
      json.object([&] {
        json.attribute("name", jsonString(each.name));
        json.attribute("type", positionOf(type.fields()[field]));
        json.attribute("offset", layout.offsets[field]);
      });
      ++field;
    }
  }

  void printFields(Type record) {
    std::vector<std::string> names = fieldNames(record);
    Layout layout = layoutOf(record);
    for (size_t i = 0; i < names.size(); ++i) {
      Type field = record.fields()[i];
      bool isInTangent =
          record.is(TypeKind::Tuple) ? field.isDifferentiable() : isKeptInTangent(record.decl().members[i], field);
      json.object([&] {
        json.attribute("name", jsonString(names[i]));
        json.attribute("type", positionOf(field));
        json.attribute("offset", layout.offsets[i]);
        json.attribute("in_tangent", isInTangent);
      });
    }
  }

  void printFunction(const Export& exported) {
    json.object([&] {
      json.attribute("name", jsonString(exported.name));
      constexpr const char* roles[] = {"function", "method", "property", "setter", "constant", "default"};
      json.attribute("role", roles[static_cast<size_t>(exported.role)]);
      if (exported.owner) json.attribute("owner", positionOf(exported.owner));
      printList("entries", exported.entries, [&](const Entry& entry) { printEntry(entry); });
    });
  }

  void printEntry(const Entry& entry) {
    auto printPort = [&](const Port& port) { json.value({jsonString(port.name), positionOf(port.type)}); };
    json.object([&] {
      json.attribute("kind", jsonString(spelling(entry.kind)));
      json.attribute("index", entryCount++);
      json.attribute("wrt", llvm::json::Array(entry.wrt));
      if (!entry.bufferSymbol.empty()) json.attribute("fills", true);
      if (entry.directions != 0) json.attribute("directions", entry.directions);
      printList("inputs", entry.inputs, printPort);
      printList("outputs", entry.outputs, printPort);
    });
  }

  const CInterface& interface;
  std::vector<Type> types;
  llvm::json::OStream json;
  int64_t entryCount = 0;
};

} // namespace

std::string printDescription(const CInterface& interface) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  DescriptionPrinter(interface, stream).print();
  return text;
}

} // namespace talus::host

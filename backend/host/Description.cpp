#include "backend/host/CInterface.h"
#include "backend/host/CTypes.h"
#include "driver/TextList.h"

#include <algorithm>

namespace talus::host {
namespace {

using driver::join;
using driver::TextList;

std::string jsonString(std::string_view text) {
  std::string quoted = "\"";
  for (char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return quoted + "\"";
}

std::string_view truth(bool holds) { return holds ? "true" : "false"; }

template <class Items, class Print> std::string list(const Items& items, const Print& print) {
  TextList texts;
  for (const auto& item : items) texts.push_back(print(item));
  return "[" + join(texts, ",") + "]";
}

class DescriptionPrinter {
public:
  explicit DescriptionPrinter(const CInterface& interface) : interface(interface), types(interface.types()) {}

  std::string print() {
    auto omission = [](const Omission& each) {
      return format("[{},{}]", jsonString(each.name), jsonString(each.reason));
    };
    std::string functions = list(interface.exports, [&](const Export& each) { return function(each); });
    return format(R"({"version":1,"module":{},"types":{},"functions":{},"omissions":{}})", jsonString(interface.module),
                  list(types, [&](Type each) { return type(each); }), functions, list(interface.omissions, omission));
  }

private:
  /// Types are referred to by their places in the list.
  size_t place(Type type) const { return static_cast<size_t>(std::ranges::find(types, type) - types.begin()); }

  std::string fields(Type record) const {
    TextList names = fieldNames(record);
    Layout layout = layoutOf(record);
    TextList texts;
    for (size_t i = 0; i < names.size(); ++i) {
      Type field = record.fields()[i];
      bool isKept =
          record.is(TypeKind::Tuple) ? field.isDifferentiable() : isKeptInTangent(record.decl().members[i], field);
      texts.push_back(format(R"({"name":{},"type":{},"offset":{},"in_tangent":{}})", jsonString(names[i]), place(field),
                             layout.offsets[i], truth(isKept)));
    }
    return "[" + join(texts, ",") + "]";
  }

  std::string details(Type type) const {
    switch (shapeOf(type)) {
    case Shape::Scalar:
    case Shape::String: return format(R"("kind":{})", jsonString(type.str()));
    case Shape::Enum:
      return format(R"("kind":"enum","name":{},"cases":{})", jsonString(type.name()),
                    list(type.decl().members, [](const Member& each) { return jsonString(each.name); }));
    case Shape::Array: return format(R"("kind":"array","element":{})", place(elementOf(type)));
    case Shape::Matrix: return format(R"("kind":"matrix","element":{})", place(elementOf(type)));
    case Shape::Record: break;
    }
    if (type.is(TypeKind::Tuple)) return format(R"("kind":"tuple","fields":{})", fields(type));
    return format(R"("kind":"struct","name":{},"fields":{})", jsonString(type.name()), fields(type));
  }

  std::string type(Type type) const {
    return format(R"({"size":{},"differentiable":{},{}})", layoutOf(type).size, truth(type.isDifferentiable()),
                  details(type));
  }

  std::string entry(const Entry& entry) {
    auto port = [&](const Port& each) { return format("[{},{}]", jsonString(each.name), place(each.type)); };
    return format(R"({"kind":{},"index":{},"wrt":{},"inputs":{},"outputs":{}})", jsonString(spelling(entry.kind)),
                  entryCount++, list(entry.wrt, toText<int>), list(entry.inputs, port), list(entry.outputs, port));
  }

  std::string function(const Export& exported) {
    return format(R"({"name":{},"entries":{}})", jsonString(exported.name),
                  list(exported.entries, [&](const Entry& each) { return entry(each); }));
  }

  const CInterface& interface;
  std::vector<Type> types;
  size_t entryCount = 0;
};

} // namespace

std::string printDescription(const CInterface& interface) { return DescriptionPrinter(interface).print(); }

} // namespace talus::host

#include "ir/Type.h"

#include "ir/TypeStorage.h"

#include <algorithm>
#include <unordered_map>

namespace talus {
namespace {

unsigned currentGeneration = 0;

size_t hashOf(const TypeKey& key) {
  size_t hash = std::hash<std::string>()(key.name) * 31 + static_cast<size_t>(key.kind) * 131 + key.number;
  for (Type child : key.children) hash = hash * 1000003 + std::hash<Type>()(child);
  for (const Parameter& parameter : key.parameters) hash = hash * 8191 + std::hash<Type>()(parameter.type);
  return hash;
}

std::string joined(const std::vector<Type>& types, const std::vector<std::string>& labels = {}) {
  std::string text;
  for (size_t i = 0; i < types.size(); ++i) {
    if (i) text += ", ";
    if (i < labels.size() && !labels[i].empty()) text += labels[i] + ": ";
    text += types[i].str();
  }
  return text;
}

std::string functionSpelling(Type type) {
  std::string parameters;
  for (const Parameter& parameter : type.parameters())
    parameters +=
        (parameters.empty() ? "" : ", ") + std::string(parameter.owned ? "owned " : "") + parameter.type.str();
  return std::string(functionKindSpellings[static_cast<int>(type.functionKind())]) + " (" + parameters + ") -> (" +
         joined(type.results()) + ")";
}

template <TypeKind Kind> Type simpleType() {
  static const Type type = TypeTable::get({.kind = Kind});
  return type;
}

} // namespace

Type TypeTable::get(TypeKey key) {
  static auto& table = *new std::unordered_multimap<size_t, Type::Storage>;
  size_t hash = hashOf(key);
  for (auto [entry, end] = table.equal_range(hash); entry != end; ++entry)
    if (entry->second.key == key) return Type(&entry->second);
  bool generic = key.kind == TypeKind::Parameter || std::ranges::any_of(key.children, &Type::isGeneric) ||
                 std::ranges::any_of(key.parameters, &Type::isGeneric, &Parameter::type);
  return Type(&table.emplace(hash, Type::Storage{std::move(key), generic, {}})->second);
}

TypeFacts& TypeTable::facts(Type type) {
  TypeFacts& facts = type.storage->facts;
  if (facts.generation != currentGeneration) facts = {.generation = currentGeneration};
  return facts;
}

void TypeTable::forgetFacts() { ++currentGeneration; }

Type Type::integer() { return simpleType<TypeKind::Int>(); }
Type Type::boolean() { return simpleType<TypeKind::Bool>(); }
Type Type::f64() { return simpleType<TypeKind::Double>(); }
Type Type::f32() { return simpleType<TypeKind::Float>(); }
Type Type::string() { return simpleType<TypeKind::String>(); }
Type Type::tape() { return simpleType<TypeKind::Tape>(); }
Type Type::keptTape() { return simpleType<TypeKind::KeptTape>(); }
Type Type::array(Type element) { return TypeTable::get({.kind = TypeKind::Array, .children = {element}}); }
Type Type::cell(Type content) { return TypeTable::get({.kind = TypeKind::Cell, .children = {content}}); }
Type Type::parameter(unsigned index) { return TypeTable::get({.kind = TypeKind::Parameter, .number = index}); }

Type Type::lanes(Type scalar, unsigned width) {
  return TypeTable::get({.kind = TypeKind::Lanes, .number = width, .children = {scalar}});
}

Type Type::tuple(std::vector<Type> elements, std::vector<std::string> labels) {
  if (std::ranges::all_of(labels, [](const std::string& label) { return label.empty(); })) labels.clear();
  return TypeTable::get({.kind = TypeKind::Tuple, .children = std::move(elements), .labels = std::move(labels)});
}

Type Type::nominal(std::string_view name, std::vector<Type> arguments) {
  return TypeTable::get({.kind = TypeKind::Nominal, .name = std::string(name), .children = std::move(arguments)});
}

Type Type::function(FunctionKind kind, const std::vector<Parameter>& parameters, std::vector<Type> results) {
  return TypeTable::get({.kind = TypeKind::Function,
                         .number = static_cast<unsigned>(kind),
                         .children = std::move(results),
                         .parameters = parameters});
}

TypeKind Type::kind() const { return storage->key.kind; }
Type Type::element() const { return storage->key.children.at(0); }
unsigned Type::number() const { return storage->key.number; }
const std::vector<Type>& Type::arguments() const { return storage->key.children; }
const std::vector<std::string>& Type::labels() const { return storage->key.labels; }
std::string_view Type::name() const { return storage->key.name; }
FunctionKind Type::functionKind() const { return static_cast<FunctionKind>(storage->key.number); }
const std::vector<Parameter>& Type::parameters() const { return storage->key.parameters; }
const std::vector<Type>& Type::results() const { return storage->key.children; }
bool Type::isGeneric() const { return storage->isGeneric; }

Type Type::substituted(const std::vector<Type>& replacements) const {
  if (!isGeneric()) return *this;
  if (is(TypeKind::Parameter)) return number() < replacements.size() ? replacements[number()] : *this;
  if (is(TypeKind::Tangent)) return element().substituted(replacements).tangent();
  TypeKey key = storage->key;
  for (Type& child : key.children) child = child.substituted(replacements);
  for (Parameter& parameter : key.parameters) parameter.type = parameter.type.substituted(replacements);
  return TypeTable::get(std::move(key));
}

std::string Type::str() const {
  switch (kind()) {
  case TypeKind::Int: return "Int";
  case TypeKind::Bool: return "Bool";
  case TypeKind::Double: return "Double";
  case TypeKind::Float: return "Float";
  case TypeKind::String: return "String";
  case TypeKind::Tape: return "Tape";
  case TypeKind::KeptTape: return "KeptTape";
  case TypeKind::Array: return "[" + element().str() + "]";
  case TypeKind::Tuple: return "(" + joined(arguments(), labels()) + ")";
  case TypeKind::Nominal:
    return "$" + std::string(name()) + (arguments().empty() ? "" : "<" + joined(arguments()) + ">");
  case TypeKind::Function: return functionSpelling(*this);
  case TypeKind::Parameter: return "T" + std::to_string(number());
  case TypeKind::Tangent: return "Tangent<" + element().str() + ">";
  case TypeKind::Cell: return "Cell<" + element().str() + ">";
  case TypeKind::Lanes: return "Lanes<" + std::to_string(number()) + ", " + element().str() + ">";
  }
  return "";
}

} // namespace talus

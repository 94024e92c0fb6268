#include "backend/host/CTypes.h"

#include "backend/codegen/Layout.h"
#include "ir/CFunctions.h"
#include "ir/LibraryNames.h"
#include "ir/Scalars.h"
#include "support/Format.h"

#include <llvm/IR/LLVMContext.h>

#include <algorithm>
#include <ranges>

namespace talus::host {
namespace {

constexpr std::string_view reservedWords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class "
    "co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue "
    "decltype "
    "default delete do double dynamic_cast else enum errno explicit export extern false float for friend goto I if "
    "inline int int64_t linux long mutable namespace new noexcept not not_eq NULL nullptr operator or or_eq private "
    "protected public register reinterpret_cast requires restrict return short signed sizeof static static_assert "
    "static_cast struct switch template this thread_local throw true try typedef typeid typename typeof union unix "
    "unsigned using virtual void volatile wchar_t while xor xor_eq ";

bool isMatrix(Type type) { return type.is(TypeKind::Nominal) && type.name() == library::matrix.path; }
bool isTensor(Type type) { return type.is(TypeKind::Nominal) && type.name() == library::tensor.path; }
bool isEnum(Type type) { return type.is(TypeKind::Nominal) && type.decl().isEnum; }

bool hasIndirectPayload(Type type) {
  auto isIndirect = [](const Member& each) { return each.isIndirect && !each.type.fields().empty(); };
  return isEnum(type) && std::ranges::any_of(type.decl().members, isIndirect);
}

/// `enclosing` lists the records that hold `type`. A record within itself is an obstacle. So is nesting past `deepest`,
/// which a generic struct reaches if it holds ever larger instances of itself.
std::optional<Type> findObstacle(Type type, Host host, std::vector<Type> enclosing) {
  if (isScalar(type) || type.is(TypeKind::String)) return std::nullopt;
  if (type.isArray()) return findObstacle(type.element(), host, enclosing);
  // Python has one `None`, which could not tell the two that an optional of an optional has.
  if (isOptional(type) && isOptional(type.arguments().front())) return type;
  if (isMatrix(type) || isTensor(type)) return isNumberLike(elementOf(type)) ? std::nullopt : std::optional(type);
  if (isInt32(type)) return type;
  constexpr size_t deepest = 32;
  if (!type.isAggregate() || enclosing.size() == deepest || std::ranges::count(enclosing, type) != 0) return type;
  if (host == Host::C ? hasPayloads(type) : hasIndirectPayload(type)) return type;
  enclosing.push_back(type);
  for (Type field : type.fields())
    if (std::optional<Type> obstacle = findObstacle(field, host, enclosing)) return obstacle;
  return std::nullopt;
}

/// A type of scalars and tuples that lies in memory as the C form of `type` does. An `Int` stands for a pointer.
Type cFormOf(Type type) {
  std::vector<Type> fields;
  switch (shapeOf(type)) {
  case Shape::Scalar: return type;
  case Shape::String:
  case Shape::Enum: return Type::integer();
  case Shape::Array:
  case Shape::Tensor:
  case Shape::Matrix: fields.assign(1 + extentNames(type).size(), Type::integer()); break;
  case Shape::Record:
    for (Type field : type.fields()) fields.push_back(cFormOf(field));
    // C has no empty struct, so the header gives it a byte.
    if (fields.empty()) return Type::boolean();
    break;
  }
  return Type::tuple(fields);
}

/// How `type` is spelled within the name of another type: the `int` of `talus_array_int`.
std::string namePart(Type type) {
  if (type.is(TypeKind::Int)) return "int";
  if (type.is(TypeKind::String)) return "string";
  std::string name = cTypeName(type);
  constexpr std::string_view prefix = "talus_";
  return name.starts_with(prefix) ? name.substr(prefix.size()) : name;
}

std::string recordName(Type type) {
  if (isComplex(type)) return "talus_complex_" + namePart(type.arguments().front());
  if (isSparseMatrix(type)) return "talus_sparse_matrix_" + namePart(type.arguments().front());
  if (type.is(TypeKind::Nominal) && type.name() == library::sparsityPattern.path) return "talus_sparsity_pattern";
  bool isTuple = type.is(TypeKind::Tuple);
  std::string name = isTuple ? format("talus_tuple{}", type.fields().size()) : cIdentifier(type.name());
  for (size_t i = 0; i < type.arguments().size(); ++i) {
    if (isTuple && !type.labels().empty() && !type.labels()[i].empty()) name += "_" + type.labels()[i];
    name += "_" + namePart(type.arguments()[i]);
  }
  return name;
}

} // namespace

std::optional<Type> obstacleIn(Type type, Host host) { return findObstacle(type, host, {}); }

std::string explainObstacle(Type obstacle, Host host) {
  if (isInt32(obstacle)) return "Int32 is only for calls of C; use Int";
  if (host == Host::C) return format("C has no form of the type {}", sourceSpelling(obstacle));
  std::string_view cause = "which holds itself or nests too deeply; pass its parts in an array, linked by index";
  if (!obstacle.isAggregate())
    cause = "which is a closure; pass the data from which Talus can make it";
  else if (isOptional(obstacle) && isOptional(elementOf(obstacle)))
    cause = "which has two kinds of nil; use an enum";
  else if (isMatrix(obstacle) || isTensor(obstacle))
    cause = "whose elements NumPy lacks; use a nested array";
  else if (hasIndirectPayload(obstacle))
    cause = "which is indirect; pass its parts in an array, linked by index";
  return format("Python has no form of the type {}, {}", sourceSpelling(obstacle), cause);
}

std::string sourceSpelling(Type type) {
  auto listed = [](const auto& types) {
    std::string text;
    for (Type each : types) text += (text.empty() ? "" : ", ") + sourceSpelling(each);
    return text;
  };
  if (type.isArray()) return format("[{}]", sourceSpelling(type.element()));
  if (type.is(TypeKind::Tuple)) return format("({})", listed(type.fields()));
  if (type.is(TypeKind::Function))
    return format("({}) -> {}", listed(type.parameters() | std::views::transform(&Parameter::type)),
                  sourceSpelling(type.results().front()));
  if (!type.is(TypeKind::Nominal)) return type.str();
  if (type.name() == library::optional.path)
    return format(type.arguments().front().is(TypeKind::Function) ? "({})?" : "{}?", listed(type.arguments()));
  std::string name(type.name().substr(type.name().find('.') + 1));
  return type.arguments().empty() ? name : format("{}<{}>", name, listed(type.arguments()));
}

Shape shapeOf(Type type) {
  if (isScalar(type)) return Shape::Scalar;
  if (type.is(TypeKind::String)) return Shape::String;
  if (type.isArray()) return Shape::Array;
  if (isMatrix(type)) return Shape::Matrix;
  if (isTensor(type)) return Shape::Tensor;
  return isEnum(type) && !hasPayloads(type) ? Shape::Enum : Shape::Record;
}

bool isComplex(Type type) { return type.is(TypeKind::Nominal) && type.name() == library::complex.path; }
bool isSparseMatrix(Type type) { return type.is(TypeKind::Nominal) && type.name() == library::sparseMatrix.path; }
bool isOptional(Type type) { return type.is(TypeKind::Nominal) && type.name() == library::optional.path; }

bool hasPayloads(Type type) {
  return isEnum(type) &&
         std::ranges::any_of(type.decl().members, [](const Member& each) { return !each.type.fields().empty(); });
}

bool isPlainRecord(Type type) {
  return shapeOf(type) == Shape::Record && !hasPayloads(type) && !type.fields().empty() &&
         std::ranges::all_of(type.fields(), [](Type field) { return isScalar(field) || isPlainRecord(field); });
}

bool isNumberLike(Type type) { return isScalar(type) || isComplex(type); }

Type elementOf(Type type) { return type.isArray() ? type.element() : type.arguments().front(); }

std::vector<std::string> extentNames(Type type) {
  if (type.isArray()) return {"count"};
  if (isMatrix(type)) return {"rows", "columns"};
  if (isTensor(type)) return {std::string(shapeExtent), "rank"};
  return {};
}

std::vector<std::string> fieldNames(Type record) {
  std::vector<std::string> names;
  for (size_t i = 0; i < record.fields().size(); ++i) {
    std::string name = record.is(TypeKind::Nominal) ? record.decl().members[i].name
                       : record.labels().empty()    ? ""
                                                    : record.labels()[i];
    names.push_back(name.empty() ? format("_{}", i) : name);
  }
  if (isSparseMatrix(record)) names.back() = "values";
  return names;
}

Layout layoutOf(Type type) {
  // Types live as long as the process, so their layouts may too.
  static auto& layouts = *new codegen::Layouts(*new llvm::LLVMContext);
  const codegen::Layout& computed = layouts.of(cFormOf(type));
  Layout layout{static_cast<int64_t>(computed.size), {}};
  for (const codegen::Layout::Field& field : computed.fields)
    layout.offsets.push_back(static_cast<int64_t>(field.offset));
  return layout;
}

int64_t slotCount(Type type) { return 1 + static_cast<int64_t>(extentNames(type).size()); }

void collectTypes(Type type, std::vector<Type>& types) {
  if (std::ranges::count(types, type) != 0) return;
  if (!extentNames(type).empty()) collectTypes(elementOf(type), types);
  if (isOptional(type))
    collectTypes(elementOf(type), types);
  else if (shapeOf(type) == Shape::Record)
    for (Type field : type.fields()) collectTypes(field, types);
  types.push_back(type);
}

std::string cTypeName(Type type) {
  switch (shapeOf(type)) {
  case Shape::Scalar:
    if (type.isFloat()) return type.is(TypeKind::Double) ? "double" : "float";
    return type.is(TypeKind::Bool) ? "bool" : "int64_t";
  case Shape::String: return "talus_string";
  case Shape::Array: return "talus_array_" + namePart(elementOf(type));
  case Shape::Matrix: return "talus_matrix_" + namePart(elementOf(type));
  case Shape::Tensor: return "talus_tensor_" + namePart(elementOf(type));
  case Shape::Enum:
  case Shape::Record: break;
  }
  return recordName(type);
}

std::string cIdentifier(std::string_view name) {
  std::string text;
  for (char letter : name) {
    auto byte = static_cast<unsigned char>(letter);
    text += byte >= 0x80 || std::isalnum(byte) ? letter : '_';
  }
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text[0]))) text.insert(0, "_");
  return reservedWords.find(" " + text + " ") == std::string_view::npos ? text : text + "_";
}

} // namespace talus::host

#include "frontend/ast/Context.h"

#include <algorithm>
#include <cstddef>
#include <memory_resource>
#include <unordered_set>

namespace talus::ast {
namespace {

constexpr unsigned largestCountedSize = 1u << 20;

struct TypeHash {
  size_t operator()(const Type& type) const {
    size_t hash = static_cast<size_t>(type.kind) + 31 * type.index;
    auto mix = [&](const void* part) { hash = hash * 1000003 ^ (reinterpret_cast<size_t>(part) >> 4); };
    mix(type.decl);
    mix(type.result);
    for (const Type* argument : type.arguments) mix(argument);
    for (const NominalDecl* protocol : type.protocols) mix(protocol);
    for (Name label : type.labels) hash = hash * 31 + std::hash<Name>()(label);
    return hash + std::hash<Name>()(type.name);
  }
};

struct TypeEqual {
  bool operator()(const Type& a, const Type& b) const {
    return a.kind == b.kind && a.decl == b.decl && a.index == b.index && a.arguments == b.arguments &&
           a.labels == b.labels && a.inouts == b.inouts && a.result == b.result &&
           a.isDifferentiable == b.isDifferentiable && a.name == b.name && a.protocols == b.protocols &&
           a.element == b.element;
  }
};

void summarize(Type& type) {
  type.hasVariable = type.is(TypeKind::Variable);
  type.hasParameter = type.is(TypeKind::Parameter);
  type.hasError = type.is(TypeKind::Error);
  type.size = 1;
  auto include = [&](const Type* part) {
    type.hasVariable |= part->hasVariable;
    type.hasParameter |= part->hasParameter;
    type.hasError |= part->hasError;
    type.size = std::min(type.size + part->size, largestCountedSize);
  };
  for (const Type* argument : type.arguments) include(argument);
  if (type.result) include(type.result);
}

} // namespace

struct Context::Storage {
  std::pmr::monotonic_buffer_resource memory;
  std::vector<std::pair<void*, void (*)(void*)>> destructors;
  std::unordered_set<Type, TypeHash, TypeEqual> types;
};

Context::Context() {
  storage = std::make_unique<Storage>();
  intType = declareBuiltin("Int", TypeKind::Int);
  boolType = declareBuiltin("Bool", TypeKind::Bool);
  doubleType = declareBuiltin("Double", TypeKind::Double);
  floatType = declareBuiltin("Float", TypeKind::Float);
  stringType = declareBuiltin("String", TypeKind::String);
  neverType = declareBuiltin("Never", TypeKind::Never);
  arrayDecl = declareBuiltin("Array", TypeKind::Array)->decl;
  arrayDecl->ownGenerics.push_back({.name = library::sequenceElementType.name});
  voidType = tuple({});
  errorType = unique({.kind = TypeKind::Error});
}

Context::~Context() {
  for (auto [node, destroy] : storage->destructors) destroy(node);
}

void* Context::allocate(size_t size) { return storage->memory.allocate(size, alignof(std::max_align_t)); }

void Context::destroyLater(void* node, void (*destroy)(void*)) { storage->destructors.emplace_back(node, destroy); }

const Type* Context::declareBuiltin(Name name, TypeKind kind) {
  auto* decl = make<NominalDecl>();
  decl->name = name;
  decl->form = NominalDecl::Form::Builtin;
  decl->access = Access::Public;
  builtins.push_back(decl);
  return unique({.kind = kind, .decl = decl});
}

const Type* Context::unique(Type type) {
  summarize(type);
  return &*storage->types.insert(std::move(type)).first;
}

const Type* Context::arrayOf(const Type* element) {
  return unique({.kind = TypeKind::Array, .decl = arrayDecl, .arguments = {element}});
}

const Type* Context::tuple(TypeList elements, std::vector<Name> labels) {
  labels.resize(elements.size());
  return unique({.kind = TypeKind::Tuple, .arguments = std::move(elements), .labels = std::move(labels)});
}

const Type* Context::function(TypeList parameters, const Type* result, std::vector<bool> inouts,
                              bool isDifferentiable) {
  inouts.resize(parameters.size());
  return unique({.kind = TypeKind::Function,
                 .arguments = std::move(parameters),
                 .inouts = std::move(inouts),
                 .result = result,
                 .isDifferentiable = isDifferentiable});
}

const Type* Context::nominal(NominalDecl* decl, TypeList arguments) {
  if (decl == arrayDecl) return arrayOf(arguments[0]);
  for (const Type* builtin : {intType, boolType, doubleType, floatType, stringType, neverType})
    if (builtin->decl == decl) return builtin;
  return unique({.kind = TypeKind::Nominal, .decl = decl, .arguments = std::move(arguments)});
}

} // namespace talus::ast

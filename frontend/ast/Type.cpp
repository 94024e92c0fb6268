#include "frontend/ast/Type.h"

#include "frontend/ast/Queries.h"

namespace talus::ast {
namespace {

std::string spellNominal(const NominalDecl& decl, const TypeList& arguments, const TypeNamer& namer) {
  const NominalDecl* outer = ownerOf(decl);
  std::string text = outer ? spellNominal(*outer, arguments, namer) + "." + std::string(decl.name) : namer(decl);
  size_t first = outer ? ownerContext(decl)->generics.size() : 0;
  if (decl.ownGenerics.empty() || first + decl.ownGenerics.size() > arguments.size()) return text;
  for (size_t i = 0; i < decl.ownGenerics.size(); ++i) text += (i ? ", " : "<") + spell(*arguments[first + i], namer);
  return text + ">";
}

std::string spellElements(const Type& type, const TypeNamer& namer) {
  std::string text = "(";
  for (size_t i = 0; i < type.arguments.size(); ++i) {
    if (i) text += ", ";
    if (i < type.labels.size() && !type.labels[i].empty()) text += std::string(type.labels[i]) + ": ";
    if (i < type.inouts.size() && type.inouts[i]) text += "inout ";
    text += spell(*type.arguments[i], namer);
  }
  return text + ")";
}

} // namespace

std::string spell(const Type& type, const TypeNamer& namer) {
  switch (type.kind) {
  case TypeKind::Int:
  case TypeKind::Bool:
  case TypeKind::Double:
  case TypeKind::Float:
  case TypeKind::String:
  case TypeKind::Never: return namer(*type.decl);
  case TypeKind::Array: return "[" + spell(*type.arguments[0], namer) + "]";
  case TypeKind::Nominal:
    if (!type.isOptional()) return spellNominal(*type.decl, type.arguments, namer);
    if (type.arguments[0]->is(TypeKind::Function)) return "(" + spell(*type.arguments[0], namer) + ")?";
    return spell(*type.arguments[0], namer) + "?";
  case TypeKind::Tuple: return type.isVoid() ? "Void" : spellElements(type, namer);
  case TypeKind::Function:
    return (type.isDifferentiable ? "@differentiable(reverse) " : "") + spellElements(type, namer) + " -> " +
           spell(*type.result, namer);
  case TypeKind::Parameter: return std::string(type.name);
  case TypeKind::Tangent: return spell(*type.arguments[0], namer) + ".TangentVector";
  case TypeKind::Variable:
  case TypeKind::Error: break;
  }
  return "_";
}

bool Type::isOptional() const { return kind == TypeKind::Nominal && isCoreType(decl, library::optional); }

std::string Type::str() const {
  return spell(*this, [](const NominalDecl& decl) { return std::string(decl.name); });
}

} // namespace talus::ast

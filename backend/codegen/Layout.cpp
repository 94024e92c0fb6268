#include "backend/codegen/Layout.h"

#include "ir/CFunctions.h"
#include "support/Diagnostics.h"

#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/MDBuilder.h>

namespace talus::codegen {

constexpr uint64_t wordSize = 8;

const Layout& Layouts::of(Type type) {
  if (auto found = layouts.find(type); found != layouts.end()) return found->second;
  return layouts.emplace(type, compute(type)).first->second;
}

llvm::MDNode* Layouts::aliasTag(const std::string& name) {
  llvm::MDNode*& tag = aliasTags[name];
  if (tag) return tag;
  llvm::MDBuilder builder(context);
  llvm::MDNode* node = builder.createTBAAScalarTypeNode(name, builder.createTBAARoot("Talus"));
  return tag = builder.createTBAAStructTagNode(node, node, 0);
}

Layout Layouts::ofScalar(llvm::Type* type, uint64_t size, const std::string& tag) {
  return {size, size, {{type, 0, size, aliasTag(tag)}}};
}

Layout Layouts::ofAggregate(const std::vector<Type>& fields) {
  Layout layout;
  for (Type field : fields) {
    const Layout& inner = of(field);
    uint64_t offset = llvm::alignTo(layout.size, inner.alignment);
    layout.fields.push_back({offset, layout.slots.size()});
    for (Slot slot : inner.slots) {
      slot.offset += offset;
      layout.slots.push_back(slot);
    }
    layout.size = offset + inner.size;
    layout.alignment = std::max(layout.alignment, inner.alignment);
  }
  layout.size = llvm::alignTo(layout.size, layout.alignment);
  return layout;
}

Layout Layouts::compute(Type type) {
  llvm::Type* pointer = llvm::PointerType::getUnqual(context);
  llvm::Type* word = llvm::Type::getInt64Ty(context);
  switch (type.kind()) {
  case TypeKind::Int: return ofScalar(word, wordSize, "Int");
  case TypeKind::Bool: return ofScalar(llvm::Type::getInt1Ty(context), 1, "Bool");
  case TypeKind::Double: return ofScalar(llvm::Type::getDoubleTy(context), sizeof(double), "Double");
  case TypeKind::Float: return ofScalar(llvm::Type::getFloatTy(context), sizeof(float), "Float");
  case TypeKind::Tape: return ofScalar(pointer, wordSize, "Tape");
  case TypeKind::KeptTape: return ofScalar(pointer, wordSize, "KeptTape");
  case TypeKind::String:
  case TypeKind::Array:
    return {3 * wordSize,
            wordSize,
            {{pointer, Data * wordSize, wordSize, aliasTag("data")},
             {word, Count * wordSize, wordSize, aliasTag("count"), true},
             {word, Capacity * wordSize, wordSize, aliasTag("capacity"), true}}};
  case TypeKind::Lanes: {
    Layout layout = of(type.element());
    layout.size *= type.number();
    layout.slots[0].type = llvm::FixedVectorType::get(layout.slots[0].type, type.number());
    return layout;
  }
  case TypeKind::Function: {
    Layout layout = ofScalar(pointer, wordSize, "function");
    if (type.functionKind() == FunctionKind::Thin) return layout;
    size_t closures = type.functionKind() == FunctionKind::Closure ? 1 : 3;
    for (; layout.slots.size() < closures * ClosurePartCount; layout.size += wordSize)
      layout.slots.push_back({pointer, layout.size, wordSize, aliasTag("function")});
    return layout;
  }
  case TypeKind::Nominal:
    // A word in a register, but only four bytes in memory.
    if (isInt32(type))
      return {sizeof(int32_t), alignof(int32_t), {{word, 0, alignof(int32_t), aliasTag("Int32")}}, {{}}};
    [[fallthrough]];
  case TypeKind::Tuple: return ofAggregate(type.fields());
  case TypeKind::Parameter:
  case TypeKind::Tangent:
  case TypeKind::Cell: break;
  }
  internalError("a value of type " + type.str() + " reached code generation");
}

} // namespace talus::codegen

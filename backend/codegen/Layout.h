// How values lie in registers and in memory.
#pragma once

#include "ir/Scalars.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <map>
#include <unordered_map>

namespace llvm {
class LLVMContext;
class MDNode;
class Type;
class Value;
} // namespace llvm

namespace talus::codegen {

/// A value in registers: one LLVM value for each slot of its layout.
using Parts = llvm::SmallVector<llvm::Value*, 3>;
using PartsRef = llvm::ArrayRef<llvm::Value*>;

/// The parts of an array or string.
enum ArrayPart : uint8_t { Data, Count, Capacity };
/// The parts of a closure. A differentiable function is three closures, in the order of `DerivativeKind`.
enum ClosurePart : uint8_t { Code, Context, ClosurePartCount };

struct Slot {
  llvm::Type* type;
  uint64_t offset;
  uint64_t alignment;
  /// Slots with different tags never overlap.
  llvm::MDNode* aliasTag;
  /// It is a count or a capacity, and so never negative.
  bool isCount = false;
};

struct Layout {
  struct Field {
    uint64_t offset;
    size_t firstSlot;
  };
  uint64_t size = 0;
  uint64_t alignment = 1;
  std::vector<Slot> slots;
  /// Of an aggregate, laid out as a C struct.
  std::vector<Field> fields;
};

class Layouts {
public:
  explicit Layouts(llvm::LLVMContext& context) : context(context) {}

  const Layout& of(Type type);
  /// For a number, a `Bool` or `Lanes` of them.
  llvm::Type* registerType(Type type) { return of(type).slots.front().type; }
  /// The tag of type-based alias analysis with this name.
  llvm::MDNode* aliasTag(const std::string& name);

private:
  Layout compute(Type type);
  Layout ofScalar(llvm::Type* type, uint64_t size, const std::string& tag);
  Layout ofAggregate(const std::vector<Type>& fields);

  llvm::LLVMContext& context;
  std::unordered_map<Type, Layout> layouts;
  std::map<std::string, llvm::MDNode*> aliasTags;
};

} // namespace talus::codegen

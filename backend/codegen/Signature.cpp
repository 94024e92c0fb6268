#include "backend/codegen/Signature.h"

#include <llvm/IR/DerivedTypes.h>

namespace talus::codegen {
namespace {

constexpr size_t mostScalarArguments = 64;
/// The parts of arrays stay parameters for longer, since only a parameter can tell LLVM that it overlaps no other.
constexpr size_t mostArguments = 256;
constexpr size_t mostResults = 48;
/// On x86, LLVM would return a third and a fourth on the x87 stack, and its fast selector reads those wrongly.
constexpr ptrdiff_t mostFloatResults = 2;

bool isScalar(const Slot& slot) { return !slot.type->isPointerTy() && !slot.isCount; }

void add(Signature::Side& side, llvm::Type* type, bool isInFrame, std::vector<llvm::Type*>& others) {
  side.parts.push_back({type, isInFrame, isInFrame ? side.frameSize : others.size()});
  if (!isInFrame) return others.push_back(type);
  // A word for each lane is room enough for any scalar.
  const auto* lanes = llvm::dyn_cast<llvm::FixedVectorType>(type);
  side.frameSize += frameAlignment * (lanes ? lanes->getNumElements() : 1);
}

} // namespace

Signature::Signature(Type function, Layouts& layouts, llvm::LLVMContext& context) {
  llvm::Type* pointer = llvm::PointerType::getUnqual(context);
  std::vector<Slot> slots;
  for (const Parameter& parameter : function.parameters()) llvm::append_range(slots, layouts.of(parameter.type).slots);
  bool isWide = static_cast<size_t>(llvm::count_if(slots, isScalar)) > mostScalarArguments;
  std::vector<llvm::Type*> parameters;
  for (const Slot& slot : slots)
    add(arguments, slot.type, (isWide && isScalar(slot)) || parameters.size() >= mostArguments, parameters);
  if (function.functionKind() != FunctionKind::Thin) add(arguments, pointer, false, parameters);

  slots.clear();
  for (Type result : function.results()) llvm::append_range(slots, layouts.of(result).slots);
  std::vector<llvm::Type*> returned;
  auto isFloat = [](const Slot& slot) { return slot.type->isFloatingPointTy(); };
  bool needsFrame = slots.size() > mostResults || llvm::count_if(slots, isFloat) > mostFloatResults;
  for (const Slot& slot : slots) add(results, slot.type, needsFrame, returned);

  for (Side* side : {&arguments, &results}) {
    side->frameParameter = static_cast<unsigned>(parameters.size());
    if (side->frameSize != 0) parameters.push_back(pointer);
  }
  parameters.insert(parameters.end(), threadAndSite, pointer);
  llvm::Type* result = returned.size() > 1 ? llvm::StructType::get(context, returned)
                       : returned.empty()  ? llvm::Type::getVoidTy(context)
                                           : returned.front();
  type = llvm::FunctionType::get(result, parameters, false);
}

} // namespace talus::codegen

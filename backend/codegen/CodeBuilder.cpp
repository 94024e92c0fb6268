#include "backend/codegen/CodeBuilder.h"

#include "ir/DerivedNames.h"
#include "runtime/Abi.h"
#include "support/Format.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>

namespace talus::codegen {
namespace {

/// A `Bool` is a bit in a register, and a byte in memory. An `Int32` is a word in a register, and four bytes in memory.
llvm::Type* inMemory(const Slot& slot) {
  if (slot.type->isIntegerTy(64) && slot.alignment == alignof(int32_t)) return slot.type->getWithNewBitWidth(32);
  return slot.type->isIntOrIntVectorTy(1) ? slot.type->getWithNewBitWidth(8) : slot.type;
}

} // namespace

Parts joined(llvm::ArrayRef<TypedParts> values) {
  Parts parts;
  for (const TypedParts& value : values) parts.append(value.parts);
  return parts;
}

CodeBuilder::CodeBuilder(Unit& unit, llvm::Function& function, bool takesSite)
    : IRBuilder(unit.context), unit(unit), function(function), hiddenCount(takesSite ? threadAndSite : 1) {
  function.setDSOLocal(true);
  enter(createBlock("entry"));
  thread = function.getArg(function.arg_size() - hiddenCount);
  thread->setName("thread");
  callerSite = llvm::ConstantPointerNull::get(unit.pointerType);
  if (!takesSite) return;
  callerSite = function.getArg(function.arg_size() - 1);
  callerSite->setName("site");
}

llvm::Value* CodeBuilder::site() {
  if (!blamed) return callerSite;
  std::string text = format("{}:{}", blamed.file(), blamed.line());
  // With debug information, a derivative adds the name of its frame.
  if (llvm::DISubprogram* frame = function.getSubprogram(); frame && !derivativePath(function.getName()).empty())
    text += format(": in {}", std::string_view(frame->getName()));
  return unit.site(text, blamed.line());
}

llvm::Value* CodeBuilder::notNegative(llvm::Value* number) {
  if (auto* constant = llvm::dyn_cast<llvm::ConstantInt>(number)) return constant->isNegative() ? word(0) : constant;
  return CreateBinaryIntrinsic(llvm::Intrinsic::smax, number, word(0));
}

Parts CodeBuilder::arguments() const {
  Parts parts;
  for (size_t i = 0; i + hiddenCount < function.arg_size(); ++i) parts.push_back(function.getArg(i));
  return parts;
}

std::vector<TypedParts> CodeBuilder::split(PartsRef parts, const std::vector<Type>& types) {
  std::vector<TypedParts> values;
  for (Type type : types) {
    size_t count = unit.layouts.of(type).slots.size();
    values.push_back({type, Parts(parts.take_front(count))});
    parts = parts.drop_front(count);
  }
  return values;
}

llvm::BasicBlock* CodeBuilder::createBlock(const char* name) { return llvm::BasicBlock::Create(unit.context, name); }

void CodeBuilder::enter(llvm::BasicBlock* block) {
  block->insertInto(&function);
  SetInsertPoint(block);
}

void CodeBuilder::when(llvm::Value* condition, FunctionRef<void()> body) {
  llvm::BasicBlock* then = createBlock("then");
  llvm::BasicBlock* after = createBlock("after");
  CreateCondBr(condition, then, after);
  enter(then);
  body();
  CreateBr(after);
  enter(after);
}

Parts CodeBuilder::unlessRarely(llvm::Value* isRare, PartsRef usual, FunctionRef<Parts()> rare) {
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* detour = createBlock("rare");
  llvm::BasicBlock* after = createBlock("after");
  CreateCondBr(isRare, detour, after, llvm::MDBuilder(unit.context).createUnlikelyBranchWeights());
  enter(detour);
  Parts parts = rare();
  detour = GetInsertBlock();
  CreateBr(after);
  enter(after);
  for (size_t i = 0; i < parts.size(); ++i) {
    llvm::PHINode* merged = CreatePHI(parts[i]->getType(), 2);
    merged->addIncoming(usual[i], before);
    merged->addIncoming(parts[i], detour);
    parts[i] = merged;
  }
  return parts;
}

void CodeBuilder::forEach(llvm::Value* begin, llvm::Value* end, FunctionRef<void(llvm::Value*)> body) {
  llvm::BasicBlock* before = GetInsertBlock();
  llvm::BasicBlock* loop = createBlock("each");
  llvm::BasicBlock* after = createBlock("after");
  CreateCondBr(CreateICmpSLT(begin, end), loop, after);
  enter(loop);
  llvm::PHINode* index = CreatePHI(unit.wordType, 2);
  index->addIncoming(begin, before);
  body(index);
  llvm::Value* next = CreateNSWAdd(index, word(1));
  index->addIncoming(next, GetInsertBlock());
  CreateCondBr(CreateICmpSLT(next, end), loop, after);
  enter(after);
}

unsigned CodeBuilder::registerBits() const {
  constexpr unsigned widest = 512;
  return function.getFnAttributeAsParsedInteger(registerLimit, widest);
}

void CodeBuilder::setLoopHint(llvm::BasicBlock& latch, const char* name, llvm::Constant* argument) {
  llvm::SmallVector<llvm::Metadata*, 2> hint{llvm::MDString::get(unit.context, name)};
  if (argument) hint.push_back(llvm::ConstantAsMetadata::get(argument));
  // LLVM identifies a loop by a node whose first operand is that node itself.
  llvm::MDNode* loop = llvm::MDNode::getDistinct(unit.context, {nullptr, llvm::MDNode::get(unit.context, hint)});
  loop->replaceOperandWith(0, loop);
  latch.getTerminator()->setMetadata(llvm::LLVMContext::MD_loop, loop);
}

void CodeBuilder::stopUnless(llvm::Value* condition, FunctionRef<void()> stop) {
  llvm::BasicBlock* failed = createBlock("stop");
  llvm::BasicBlock* passed = createBlock("checked");
  CreateCondBr(condition, passed, failed);
  enter(failed);
  stop();
  CreateUnreachable();
  enter(passed);
}

void CodeBuilder::check(llvm::Value* condition, std::string_view message, llvm::ArrayRef<TypedParts> details) {
  using runtime::DetailKind;
  stopUnless(condition, [&] {
    Parts arguments;
    std::string kinds;
    for (const TypedParts& detail : details) {
      Type type = scalarOf(detail.type);
      llvm::Value* first = type == detail.type ? detail.parts[0] : CreateExtractElement(detail.parts[0], word(0));
      DetailKind kind = DetailKind::String;
      if (type.isFloat()) {
        kind = type.is(TypeKind::Float) ? DetailKind::Float : DetailKind::Double;
        arguments.push_back(CreateFPExt(first, getDoubleTy()));
      } else if (type.is(TypeKind::String)) {
        arguments.append({detail.parts[Data], detail.parts[Count]});
      } else {
        kind = type.is(TypeKind::Bool) ? DetailKind::Bool : DetailKind::Int;
        arguments.push_back(CreateZExt(first, unit.wordType));
      }
      kinds += static_cast<char>(kind);
    }
    arguments.insert(arguments.begin(), {site(), unit.text(message), unit.text(kinds)});
    callRoutine(Routine::Stop, arguments);
  });
}

void CodeBuilder::returnParts(PartsRef parts) {
  if (signature && signature->results.frameSize != 0) {
    storeFrame(signature->results, function.getArg(signature->results.frameParameter), parts);
    parts = {};
  }
  if (parts.empty())
    CreateRetVoid();
  else if (parts.size() == 1)
    CreateRet(parts[0]);
  else
    CreateAggregateRet(parts.data(), parts.size());
}

llvm::Value* CodeBuilder::stackRoom(uint64_t size) {
  llvm::BasicBlock& entry = function.getEntryBlock();
  llvm::IRBuilder<> atStart(&entry, entry.begin());
  llvm::AllocaInst* room = atStart.CreateAlloca(llvm::ArrayType::get(getInt8Ty(), size));
  room->setAlignment(llvm::Align(alignof(int64_t)));
  return room;
}

llvm::Value* CodeBuilder::offsetBy(llvm::Value* address, uint64_t bytes) {
  return bytes == 0 ? address : CreateConstInBoundsGEP1_64(getInt8Ty(), address, bytes);
}

llvm::Value* CodeBuilder::elementAddress(Type element, llvm::Value* data, llvm::Value* index) {
  const Layout& layout = unit.layouts.of(element);
  bool isScalar = layout.slots.size() == 1 && !layout.slots[0].type->isVectorTy();
  llvm::Type* stride = isScalar ? inMemory(layout.slots[0]) : llvm::ArrayType::get(getInt8Ty(), layout.size);
  return CreateInBoundsGEP(stride, data, index);
}

void CodeBuilder::annotate(llvm::Instruction* access, const Slot& slot, const Aliasing& aliasing) {
  if (!unit.options.optimize) return;
  access->setMetadata(llvm::LLVMContext::MD_tbaa, aliasing.tag ? aliasing.tag : slot.aliasTag);
  access->setMetadata(llvm::LLVMContext::MD_alias_scope, aliasing.scopes);
  access->setMetadata(llvm::LLVMContext::MD_noalias, aliasing.otherScopes);
  if (slot.isCount && llvm::isa<llvm::LoadInst>(access))
    access->setMetadata(llvm::LLVMContext::MD_range,
                        llvm::MDBuilder(unit.context).createRange(word(0), word(INT64_MIN)));
}

Parts CodeBuilder::load(Type type, llvm::Value* address, const Aliasing& aliasing) {
  Parts parts;
  for (const Slot& slot : unit.layouts.of(type).slots) {
    auto* loaded = CreateAlignedLoad(inMemory(slot), offsetBy(address, slot.offset), llvm::Align(slot.alignment));
    annotate(loaded, slot, aliasing);
    parts.push_back(slot.type->isIntOrIntVectorTy() ? CreateSExtOrTrunc(loaded, slot.type) : loaded);
  }
  return parts;
}

void CodeBuilder::store(Type type, PartsRef parts, llvm::Value* address, const Aliasing& aliasing) {
  for (auto [slot, part] : llvm::zip_equal(unit.layouts.of(type).slots, parts)) {
    llvm::Value* stored = slot.type->isIntOrIntVectorTy() ? CreateZExtOrTrunc(part, inMemory(slot)) : part;
    annotate(CreateAlignedStore(stored, offsetBy(address, slot.offset), llvm::Align(slot.alignment)), slot, aliasing);
  }
}

llvm::Value* CodeBuilder::loadFromThread(size_t offset, llvm::Type* type) {
  llvm::LoadInst* loaded = CreateLoad(type, offsetBy(thread, offset));
  loaded->setMetadata(llvm::LLVMContext::MD_tbaa, unit.layouts.aliasTag("thread"));
  return loaded;
}

void CodeBuilder::storeInThread(size_t offset, llvm::Value* value) {
  CreateStore(value, offsetBy(thread, offset))
      ->setMetadata(llvm::LLVMContext::MD_tbaa, unit.layouts.aliasTag("thread"));
}

Parts CodeBuilder::defaultOf(Type type) {
  Parts parts;
  for (const Slot& slot : unit.layouts.of(type).slots) parts.push_back(llvm::Constant::getNullValue(slot.type));
  return parts;
}

} // namespace talus::codegen

// Copying and destroying values.
#include "backend/codegen/CodeBuilder.h"
#include "runtime/Abi.h"

namespace talus::codegen {
namespace {

/// For a string it is `Bool`, which like a character takes one byte.
Type elementOf(Type sequence) { return sequence.isArray() ? sequence.element() : Type::boolean(); }

bool isZero(llvm::Value* value) {
  auto* constant = llvm::dyn_cast<llvm::Constant>(value);
  return constant && constant->isNullValue();
}

/// Whether a value of `type` may hold, at any depth, a part whose type `matches`.
bool mayHold(Type type, FunctionRef<bool(Type)> matches) {
  std::unordered_set<Type> seen;
  for (std::vector<Type> pending{type}; !pending.empty();) {
    Type whole = pending.back();
    pending.pop_back();
    if (whole.isTrivial() || !seen.insert(whole).second) continue;
    size_t firstPart = pending.size();
    if (whole.isArray()) pending.push_back(whole.element());
    if (whole.isAggregate()) llvm::append_range(pending, whole.fields());
    if (llvm::any_of(llvm::drop_begin(pending, firstPart), matches)) return true;
  }
  return false;
}

/// Copying or freeing such a value recurses as deeply as the program has nested it.
bool isRecursive(Type type) {
  return mayHold(type, [&](Type part) { return part == type; });
}

bool isCounted(Type type) { return type.is(TypeKind::Function) || type.is(TypeKind::KeptTape); }

/// The parts of a closure or a kept tape that point to a `ContextHeader`, whose first word counts the references.
Parts contextsOf(Type type, PartsRef parts) {
  Parts contexts;
  for (size_t i = type.is(TypeKind::KeptTape) ? 0 : size_t{ClosurePart::Context}; i < parts.size();
       i += ClosurePartCount)
    if (!isZero(parts[i])) contexts.push_back(parts[i]);
  return contexts;
}

/// For a loop of calls of the allocator, which inlining and unrolling would only make longer.
void keepSmall(llvm::Function& helper) {
  helper.addFnAttr(llvm::Attribute::NoInline);
  helper.addFnAttr(llvm::Attribute::OptimizeForSize);
}

} // namespace

llvm::Value* CodeBuilder::allocate(Type element, llvm::Value* count) {
  if (isZero(count)) return llvm::ConstantPointerNull::get(unit.pointerType);
  return callRoutine(Routine::Allocate, {count, getInt64(unit.layouts.of(element).size), thread, site()});
}

llvm::Value* CodeBuilder::copyElements(Type element, llvm::Value* data, llvm::Value* count) {
  if (element.isTrivial()) {
    const Layout& layout = unit.layouts.of(element);
    llvm::Align alignment(layout.alignment);
    llvm::Value* copied = allocate(element, count);
    CreateMemCpy(copied, alignment, data, alignment, CreateNUWMul(count, getInt64(layout.size)));
    return copied;
  }
  auto define = [&](CodeBuilder& code, PartsRef array) {
    if (isRecursive(element)) code.checkStack();
    llvm::Value* copied = code.allocate(element, array[Count]);
    code.forEach(word(0), array[Count], [&](llvm::Value* index) {
      Parts original = code.load(element, code.elementAddress(element, array[Data], index));
      Parts duplicate = code.copy(element, original);
      code.store(element, duplicate, code.elementAddress(element, copied, index));
    });
    code.CreateRet(copied);
  };
  llvm::Function* helper = unit.helper("$copy.[" + element.str() + "]", unit.pointerType,
                                       {unit.pointerType, unit.wordType}, /*takesSite=*/true, define);
  keepSmall(*helper);
  return CreateCall(helper, {data, count, thread, site()});
}

Parts CodeBuilder::copy(Type type, PartsRef parts) {
  if (type.isTrivial()) return Parts(parts);
  if (type.isAggregate()) {
    Parts copied;
    for (const TypedParts& field : split(parts, type.fields())) copied.append(copy(field.type, field.parts));
    return copied;
  }
  if (!isCounted(type)) return {copyElements(elementOf(type), parts[Data], parts[Count]), parts[Count], parts[Count]};
  for (llvm::Value* context : contextsOf(type, parts))
    when(CreateIsNotNull(context),
         [&] { CreateAtomicRMW(llvm::AtomicRMWInst::Add, context, word(1), {}, llvm::AtomicOrdering::Monotonic); });
  return Parts(parts);
}

void CodeBuilder::destroyElements(Type element, llvm::Value* data, llvm::Value* count) {
  auto define = [&](CodeBuilder& code, PartsRef array) {
    if (isRecursive(element)) code.checkStack();
    code.forEach(word(0), array[Count], [&](llvm::Value* index) {
      code.destroyAt(element, code.elementAddress(element, array[Data], index));
    });
  };
  llvm::Function* helper = unit.helper("$destroy.elements." + element.str(), unit.voidType,
                                       {unit.pointerType, unit.wordType}, /*takesSite=*/false, define);
  keepSmall(*helper);
  CreateCall(helper, {data, count, thread});
}

void CodeBuilder::releaseContext(llvm::Value* context) {
  auto define = [&](CodeBuilder& code, PartsRef arguments) {
    llvm::Value* header = arguments[0];
    code.when(code.CreateIsNotNull(header), [&] {
      llvm::Value* before =
          code.CreateAtomicRMW(llvm::AtomicRMWInst::Sub, header, word(1), {}, llvm::AtomicOrdering::AcquireRelease);
      code.when(code.CreateICmpEQ(before, word(1)), [&] {
        llvm::Value* field = code.offsetBy(header, offsetof(runtime::ContextHeader, destroy));
        code.CreateCall(code.function.getFunctionType(), code.CreateLoad(unit.pointerType, field),
                        {header, code.thread});
      });
    });
  };
  CreateCall(unit.helper("$release", unit.voidType, {unit.pointerType}, /*takesSite=*/false, define),
             {context, thread});
}

void CodeBuilder::destroy(Type type, PartsRef parts) {
  if (type.isTrivial()) return;
  if (type.isAggregate()) {
    for (const TypedParts& field : split(parts, type.fields())) destroy(field.type, field.parts);
  } else if (isCounted(type)) {
    for (llvm::Value* context : contextsOf(type, parts)) releaseContext(context);
  } else if (isZero(parts[Capacity])) {
    return;
  } else if (type.isArray()) {
    if (!type.element().isTrivial()) destroyElements(type.element(), parts[Data], parts[Count]);
    callRoutine(Routine::Free, {parts[Data], thread});
  } else {
    // A string with no capacity is a literal, whose bytes must not be freed.
    llvm::Value* nothing = llvm::ConstantPointerNull::get(unit.pointerType);
    callRoutine(Routine::Free, {CreateSelect(CreateIsNull(parts[Capacity]), nothing, parts[Data]), thread});
  }
}

void CodeBuilder::destroyAt(Type type, llvm::Value* address, const Aliasing& aliasing) {
  if (!type.isTrivial()) destroy(type, load(type, address, aliasing));
}

llvm::Function* CodeBuilder::destroyerOf(Type type) {
  return unit.helper("$destroy." + type.str(), unit.voidType, {unit.pointerType}, /*takesSite=*/false,
                     [&](CodeBuilder& code, PartsRef arguments) { code.destroyAt(type, arguments[0]); });
}

llvm::Function* CodeBuilder::contextDestroyerOf(Type captured) {
  auto define = [&](CodeBuilder& code, PartsRef arguments) {
    if (mayHold(captured, &isCounted)) code.checkStack();
    code.destroyAt(captured, code.offsetBy(arguments[0], sizeof(runtime::ContextHeader)));
    code.callRoutine(Routine::Free, {arguments[0], code.thread});
  };
  return unit.helper("$destroy.context." + captured.str(), unit.voidType, {unit.pointerType}, /*takesSite=*/false,
                     define);
}

} // namespace talus::codegen

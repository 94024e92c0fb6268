#include "backend/codegen/NanTraps.h"

#include "ir/Views.h"
#include "support/Format.h"

namespace talus::codegen {
namespace {

std::string describeOperation(const Inst& inst) {
  if (auto math = inst.match<op::Math>()) return format("'{}'", spelling(math->function));
  if (inst.op == Op::Add) return "an addition";
  if (inst.op == Op::Subtract) return "a subtraction";
  if (inst.op == Op::Divide) return "a division";
  if (inst.op == Op::MatrixProduct) return "a matrix product";
  if (inst.op == Op::Multiply || inst.op == Op::Scale) return "a multiplication";
  return inst.op == Op::Apply ? "a call of C" : format("'{}'", spelling(inst.op));
}

llvm::Value* arrayHoldsNan(CodeBuilder& code, const TypedParts& array) {
  Type element = array.type.element();
  llvm::Value* found = code.stackRoom(1);
  code.store(Type::boolean(), code.getFalse(), found);
  code.forEach(code.word(0), array.parts[Count], [&](llvm::Value* index) {
    TypedParts loaded{element, code.load(element, code.elementAddress(element, array.parts[Data], index))};
    code.when(holdsNan(code, loaded), [&] { code.store(Type::boolean(), code.getTrue(), found); });
  });
  return code.load(Type::boolean(), found)[0];
}

} // namespace

bool canMakeNan(const Inst& inst) {
  if (inst.op == Op::Apply) return Call(inst).direct() && Call(inst).direct()->convention == Convention::C;
  if (inst.op == Op::Negate || inst.op == Op::Convert) return false;
  return inst.op == Op::MatrixProduct || (isScalarOp(inst.op) && scalarOf(inst.result()->type).isFloat());
}

llvm::Value* holdsNan(CodeBuilder& code, llvm::ArrayRef<TypedParts> values) {
  llvm::Value* found = code.getFalse();
  for (const TypedParts& value : values) {
    if (value.type.isArray()) found = code.CreateOr(arrayHoldsNan(code, value), found);
    if (!scalarOf(value.type).isFloat()) continue;
    llvm::Value* isNan = code.CreateFCmpUNO(value.parts[0], value.parts[0]);
    found = code.CreateOr(isNan->getType()->isVectorTy() ? code.CreateOrReduce(isNan) : isNan, found);
  }
  return found;
}

void trapNewNan(CodeBuilder& code, const Inst& inst, llvm::Value* hadNan, llvm::Value* hasNan) {
  const char* mode = inst.has(InReverseMode)   ? "the reverse-mode derivative"
                     : inst.has(InForwardMode) ? "the forward-mode derivative"
                                               : "the function";
  code.check(code.CreateOr(hadNan, code.CreateNot(hasNan)),
             format("{} made a NaN in {}", describeOperation(inst), mode));
}

} // namespace talus::codegen

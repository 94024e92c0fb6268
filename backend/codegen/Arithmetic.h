#pragma once

#include "backend/codegen/CodeBuilder.h"

namespace talus::codegen {

/// Emits an instruction that makes a number, a `Bool` or `Lanes` from others of those.
llvm::Value* emitArithmetic(CodeBuilder& code, const Inst& inst, Parts operands);

/// Stops if the instruction made a NaN of its own. Arrays count as NaN if any element is.
void trapNewNan(CodeBuilder& code, const Inst& inst, llvm::Value* hadNan, llvm::Value* hasNan);
llvm::Value* holdsNan(CodeBuilder& code, llvm::ArrayRef<TypedParts> values);

} // namespace talus::codegen

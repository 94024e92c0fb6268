#pragma once

#include "backend/codegen/CodeBuilder.h"

namespace talus::codegen {

/// Emits one of `SCALAR_OPS` or `LANE_OPS`.
llvm::Value* emitArithmetic(CodeBuilder& code, const Inst& inst, Parts operands);
/// In any order.
llvm::Value* sumOfLanes(CodeBuilder& code, llvm::Value* lanes);

} // namespace talus::codegen

// `--trap-nan`: stops the program at an instruction whose results hold a NaN though its operands held none.
#pragma once

#include "backend/codegen/CodeBuilder.h"

namespace talus::codegen {

bool canMakeNan(const Inst& inst);
/// An array holds a NaN if any element does.
llvm::Value* holdsNan(CodeBuilder& code, llvm::ArrayRef<TypedParts> values);
void trapNewNan(CodeBuilder& code, const Inst& inst, llvm::Value* hadNan, llvm::Value* hasNan);

} // namespace talus::codegen

// The commonest math functions of vectors, as arithmetic in line. A call of libmvec makes its caller save every vector
// register, and looks up tables with gather instructions, which many processors run slowly.
#pragma once

#include "backend/codegen/CodeBuilder.h"

namespace talus::codegen {

/// Null for a function that has no such form.
llvm::Value* emitInlineMath(CodeBuilder& code, MathFunction function, llvm::Value* lanes);

} // namespace talus::codegen

#pragma once

namespace llvm {
class Function;
}

namespace talus::codegen {

/// For a processor whose masks are ordinary vectors. It must follow LLVM's optimizer, which would undo it.
void widenMasks(llvm::Function& function);

} // namespace talus::codegen

// Leaves in memory what is there already, so that few values are alive at once. Each one that lives across a call, or
// beside hundreds of others, is spilled, and to find that out takes the register allocator most of its time.
//
//   %a = load %p;  call @cos;  use %a      =>   call @cos;  %a = load %p;  use %a
//   %b = …;  call @sin;  store %b, %q      =>   %b = …;  store %b, %q;  call @sin
//
// It runs after LLVM's optimizer, which would undo it.
#pragma once

namespace llvm {
class Function;
}

namespace talus::codegen {

/// The attribute of a function whose long blocks have been cut, and must not be joined again.
inline constexpr const char* hasCutBlocks = "talus-cut-blocks";

/// In a function with loops it changes only wide blocks. Their phis go into memory too.
void shortenLives(llvm::Function& function, bool hasLoops);

} // namespace talus::codegen

// How a Talus function is called. It takes the parts of its arguments, then a context if it is the code of a closure,
// then the thread's state and the caller's site. It gives the parts of its results, in a struct if there are several.
//
// A wide value goes by reference: the caller has a frame for the arguments, and one for the results, and passes their
// addresses before the thread.
#pragma once

#include "backend/codegen/Layout.h"

namespace llvm {
class FunctionType;
}

namespace talus::codegen {

/// How many hidden parameters end those of every Talus function.
inline constexpr unsigned threadAndSite = 2;
/// Of every part in a frame, even of lanes.
inline constexpr uint64_t frameAlignment = 8;

struct Signature {
  Signature(Type function, Layouts& layouts, llvm::LLVMContext& context);

  struct Part {
    llvm::Type* type;
    bool isInFrame = false;
    /// Its offset in the frame, or else its place among LLVM's parameters or results.
    uint64_t place = 0;
  };
  struct Side {
    std::vector<Part> parts;
    /// Zero if it has no frame.
    uint64_t frameSize = 0;
    unsigned frameParameter = 0;
  };

  Side arguments;
  Side results;
  llvm::FunctionType* type;
};

} // namespace talus::codegen

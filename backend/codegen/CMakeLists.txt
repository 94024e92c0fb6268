talus_component(TalusCodegen TalusIR)
target_link_libraries(TalusCodegen PRIVATE LlvmHeaders LLVM)
set_property(SOURCE Sanitizer.cpp PROPERTY COMPILE_DEFINITIONS ${sanitizer_definitions})
talus_precompile(TalusCodegen <llvm/IR/IRBuilder.h> <llvm/IR/Module.h> <ir/Module.h>)

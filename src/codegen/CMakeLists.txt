find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm)
talus_component(TalusCodegen TalusIR)
target_include_directories(TalusCodegen SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(TalusCodegen PRIVATE LLVM)

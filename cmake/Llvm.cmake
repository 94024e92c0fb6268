find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/llvm)

add_library(LlvmHeaders INTERFACE)
target_include_directories(LlvmHeaders SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})

# LLVM's support library, in the form that suits the executable being linked. One that generates code has the property
# GENERATES_CODE, and finds it in the shared libLLVM. Any other takes the static archive, and so starts without loading
# all of LLVM. An executable with both would have two copies of LLVM's global state.
add_library(LlvmSupport INTERFACE)
# The archives are named as files, since their targets would also link Z3 and other libraries that nothing here calls.
target_link_libraries(LlvmSupport INTERFACE LlvmHeaders
  "$<IF:$<BOOL:$<TARGET_PROPERTY:GENERATES_CODE>>,LLVM,$<TARGET_FILE:LLVMSupport>;$<TARGET_FILE:LLVMDemangle>>")

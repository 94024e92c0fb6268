# Checked builds. A sanitizer covers the runtime and the code that this compiler generates.
set(TALUS_SANITIZE "" CACHE STRING "'address' for ASan with UBSan, or 'thread' for TSan")
option(TALUS_FUZZ "Build the libFuzzer targets in test/fuzz" OFF)

# `sanitizer_definitions` is for the few files that must know, where the others are built as usual.
if(TALUS_SANITIZE STREQUAL "address")
  # It covers the compiler too.
  set(sanitizers -fsanitize=address,undefined)
  add_compile_definitions(TALUS_SANITIZE_ADDRESS TALUS_SANITIZER_LINK="${CMAKE_CXX_COMPILER}","${sanitizers}")
  add_compile_options(${sanitizers} -fno-omit-frame-pointer -gline-tables-only)
  # Generated functions carry no C++ signature for UBSan to compare.
  add_compile_options(-fno-sanitize=function -fno-sanitize-recover=all)
  add_link_options(${sanitizers})
elseif(TALUS_SANITIZE STREQUAL "thread")
  # The compiler and the interpreter run on one thread, so they are left unchecked.
  set(sanitizer_definitions TALUS_SANITIZE_THREAD TALUS_SANITIZER_LINK="${CMAKE_CXX_COMPILER}","-fsanitize=thread")
elseif(TALUS_SANITIZE)
  message(FATAL_ERROR "TALUS_SANITIZE is '${TALUS_SANITIZE}', but must be 'address' or 'thread'")
endif()

if(TALUS_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

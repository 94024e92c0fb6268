# Checked builds. The sanitizer covers the compiler, the runtime and the code that this compiler generates.
set(TALUS_SANITIZE "" CACHE STRING "'address' for ASan with UBSan, or 'thread' for TSan")
option(TALUS_FUZZ "Build the libFuzzer targets in test/fuzz" OFF)

if(TALUS_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined)
  add_compile_definitions(TALUS_SANITIZE_ADDRESS)
elseif(TALUS_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
  add_compile_definitions(TALUS_SANITIZE_THREAD)
elseif(TALUS_SANITIZE)
  message(FATAL_ERROR "TALUS_SANITIZE is '${TALUS_SANITIZE}', but must be 'address' or 'thread'")
endif()

if(TALUS_SANITIZE)
  add_compile_definitions(TALUS_SANITIZER_LINK="${CMAKE_CXX_COMPILER}","${sanitizers}")
  add_compile_options(${sanitizers} -fno-omit-frame-pointer -gline-tables-only)
  add_link_options(${sanitizers})
endif()
if(TALUS_SANITIZE STREQUAL "address")
  # Generated functions carry no C++ signature for UBSan to compare.
  add_compile_options(-fno-sanitize=function -fno-sanitize-recover=all)
endif()

if(TALUS_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc GLOBAL)
find_package(Boost REQUIRED CONFIG GLOBAL)
# Debian ships pocketfft, which is one header, inside Pythran.
find_path(POCKETFFT_FOLDER pocketfft.hpp PATHS /usr/lib/python3/dist-packages/pythran/pythonic/numpy/fft REQUIRED)
set_source_files_properties(Fourier.cpp PROPERTIES COMPILE_OPTIONS "-O3;-isystem${POCKETFFT_FOLDER}"
  SKIP_PRECOMPILE_HEADERS ON)
# Only SuperLU's headers are compiled in. The first sparse factorization loads the library.
find_path(SUPERLU_FOLDER superlu/slu_ddefs.h REQUIRED)
# GCC ships libbacktrace. The runtime's archive takes in its objects, so that no program must name it.
find_file(LIBBACKTRACE libbacktrace.a PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} REQUIRED)
get_filename_component(gcc_folder ${LIBBACKTRACE} DIRECTORY)
find_file(LIBBACKTRACE_HEADER backtrace.h PATHS ${gcc_folder}/include REQUIRED)
get_filename_component(backtrace_folder ${LIBBACKTRACE_HEADER} DIRECTORY)
set_source_files_properties(CallChain.cpp PROPERTIES COMPILE_OPTIONS -idirafter${backtrace_folder}
  SKIP_PRECOMPILE_HEADERS ON)
file(ARCHIVE_EXTRACT INPUT ${LIBBACKTRACE} DESTINATION ${CMAKE_CURRENT_BINARY_DIR}/libbacktrace PATTERNS *.o)
file(GLOB backtrace_objects ${CMAKE_CURRENT_BINARY_DIR}/libbacktrace/*.o)

# Compiled programs link this, so it is optimized in every kind of build.
function(talus_runtime name)
  talus_component(${name} Threads::Threads TBB::tbb ICU::uc Boost::headers)
  target_sources(${name} PRIVATE ${backtrace_objects})
  target_compile_options(${name} PRIVATE -O2 -ffunction-sections -fdata-sections)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endfunction()

talus_runtime(TalusRuntime)
set(linked_runtime TalusRuntime)
# With this, a function that has no row in Functions.def does not compile.
target_compile_options(TalusRuntime PRIVATE -Werror=missing-$<IF:$<CXX_COMPILER_ID:GNU>,declarations,prototypes>)

# Programs then get a checked copy, and the tools keep the plain one.
if(TALUS_SANITIZE STREQUAL "thread")
  set(linked_runtime TalusCheckedRuntime)
  talus_runtime(TalusCheckedRuntime)
  target_compile_options(TalusCheckedRuntime PRIVATE -fsanitize=thread -fno-omit-frame-pointer -gline-tables-only)
  target_compile_definitions(TalusCheckedRuntime PRIVATE TALUS_SANITIZE_THREAD)
  set_source_files_properties(ParallelPool.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread
    SKIP_PRECOMPILE_HEADERS ON)
endif()

set_target_properties(${linked_runtime} PROPERTIES OUTPUT_NAME TalusRuntime
  ARCHIVE_OUTPUT_DIRECTORY ${TALUS_LIBRARY_FOLDER})
add_custom_target(linked-runtime)
add_dependencies(linked-runtime ${linked_runtime})

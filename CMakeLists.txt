cmake_minimum_required(VERSION 3.25)

if(NOT CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER NAMES clang++-19 c++)
endif()
if(NOT CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
  find_program(CMAKE_C_COMPILER NAMES clang-19 cc)
endif()
project(Talus VERSION 0.2.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# talus finds this folder from its own place, in the build folder and in an installed tree alike.
set(TALUS_LIBRARY_FOLDER ${PROJECT_BINARY_DIR}/lib/talus)
add_compile_options(-Wall -Wextra -Werror=switch -Wno-missing-field-initializers)
include_directories(${PROJECT_SOURCE_DIR})
include(cmake/Sanitizers.cmake)
include(cmake/Llvm.cmake)

# Parsing headers is over a third of a release build. A compiler cache does better with none precompiled.
function(talus_precompile name)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${name} PRIVATE ${ARGN})
  endif()
endfunction()

# A library made of every source file under the current folder, but for the `main` files in tools/.
function(talus_component name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/tools/[^/]+$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  talus_precompile(${name} <algorithm> <cmath> <deque> <functional> <map> <memory> <optional> <set> <span> <string>
    <unordered_map> <unordered_set> <vector>)
endfunction()

foreach(folder support ir frontend format passes serialization runtime backend/interpreter backend/codegen backend/host
               driver driver/tools stdlib python test)
  add_subdirectory(${folder})
endforeach()
include(cmake/Packaging.cmake)

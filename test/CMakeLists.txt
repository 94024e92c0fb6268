if(TALUS_FUZZ)
  add_subdirectory(fuzz)
endif()

if(TALUS_SANITIZE STREQUAL "address")
  find_package(Python3 3.11 REQUIRED COMPONENTS Development.Embed)
  add_executable(checked-python harness/checked_python.c)
  target_link_libraries(checked-python PRIVATE Python3::Python)
  # The libraries that it loads are C++, so it needs that part of the sanitizers too.
  set_target_properties(checked-python PROPERTIES LINKER_LANGUAGE CXX
    RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()

find_package(GTest QUIET)
if(NOT GTest_FOUND)
  message(STATUS "GoogleTest is missing, so the unit tests cannot be built")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(talus-unit-tests EXCLUDE_FROM_ALL ${sources})
set_target_properties(talus-unit-tests PROPERTIES GENERATES_CODE ON RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(talus-unit-tests PRIVATE GTest::gtest_main TalusFrontend TalusPasses TalusRuntime
  TalusSerialization TalusDriver)
set_property(SOURCE unit/TilTextTest.cpp PROPERTY COMPILE_DEFINITIONS TALUS_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
set_property(SOURCE unit/LibraryNamesTest.cpp PROPERTY COMPILE_DEFINITIONS
  TALUS_STDLIB_FOLDER="${PROJECT_SOURCE_DIR}/stdlib" TALUS_MATH_FORMS="${PROJECT_BINARY_DIR}/stdlib/MathForms.talus")

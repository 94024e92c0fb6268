find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(talus-unit-tests ${sources})
set_target_properties(talus-unit-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(talus-unit-tests PRIVATE GTest::gtest_main TalusFrontend TalusPasses
  $<TARGET_NAME_IF_EXISTS:TalusSerialization> $<TARGET_NAME_IF_EXISTS:TalusDriver>)

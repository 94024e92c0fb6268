add_executable(talus-opt talus-opt.cpp)
target_link_libraries(talus-opt PRIVATE TalusPasses TalusSerialization TalusInterpreter)

add_executable(talus talus.cpp)
target_link_libraries(talus PRIVATE TalusDriver)
# Builds take a sixth less time than with the C library's allocator. A sanitizer needs its own.
if(NOT TALUS_SANITIZE AND NOT TALUS_FUZZ)
  find_library(JEMALLOC jemalloc REQUIRED)
  target_link_libraries(talus PRIVATE ${JEMALLOC})
endif()
set_property(TARGET talus PROPERTY GENERATES_CODE ON)
add_dependencies(talus linked-runtime)

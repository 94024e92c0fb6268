add_executable(talus-opt talus-opt.cpp)
target_link_libraries(talus-opt PRIVATE TalusPasses TalusSerialization TalusInterpreter)

add_executable(talus talus.cpp)
target_link_libraries(talus PRIVATE TalusDriver)
set_property(TARGET talus PROPERTY GENERATES_CODE ON)
add_dependencies(talus linked-runtime)

add_executable(talus-opt talus-opt.cpp)
target_link_libraries(talus-opt PRIVATE TalusPasses TalusSerialization TalusInterpreter)

add_executable(talus talus.cpp)
target_link_libraries(talus PRIVATE TalusDriver)
add_dependencies(talus linked-runtime)

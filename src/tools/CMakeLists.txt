add_executable(talus-opt talus-opt.cpp)
target_link_libraries(talus-opt PRIVATE TalusPasses TalusSerialization TalusInterpreter)

add_executable(talus talus.cpp)
target_link_libraries(talus PRIVATE TalusDriver)
add_dependencies(talus TalusRuntime)
set_target_properties(TalusRuntime PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${TALUS_LIBRARY_FOLDER})

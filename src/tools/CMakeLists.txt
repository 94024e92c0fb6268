add_executable(talus-opt talus-opt.cpp)
target_link_libraries(talus-opt PRIVATE TalusPasses)

cmake_minimum_required(VERSION 3.20)
project(HangingChain CXX)

find_package(Talus REQUIRED)
talus_add_library(chain Spring.talus Chain.talus)

add_executable(relax relax.cpp)
target_link_libraries(relax PRIVATE chain)

file(GLOB sources CONFIGURE_DEPENDS *.cpp text/*.cpp verify/*.cpp)
add_library(TalusIR STATIC ${sources})
target_link_libraries(TalusIR PUBLIC TalusSupport)

add_subdirectory(interpret)

find_program(FLATC flatc REQUIRED)
add_custom_command(OUTPUT Module_generated.h
  COMMAND ${FLATC} --cpp --scoped-enums -o ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/Module.fbs
  DEPENDS Module.fbs)

talus_component(TalusSerialization TalusIR)
target_sources(TalusSerialization PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/Module_generated.h)
target_include_directories(TalusSerialization SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

talus_component(TalusDriver TalusFrontend TalusFormat TalusPasses TalusInterpreter TalusSerialization TalusCodegen
  TalusHost)
# Only the headers of toml++ are used.
find_path(TOML_FOLDER toml++/toml.h REQUIRED)
target_include_directories(TalusDriver SYSTEM PRIVATE ${TOML_FOLDER})
target_link_libraries(TalusDriver PRIVATE LlvmHeaders)
target_compile_definitions(TalusDriver PUBLIC TALUS_VERSION="${PROJECT_VERSION}")

# What the C++ compiler would tell the linker, so that talus can call the linker itself.
find_program(TALUS_LINKER NAMES ld.lld-19 ld.lld)
execute_process(COMMAND ${CMAKE_C_COMPILER} "-###" -x c /dev/null ERROR_VARIABLE link_line)
string(REGEX MATCH "-dynamic-linker\"? \"?([^\" ]+)" _ "${link_line}")
list(JOIN CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES "\",\"" system_folders)
set_property(SOURCE LinkCommand.cpp PROPERTY COMPILE_DEFINITIONS TALUS_LINKER="${TALUS_LINKER}"
  TALUS_DYNAMIC_LINKER="${CMAKE_MATCH_1}" TALUS_SYSTEM_LIBRARY_FOLDERS="${system_folders}" ${sanitizer_definitions})

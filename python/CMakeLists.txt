# The package is put together in lib/talus/python, from where it finds this build's compiler.
find_package(Python3 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python3_FOUND)
  message(STATUS "Python 3.11 or its headers are missing, so the Python package cannot be built")
  return()
endif()

set(package ${TALUS_LIBRARY_FOLDER}/python/talus)
file(GLOB sources CONFIGURE_DEPENDS talus/*.py talus/*.pyi talus/py.typed)
foreach(source ${sources})
  get_filename_component(name ${source} NAME)
  add_custom_command(OUTPUT ${package}/${name} DEPENDS ${source} COMMENT "Copying ${name}"
    COMMAND ${CMAKE_COMMAND} -E copy ${source} ${package}/${name} VERBATIM)
  list(APPEND copies ${package}/${name})
endforeach()

file(GLOB native_sources CONFIGURE_DEPENDS native/*.cpp)
add_library(talus-python MODULE ${native_sources} ${copies})
target_include_directories(talus-python SYSTEM PRIVATE ${Python3_INCLUDE_DIRS})
# The stable ABI, so that one build serves every Python from 3.11 on.
target_compile_definitions(talus-python PRIVATE Py_LIMITED_API=0x030B0000)
target_compile_options(talus-python PRIVATE -O2)
set_target_properties(talus-python PROPERTIES PREFIX "" OUTPUT_NAME _native.abi3 CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${package})

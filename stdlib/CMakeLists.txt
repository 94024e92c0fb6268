# Every body of the standard library travels in its module file. The objects hold what is `@_prebuilt`, for any processor.
set(any_processor $<IF:$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>,x86-64,generic>)
function(talus_library_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;IMPORTS")
  list(TRANSFORM module_IMPORTS REPLACE ".+" "${TALUS_LIBRARY_FOLDER}/\\0.talusmodule")
  set(outputs ${TALUS_LIBRARY_FOLDER}/${name}.talusmodule)
  if(NOT name STREQUAL "Core")
    list(APPEND outputs ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    set(objects ${objects} ${CMAKE_CURRENT_BINARY_DIR}/${name}.o PARENT_SCOPE)
  endif()
  # The language server leads into these copies.
  set(copies ${TALUS_LIBRARY_FOLDER}/source/${name})
  add_custom_command(OUTPUT ${outputs}
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${copies}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${copies}
    COMMAND ${CMAKE_COMMAND} -E copy ${module_SOURCES} ${copies}
    COMMAND talus compile --stdlib ${name} ${module_SOURCES} --cpu ${any_processor} -o ${CMAKE_CURRENT_BINARY_DIR}/
    COMMAND ${CMAKE_COMMAND} -E rename ${name}.talusmodule ${TALUS_LIBRARY_FOLDER}/${name}.talusmodule
    DEPENDS talus ${module_SOURCES} ${module_IMPORTS}
    COMMENT "Compiling the Talus module ${name}" VERBATIM)
  target_sources(stdlib PRIVATE ${TALUS_LIBRARY_FOLDER}/${name}.talusmodule)
endfunction()

add_custom_target(stdlib ALL)

set(math_rows ${PROJECT_SOURCE_DIR}/ir/MathFunctions.def)
set(math_forms ${CMAKE_CURRENT_BINARY_DIR}/MathForms.talus)
add_custom_command(OUTPUT ${math_forms}
  COMMAND ${CMAKE_COMMAND} -DROWS=${math_rows} -DOUTPUT=${math_forms} -P ${CMAKE_CURRENT_SOURCE_DIR}/MathForms.cmake
  DEPENDS ${math_rows} MathForms.cmake MathForms.talus.in VERBATIM)

file(GLOB core_sources CONFIGURE_DEPENDS Core/*.talus)
talus_library_module(Core SOURCES ${math_forms} ${core_sources})

file(GLOB other_sources CONFIGURE_DEPENDS *.talus)
foreach(source ${other_sources})
  get_filename_component(name ${source} NAME_WE)
  talus_library_module(${name} SOURCES ${source} IMPORTS Core)
endforeach()

foreach(name Optimize Solve)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.talus)
  talus_library_module(${name} SOURCES ${sources} IMPORTS Core)
endforeach()

set(archive ${TALUS_LIBRARY_FOLDER}/libTalusLibrary.a)
add_custom_command(OUTPUT ${archive}
  COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
  COMMAND ${CMAKE_AR} qcs ${archive} ${objects}
  DEPENDS ${objects} VERBATIM)
target_sources(stdlib PRIVATE ${archive})

# Every body of the standard library travels, so each module is only a module file.
function(talus_library_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;IMPORTS")
  list(TRANSFORM module_IMPORTS REPLACE ".+" "${TALUS_LIBRARY_FOLDER}/\\0.talusmodule")
  add_custom_command(OUTPUT ${TALUS_LIBRARY_FOLDER}/${name}.talusmodule
    COMMAND talus compile --stdlib ${name} ${module_SOURCES} -o ${TALUS_LIBRARY_FOLDER}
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

file(GLOB optimize_sources CONFIGURE_DEPENDS Optimize/*.talus)
talus_library_module(Optimize SOURCES ${optimize_sources} IMPORTS Core)

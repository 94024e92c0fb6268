# find_package(Talus) gives the executable Talus::talus, and this function:
#
#   talus_add_library(NAME SOURCE.talus... [FLAGS flag...] [LINK_FLAGS flag...])
#
# It makes the shared library libNAME.so and, for each source, a C header. Link NAME to use them. List every module
# that the sources import, but for those of the standard library.

if(NOT TARGET Talus::talus)
  get_filename_component(_talus_prefix ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
  add_executable(Talus::talus IMPORTED GLOBAL)
  set_target_properties(Talus::talus PROPERTIES IMPORTED_LOCATION ${_talus_prefix}/bin/talus)
endif()

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# The module files, in `folder`, of those of `modules` that `source` imports.
function(_talus_imports_of source modules folder result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX MATCHALL "(^|[\n;])[ \t]*import[ \t]+[^ \t\r\n;/]+" imports "${text}")
  set(files "")
  foreach(import ${imports})
    string(REGEX REPLACE ".*import[ \t]+" "" module "${import}")
    if(module IN_LIST modules)
      list(APPEND files ${folder}/${module}.talusmodule)
    endif()
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
endfunction()

function(talus_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 talus "" "" "FLAGS;LINK_FLAGS")
  if(NOT talus_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "talus_add_library(${name}) needs at least one .talus file")
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.talus.dir)
  file(MAKE_DIRECTORY ${folder})
  set(modules "")
  foreach(source ${talus_UNPARSED_ARGUMENTS})
    get_filename_component(module ${source} NAME_WLE)
    list(APPEND modules ${module})
  endforeach()

  set(objects "")
  set(compiled "")
  foreach(source module IN ZIP_LISTS talus_UNPARSED_ARGUMENTS modules)
    get_filename_component(source ${source} ABSOLUTE)
    _talus_imports_of(${source} "${modules}" ${folder} imports)
    set(stem ${folder}/${module})
    add_custom_command(OUTPUT ${stem}.o BYPRODUCTS ${stem}.host.o ${stem}.h
      COMMAND Talus::talus compile ${source} --shared --restat -o ${folder} --depfile ${stem}.d ${talus_FLAGS}
      DEPENDS ${source} ${imports} Talus::talus DEPFILE ${stem}.d
      COMMENT "Compiling the Talus module ${module}" VERBATIM)
    # The step above writes the module file, and keeps its time unless importers must be compiled again. An empty
    # step of its own makes both Make and Ninja look at that time afresh.
    add_custom_command(OUTPUT ${stem}.talusmodule COMMAND ${CMAKE_COMMAND} -E true DEPENDS ${stem}.o COMMENT "")
    list(APPEND compiled ${stem}.o)
    list(APPEND objects ${stem}.o ${stem}.host.o)
  endforeach()

  set(library ${CMAKE_CURRENT_BINARY_DIR}/lib${name}.so)
  add_custom_command(OUTPUT ${library}
    COMMAND Talus::talus link --shared ${objects} -o ${library} ${talus_LINK_FLAGS}
    DEPENDS ${compiled} COMMENT "Linking the Talus library lib${name}.so" VERBATIM)
  add_custom_target(${name}-talus ALL DEPENDS ${library})

  add_library(${name} SHARED IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES IMPORTED_LOCATION ${library} IMPORTED_NO_SONAME ON
    INTERFACE_INCLUDE_DIRECTORIES ${folder})
  add_dependencies(${name} ${name}-talus)
endfunction()

cmake_policy(POP)

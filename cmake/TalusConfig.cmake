# find_package(Talus) gives the executable Talus::talus, and this function:
#
#   talus_add_library(NAME SOURCE.talus... [FILE...] [FLAGS flag...] [LINK_FLAGS flag...])
#
# It makes an ordinary shared library target and, for each source, a C header. One run of `talus build` compiles what
# has changed into an archive, which CMake then links. That run finds the imports, so no edit needs a new configuration.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

get_property(_talus_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(NOT "C" IN_LIST _talus_languages AND NOT "CXX" IN_LIST _talus_languages)
  enable_language(C)
endif()

if(NOT TARGET Talus::talus)
  get_filename_component(_talus_prefix ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
  add_executable(Talus::talus IMPORTED GLOBAL)
  set_target_properties(Talus::talus PROPERTIES IMPORTED_LOCATION ${_talus_prefix}/bin/talus)

  # As what an interface links, these follow all of the user's libraries. So a shared library that holds a Talus module
  # provides the runtime, and the process has only one.
  set(_talus_runtime ${_talus_prefix}/lib/talus/libTalusLibrary.a ${_talus_prefix}/lib/talus/libTalusRuntime.a
    -Wl,--push-state,--as-needed,-ltbb,-licuuc,-lstdc++,-lm,-lpthread,--pop-state)
  add_library(Talus::runtime INTERFACE IMPORTED GLOBAL)
  set_target_properties(Talus::runtime PROPERTIES INTERFACE_LINK_LIBRARIES "${_talus_runtime}")
endif()

# Takes the flags of `talus link` that name libraries, with their values joined or apart, and files.
function(_talus_link name)
  string(REGEX REPLACE "(^|;)(-[lLIj]|--cpu|--cache-dir);" "\\1\\2" words "${ARGN}")
  foreach(word ${words})
    if(word MATCHES "^-L(.+)")
      get_filename_component(path ${CMAKE_MATCH_1} ABSOLUTE BASE_DIR ${CMAKE_CURRENT_BINARY_DIR})
      target_link_directories(${name} PRIVATE ${path})
    elseif(word MATCHES "^(-l|\\$<)")
      set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES ${word})
    elseif(NOT word MATCHES "^-")
      get_filename_component(path ${word} ABSOLUTE BASE_DIR ${CMAKE_CURRENT_BINARY_DIR})
      string(REGEX REPLACE "\\.o$" ".talusmodule" module_file ${path})
      # The object of an imported module is in the archive already.
      if(NOT path MATCHES "\\.o$" OR NOT EXISTS ${module_file})
        set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES ${path})
      endif()
    endif()
  endforeach()
endfunction()

function(talus_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 talus "" "" "FLAGS;LINK_FLAGS")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.talus.dir)
  get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(has_configurations)
    string(APPEND folder "/$<CONFIG>")
  endif()

  foreach(list sources headers libraries import_folders)
    set(${list} "")
  endforeach()
  foreach(file ${talus_UNPARSED_ARGUMENTS})
    get_filename_component(file ${file} ABSOLUTE)
    get_filename_component(module ${file} NAME_WLE)
    get_filename_component(home ${file} DIRECTORY)
    if(file MATCHES "\\.(o|a|so)$")
      list(APPEND libraries ${file})
    elseif(NOT file MATCHES "\\.talusmodule$")
      list(APPEND sources ${file})
      list(APPEND headers ${folder}/${module}.h)
    endif()
    list(APPEND import_folders ${home})
  endforeach()
  if(NOT sources)
    message(FATAL_ERROR "talus_add_library(${name}) needs at least one .talus file")
  endif()
  list(REMOVE_DUPLICATES import_folders)

  set(archive ${folder}/modules.a)
  set(script ${folder}/exports.map)
  set(includes "$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>")
  add_custom_command(OUTPUT ${archive} BYPRODUCTS ${headers} ${script}
    COMMAND Talus::talus build ${sources} --static -o ${archive} --version-script ${script} --depfile ${folder}/modules.d
      --cache-dir ${CMAKE_BINARY_DIR}/CMakeFiles/talus-cache --verbose "$<$<CONFIG:Debug,RelWithDebInfo>:-g>"
      ${talus_FLAGS} "-I$<JOIN:${includes},;-I>"
    DEPENDS ${sources} Talus::talus DEPFILE ${folder}/modules.d
    COMMENT "Compiling the Talus modules of ${name}" COMMAND_EXPAND_LISTS VERBATIM)

  add_library(${name} SHARED ${archive})
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if("CXX" IN_LIST languages)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  endif()
  # Properties, since `target_link_libraries` would decide whether the user's own calls of it must have keywords.
  set_target_properties(${name} PROPERTIES TALUS_LIBRARY ON PUBLIC_HEADER "${headers}" LINK_DEPENDS ${archive}
    LINK_LIBRARIES Talus::runtime)
  target_link_options(${name} PRIVATE LINKER:--gc-sections "SHELL:-Xlinker \"--version-script=${script}\""
    "SHELL:-Wl,--whole-archive \"${archive}\" -Wl,--no-whole-archive")
  _talus_link(${name} ${libraries} ${talus_LINK_FLAGS})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${folder}> PRIVATE ${import_folders}
    INTERFACE $<INSTALL_INTERFACE:include>)

  # A Talus library that links this one may import its modules. It then holds their code, and needs what that calls.
  set(for_talus "$<BOOL:$<TARGET_PROPERTY:TALUS_LIBRARY>>")
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:$<${for_talus}:${includes}>>")
  set_property(TARGET ${name} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
    "$<BUILD_INTERFACE:$<${for_talus}:$<TARGET_GENEX_EVAL:${name},$<TARGET_PROPERTY:${name},LINK_LIBRARIES>>>>")
endfunction()

cmake_policy(POP)

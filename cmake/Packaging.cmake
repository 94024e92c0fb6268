# Installing, the CMake package and the .deb. The build folder has the layout of an installed tree, so it serves as one.
include(CMakePackageConfigHelpers)

set(package_folder ${PROJECT_BINARY_DIR}/lib/cmake/Talus)
configure_file(${CMAKE_CURRENT_LIST_DIR}/TalusConfig.cmake ${package_folder}/TalusConfig.cmake COPYONLY)
write_basic_package_version_file(${package_folder}/TalusConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS talus talus-opt DESTINATION bin)
install(DIRECTORY ${TALUS_LIBRARY_FOLDER} DESTINATION lib USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${package_folder} DESTINATION lib/cmake)
install(DIRECTORY docs/ DESTINATION share/doc/talus)
install(DIRECTORY examples editors DESTINATION share/talus PATTERN __pycache__ EXCLUDE PATTERN node_modules EXCLUDE)

# The runtime holds these libraries' code, whose licences ask that the notice at the head of their source go with it.
function(talus_install_notice name source)
  file(READ ${source} text)
  string(FIND "${text}" "*/" notice_end)
  string(SUBSTRING "${text}" 0 ${notice_end} notice)
  string(REGEX REPLACE "/\\*[ \n]" "" notice "${notice}")
  file(WRITE ${PROJECT_BINARY_DIR}/${name}-notice.txt "${notice}")
  install(FILES ${PROJECT_BINARY_DIR}/${name}-notice.txt DESTINATION share/doc/talus)
endfunction()
talus_install_notice(pocketfft ${POCKETFFT_FOLDER}/pocketfft.hpp)
talus_install_notice(libbacktrace ${LIBBACKTRACE_HEADER})

# Only the .deb has this file, which shows Debian's Python the package.
file(WRITE ${PROJECT_BINARY_DIR}/talus.pth "../../talus/python\n")
install(FILES ${PROJECT_BINARY_DIR}/talus.pth DESTINATION lib/python3/dist-packages COMPONENT Debian EXCLUDE_FROM_ALL)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} Talus Unspecified / ${PROJECT_BINARY_DIR} Talus Debian /)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME talus)
set(CPACK_PACKAGE_CONTACT "The Talus project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compiler for a small differentiable language")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Talus compiles numerical code and its derivatives to native code.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What linking a Talus program takes. The libraries of the compiler itself are found and added.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "lld-19, g++, libtbb-dev, libicu-dev, libsuperlu5, libopenblas0")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3 (>= 3.11), python3-numpy")
include(CPack)

include(GNUInstallDirs)

add_executable(write_manual manual.c)
set_target_properties(write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(write_manual PRIVATE strict engine)
configure_file(amno.1.in amno.1.in @ONLY)
add_custom_command(OUTPUT amno.1 COMMAND write_manual < amno.1.in > amno.1
                   DEPENDS write_manual ${CMAKE_CURRENT_BINARY_DIR}/amno.1.in)
add_custom_target(manual ALL DEPENDS amno.1)

add_executable(write_completions completions.c)
set_target_properties(write_completions PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(write_completions PRIVATE strict engine_local)
add_custom_command(OUTPUT amno.bash _amno COMMAND write_completions bash > amno.bash COMMAND write_completions zsh > _amno
                   DEPENDS write_completions)
add_custom_target(completions ALL DEPENDS amno.bash _amno)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/amno.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME amno)
# Debian's zsh looks in site-functions only under /usr/local.
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_amno DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_amno DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)

# The files that describe the library find it from their own place, so a prefix can be chosen late, or moved.
install(TARGETS libamno EXPORT libamno INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT libamno NAMESPACE amno:: FILE libamnoConfig.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/libamno)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(libamnoConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libamnoConfigVersion.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/libamno)
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(libamno.pc.in libamno.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libamno.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A cluster's MPI is often outside the loader's path, and the installed binary must find the one that it was built with.
set_target_properties(amno PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS amno)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/amno.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/jobs DESTINATION ${CMAKE_INSTALL_DATADIR}/amno)
file(GLOB top_pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md)
install(FILES ${top_pages} TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The amno maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "cluster engine for the functional-logic language S-FLOGOL")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs one search on every core of a machine, or of an MPI or Slurm job.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # this also makes the package run ldconfig
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz, slurm-client")
# The libraries are read off the binary, but that does not bring their mpirun.
if(MPI_C_LIB_NAMES MATCHES mpich)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS mpich)
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
endif()
# Directories get the same modes under any umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)

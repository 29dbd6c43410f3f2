file(GLOB sources CONFIGURE_DEPENDS *.c)
# The program has these objects too, so that it needs no shared library of its own on the nodes.
add_library(library_objects OBJECT ${sources})
target_link_libraries(library_objects PRIVATE strict PUBLIC engine_local)

if(NOT AMNO_SIMULATOR)
  add_library(libamno SHARED)
  target_link_libraries(libamno PRIVATE library_objects)
  target_link_options(libamno PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)
  # A sanitizer's own functions come from the host.
  if(NOT AMNO_SANITIZE)
    target_link_options(libamno PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(libamno PROPERTIES OUTPUT_NAME amno VERSION ${PROJECT_VERSION} SOVERSION 0
                        PUBLIC_HEADER ${CMAKE_CURRENT_SOURCE_DIR}/libamno.h INSTALL_RPATH_USE_LINK_PATH ON)
endif()

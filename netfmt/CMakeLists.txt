pkg_check_modules(GMP REQUIRED IMPORTED_TARGET GLOBAL gmp)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
find_library(CSV_LIBRARY csv)
if(NOT CSV_LIBRARY)
  message(FATAL_ERROR "libcsv is missing; on Debian and Ubuntu its package is libcsv-dev")
endif()

include(flogol/standard.cmake)
embed_standard_modules(${CMAKE_CURRENT_BINARY_DIR}/standard.c)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(netfmt STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/standard.c)
target_link_libraries(netfmt PRIVATE strict ${CSV_LIBRARY} PUBLIC PkgConfig::GMP PkgConfig::XXHASH PkgConfig::UTF8PROC)

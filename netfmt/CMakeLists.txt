pkg_check_modules(GMP REQUIRED IMPORTED_TARGET GLOBAL gmp)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(netfmt STATIC ${sources})
target_link_libraries(netfmt PRIVATE strict PUBLIC PkgConfig::GMP PkgConfig::XXHASH PkgConfig::UTF8PROC)

find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(engine STATIC ${sources})
target_compile_definitions(engine PUBLIC _GNU_SOURCE AMNO_VERSION="${PROJECT_VERSION}")
target_link_libraries(engine PRIVATE strict PUBLIC netfmt Threads::Threads)

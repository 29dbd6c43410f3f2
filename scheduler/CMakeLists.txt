file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(scheduler STATIC ${sources})
target_link_libraries(scheduler PRIVATE strict)

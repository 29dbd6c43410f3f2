file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(amno_machine STATIC ${sources})
target_link_libraries(amno_machine PRIVATE strict PUBLIC netfmt)

# Each instruction must keep its own jump to the next, or the processor cannot predict them apart.
set_source_files_properties(execute.c PROPERTIES COMPILE_OPTIONS
  "$<$<C_COMPILER_ID:GNU>:-fno-gcse;-fno-crossjumping;-fno-tree-vectorize;-fno-tree-tail-merge>")

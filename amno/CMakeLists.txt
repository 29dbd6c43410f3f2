pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-8)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(amno_machine STATIC ${sources})
target_link_libraries(amno_machine PRIVATE strict PkgConfig::PCRE2 PUBLIC netfmt m)

# Some Intel cores decode a jump slowly if it crosses a 32-byte boundary.
include(CheckCCompilerFlag)
check_c_compiler_flag(-Wa,-mbranches-within-32B-boundaries AMNO_CAN_ALIGN_BRANCHES)
if(AMNO_CAN_ALIGN_BRANCHES)
  target_compile_options(amno_machine PRIVATE -Wa,-mbranches-within-32B-boundaries)
endif()

# Clang takes many minutes to instrument the interpreter.
if(AMNO_SANITIZE MATCHES fuzzer)
  set_source_files_properties(run/execute.c PROPERTIES COMPILE_OPTIONS "-fno-sanitize=all;-O0")
endif()

pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# A sanitized build is several times slower.
if(AMNO_SANITIZE)
  set(seconds_for_a_test 1200)
else()
  set(seconds_for_a_test 400)
endif()

# Every test runs in the top folder of the source. The label is its kind, for `ctest -L`.
function(amno_add_test label name)
  add_test(NAME ${label}/${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${label}/${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT ${seconds_for_a_test}
                       ENVIRONMENT "AMNO_SANITIZE=${AMNO_SANITIZE}")
endfunction()

add_library(net_text STATIC support/net_text.c)
target_link_libraries(net_text PRIVATE strict PUBLIC netfmt)

file(GLOB_RECURSE units CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*.c)
foreach(source ${units})
  string(REGEX REPLACE "\\.c$" "" name ${source})
  string(REPLACE / _ target unit/${name})
  add_executable(${target} unit/${source})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PRIVATE strict PkgConfig::CMOCKA net_text engine)
  amno_add_test(unit ${name} ${target})
endforeach()

# scripts/fuzz links each target with libFuzzer. Any other build replays its corpus, which is the folder of its name.
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz/*.c)
list(FILTER fuzzers EXCLUDE REGEX "/replay\\.c$")
add_library(replay OBJECT fuzz/replay.c)
target_link_libraries(replay PRIVATE strict netfmt)
foreach(source ${fuzzers})
  get_filename_component(name ${source} NAME_WE)
  add_executable(fuzz_${name} ${source})
  set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(fuzz_${name} PRIVATE strict net_text engine)
  if(AMNO_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE replay)
    file(GLOB corpus CONFIGURE_DEPENDS fuzz/${name}/*)
    amno_add_test(fuzz ${name} fuzz_${name} ${corpus})
  endif()
endforeach()

file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.c)
list(FILTER reference_sources EXCLUDE REGEX "/main\\.c$")
add_library(reference_machine STATIC ${reference_sources})
target_link_libraries(reference_machine PRIVATE strict PkgConfig::PCRE2 PUBLIC netfmt)
add_executable(reference reference/main.c)
target_link_libraries(reference PRIVATE strict reference_machine)
amno_add_test(cases reference bash tests/support/run_cases.sh $<TARGET_FILE:amno> reference tests/cases)

amno_add_test(jobs independent python3 tests/jobs/independent.py)

file(GLOB compare_sources CONFIGURE_DEPENDS compare/*.c generator/*.c)
add_executable(compare ${compare_sources})
target_link_libraries(compare PRIVATE strict reference_machine amno_machine)
amno_add_test(generated agree bash tests/compare/agree.sh $<TARGET_FILE:compare>)
amno_add_test(generated faults bash tests/compare/faults.sh $<TARGET_FILE:compare>)

amno_add_test(generated datalog python3 tests/datalog/agree.py $<TARGET_FILE:amno> --seeds 200)

add_executable(scale scale/main.c scale/work.c)
target_link_libraries(scale PRIVATE strict engine m)
amno_add_test(protocol scale bash tests/scale/check.sh $<TARGET_FILE:scale>)
amno_add_test(protocol spin bash tests/protocol/check.sh)

# cli/library builds these against an installed copy. Here they only get warnings and the linters.
add_library(library_clients OBJECT library/client.c library/short_of_memory.c)
target_include_directories(library_clients PRIVATE ${PROJECT_SOURCE_DIR}/library)
target_link_libraries(library_clients PRIVATE strict PkgConfig::GMP)

add_executable(pieces long/pieces.c)
target_link_libraries(pieces PRIVATE strict engine)
amno_add_test(unit pieces bash tests/long/pieces.sh $<TARGET_FILE:pieces>)

foreach(mode one_worker four_workers three_ranks partitioned strategies)
  amno_add_test(cases ${mode} bash tests/support/run_cases.sh $<TARGET_FILE:amno> ${mode} tests/cases)
  amno_add_test(jobs ${mode} bash tests/support/run_cases.sh $<TARGET_FILE:amno> ${mode} jobs)
endforeach()

# A sanitizer has its own allocator, and must be the first library.
if(NOT AMNO_SANITIZE)
  add_library(fault_shim MODULE faults/shim.c)
  target_link_libraries(fault_shim PRIVATE strict ${CMAKE_DL_LIBS})
  target_include_directories(fault_shim SYSTEM PRIVATE ${HWLOC_INCLUDE_DIRS})
  amno_add_test(faults inject python3 tests/faults/inject.py $<TARGET_FILE:amno> $<TARGET_FILE:fault_shim> 37)
endif()

# Cluster tests need root and Slurm, so only `scripts/test --cluster` selects their label.
foreach(kind cli cluster)
  file(GLOB scripts CONFIGURE_DEPENDS ${kind}/*.sh)
  foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    amno_add_test(${kind} ${name} bash ${script} $<TARGET_FILE:amno>)
  endforeach()
endforeach()

pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET GLOBAL hwloc)
pkg_check_modules(EDIT REQUIRED IMPORTED_TARGET GLOBAL libedit)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
if(AMNO_SIMULATOR)
  list(FILTER sources EXCLUDE REGEX "/engine/base/clock\\.c$")
  list(TRANSFORM sources REPLACE "/engine/rank/driver\\.c$" "/tests/simulator/driver.c")
endif()

# What libamno needs of the engine. None of it calls MPI or hwloc.
set(local_pattern "/engine/(base/[a-z_]*|worker/[a-z_]*|job/job|output/(answer_filter|answer_set|ranking))\\.c$")
set(local_sources ${sources})
list(FILTER local_sources INCLUDE REGEX ${local_pattern})
list(FILTER sources EXCLUDE REGEX ${local_pattern})
add_library(engine_local STATIC ${local_sources})
target_compile_definitions(engine_local PUBLIC _GNU_SOURCE AMNO_VERSION="${PROJECT_VERSION}")
target_link_libraries(engine_local PRIVATE strict m PUBLIC amno_machine scheduler netfmt Threads::Threads)

add_library(engine STATIC ${sources} $<TARGET_OBJECTS:library_objects>)
# GCC takes MPICH's MPI_STATUSES_IGNORE, which is the address 1, for an array with no room.
set_source_files_properties(cluster/transport.c PROPERTIES COMPILE_OPTIONS $<$<C_COMPILER_ID:GNU>:-Wno-stringop-overflow>)
target_link_libraries(engine PRIVATE strict m ${CMAKE_DL_LIBS} PUBLIC engine_local PkgConfig::HWLOC PkgConfig::JANSSON PkgConfig::EDIT)

if(AMNO_SIMULATOR)
  pkg_check_modules(SIMGRID REQUIRED IMPORTED_TARGET simgrid)
  find_path(SMPI_HEADERS smpi_helpers.h PATH_SUFFIXES smpi HINTS ${SIMGRID_INCLUDEDIR})
  target_include_directories(engine SYSTEM PUBLIC ${SMPI_HEADERS})
  target_link_libraries(engine PUBLIC PkgConfig::SIMGRID)
  add_library(amno MODULE main.c)
  set_target_properties(amno PROPERTIES PREFIX "")
else()
  find_package(MPI REQUIRED COMPONENTS C)
  # MPI's include folder may hold the headers of other libraries, such as an iconv.h that is not the C library's. So
  # only the files that call MPI see it.
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_includes)
  set(mpi_callers cluster/collective.c cluster/host_memory.c cluster/transport.c cluster/world.c)
  set_property(SOURCE ${mpi_callers} APPEND PROPERTY COMPILE_OPTIONS ${mpi_includes} ${MPI_C_COMPILE_OPTIONS})
  set_property(SOURCE ${mpi_callers} APPEND PROPERTY COMPILE_DEFINITIONS ${MPI_C_COMPILE_DEFINITIONS})
  target_link_libraries(engine PUBLIC ${MPI_C_LINK_FLAGS} ${MPI_C_LIBRARIES})
  add_executable(amno main.c)
endif()
target_link_libraries(amno PRIVATE strict engine)

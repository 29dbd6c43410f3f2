cmake_minimum_required(VERSION 3.16)
project(amno VERSION 0.2.0 LANGUAGES C)

if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "amno needs a 64-bit target")
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Assertions guard against wrong answers, so a release keeps them.
set(CMAKE_C_FLAGS_RELEASE "-O2")

option(AMNO_WERROR "Make warnings in the source errors" OFF)
option(AMNO_TESTS "Build the tests (needs cmocka)" OFF)
option(AMNO_SIMULATOR "Build for SimGrid in place of MPI, as scripts/simulate does" OFF)
set(AMNO_SANITIZE "" CACHE STRING "Value of -fsanitize=, such as address,undefined or thread")

if(AMNO_SANITIZE)
  add_compile_options(-fsanitize=${AMNO_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${AMNO_SANITIZE})
endif()
if(AMNO_SIMULATOR)
  # SimGrid loads the program as a module.
  add_link_options(LINKER:-Bsymbolic)
endif()
# The same objects go into the program and into libamno.
add_compile_options(-fPIC -fno-semantic-interposition)
include_directories(${PROJECT_SOURCE_DIR})

# Each source folder links this privately.
add_library(strict INTERFACE)
target_compile_options(strict INTERFACE
  -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wcast-qual -Wwrite-strings
  -Wformat=2 -Wvla -Wundef $<$<BOOL:${AMNO_WERROR}>:-Werror>)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
add_subdirectory(netfmt)
add_subdirectory(amno)
add_subdirectory(scheduler)
add_subdirectory(engine)
add_subdirectory(library)
if(NOT AMNO_SIMULATOR)
  add_subdirectory(packaging)
endif()

if(AMNO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# For add_subdirectory and FetchContent. The Makefile does the building, in CMake's build folder.
cmake_minimum_required(VERSION 3.16)
project(libbloom LANGUAGES C)
include(packaging/libbloom-targets.cmake)

find_program(LIBBLOOM_MAKE NAMES gmake make)
set(LIBBLOOM_RUST_TARGET "" CACHE STRING "The Rust target, to cross-compile")

set(built "${CMAKE_CURRENT_BINARY_DIR}/built")
set(products "${built}/libbloom.a" "${built}/${LIBBLOOM_SHARED_NAME}")
if(WIN32)
  list(APPEND products "${built}/libbloom.dll.a")
endif()
add_custom_target(libbloom_build ALL
  COMMAND "${LIBBLOOM_MAKE}" --silent -C "${CMAKE_CURRENT_SOURCE_DIR}"
    "BUILD=${built}" "CC='${CMAKE_C_COMPILER}'" "AR='${CMAKE_AR}'" "RUST_TARGET=${LIBBLOOM_RUST_TARGET}"
  BYPRODUCTS ${products}
  VERBATIM)

libbloom_import("${built}" "${built}" "${CMAKE_CURRENT_SOURCE_DIR}/include" GLOBAL)
add_dependencies(libbloom::shared libbloom_build)
add_dependencies(libbloom::static libbloom_build)

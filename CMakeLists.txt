cmake_minimum_required(VERSION 3.28)
project(Netsmith VERSION 0.1.0 LANGUAGES C CXX)

option(NETSMITH_TESTS "Build the test suites" OFF)
option(NETSMITH_WERROR "Treat compiler warnings as errors" OFF)
set(NETSMITH_DEPS "${PROJECT_SOURCE_DIR}/.deps" CACHE PATH "Where ./run installs the dependencies")

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(core)
add_subdirectory(backends)
add_subdirectory(widgets)
add_subdirectory(app)
add_subdirectory(tests/bench EXCLUDE_FROM_ALL)

if(NETSMITH_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()

netsmith_compile_by_folder("${PROJECT_SOURCE_DIR}")

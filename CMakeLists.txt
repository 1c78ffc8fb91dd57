cmake_minimum_required(VERSION 3.21)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(princomp VERSION ${version} LANGUAGES CXX)

option(PRINCOMP_PYTHON "Build the Python extension" ${SKBUILD})
option(PRINCOMP_TESTS "Build the C++ tests, example and benchmark" OFF)
option(PRINCOMP_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Compile.cmake)
add_subdirectory(cpp)

if(PRINCOMP_PYTHON)
  add_subdirectory(python/bindings)
endif()
if(NOT SKBUILD)
  include(cmake/Install.cmake)
endif()
if(PRINCOMP_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(bench/cpp)
endif()

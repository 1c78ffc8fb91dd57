# A project of its own that uses princomp.
cmake_minimum_required(VERSION 3.21)
project(princomp_examples LANGUAGES CXX)
enable_testing()

if(PRINCOMP_SOURCE)
  add_subdirectory(${PRINCOMP_SOURCE} princomp)
else()
  find_package(princomp REQUIRED)
endif()

add_executable(analysis analysis.cpp)
target_link_libraries(analysis PRIVATE princomp::princomp)
add_test(NAME analysis COMMAND analysis)
set_tests_properties(analysis PROPERTIES PASS_REGULAR_EXPRESSION "KMO 0.563.*eigenvalue 3.491")

add_executable(streaming streaming.cpp)
target_link_libraries(streaming PRIVATE princomp::princomp)
add_test(NAME streaming COMMAND streaming ${CMAKE_CURRENT_SOURCE_DIR}/../../tests/data/reference/wine/data.csv)
set_tests_properties(streaming PROPERTIES PASS_REGULAR_EXPRESSION "178 rows, first eigenvalue 4.706")

add_executable(serve serve.cpp)
target_link_libraries(serve PRIVATE princomp::princomp)
add_test(NAME serve COMMAND serve ${CMAKE_CURRENT_SOURCE_DIR}/wine_map.txt
  14.23 1.71 2.43 15.6 127 2.8 3.06 0.28 2.29 5.64 1.04 3.92 1065)
set_tests_properties(serve PROPERTIES PASS_REGULAR_EXPRESSION "1.1497 1.3484 -0.1825")

# Any Eigen, with any settings, can live beside the library's own.
find_path(OWN_EIGEN Eigen/Core PATH_SUFFIXES eigen3 PATHS ${FALLBACK_EIGEN})
if(OWN_EIGEN)
  add_executable(with_eigen with_eigen.cpp)
  target_include_directories(with_eigen SYSTEM PRIVATE ${OWN_EIGEN})
  target_compile_definitions(with_eigen PRIVATE EIGEN_DONT_VECTORIZE EIGEN_MAX_ALIGN_BYTES=64)
  target_link_libraries(with_eigen PRIVATE princomp::princomp)
  add_test(NAME with_eigen COMMAND with_eigen)
endif()

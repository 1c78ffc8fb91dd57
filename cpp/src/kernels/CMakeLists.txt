target_sources(princomp PRIVATE dispatch.cpp)
set_property(SOURCE dispatch.cpp TARGET_DIRECTORY princomp APPEND PROPERTY COMPILE_DEFINITIONS
  PRINCOMP_VERSION="${PROJECT_VERSION}"
  PRINCOMP_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")

# The kernels: one source, built for each CPU level in a namespace of its own.
function(add_level level)
  set(target princomp_${level})
  add_library(${target} OBJECT level.cpp)
  princomp_compile(${target})
  princomp_use_internals(${target} princomp_eigen_${level})
  target_compile_definitions(${target} PRIVATE PRINCOMP_LEVEL=${level} PRINCOMP_LEVEL_NAME="${level}")
  target_compile_options(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  if(NOT MSVC)
    # Optimised even in a debug build, so that no shared inline function is emitted at this level.
    # Vector types carry attributes that templates drop, and GCC 12 warns about its own intrinsics.
    target_compile_options(${target} PRIVATE -O3 -Wno-ignored-attributes
      $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized>)
  endif()
  target_sources(princomp PRIVATE $<TARGET_OBJECTS:${target}>)
  set(PRINCOMP_LEVELS ${PRINCOMP_LEVELS} ${level} PARENT_SCOPE)
endfunction()

set(processor ${CMAKE_SYSTEM_PROCESSOR})
if(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(processor ${CMAKE_OSX_ARCHITECTURES})
endif()
if(processor MATCHES "^(x86_64|AMD64|amd64)$")
  add_level(sse2)
  if(MSVC)
    add_level(avx2 /arch:AVX2)
    add_level(avx512 /arch:AVX512)
  else()
    add_level(avx2 -mavx2 -mfma -mf16c -mno-avx512f)
    add_level(avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mf16c -mprefer-vector-width=512)
  endif()
elseif(processor MATCHES "^(aarch64|arm64|ARM64)$")
  add_level(neon)
else()
  message(FATAL_ERROR "princomp builds for x86-64 or 64-bit Arm, one at a time, not ${processor}")
endif()
set(PRINCOMP_LEVELS ${PRINCOMP_LEVELS} PARENT_SCOPE)

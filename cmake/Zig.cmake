# A toolchain file that builds with zig's Clang, for another system or for an older glibc.
# The environment gives ZIG, the path of the program, and ZIG_TARGET, such as x86_64-windows-gnu.
string(REGEX MATCH "^([^-]+)-([a-z]+)" _ "$ENV{ZIG_TARGET}")
set(zig_processor ${CMAKE_MATCH_1})
set(zig_system ${CMAKE_MATCH_2})
if(zig_system STREQUAL "windows")
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_SYSTEM_PROCESSOR ${zig_processor})
elseif(zig_system STREQUAL "macos")
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_SYSTEM_PROCESSOR ${zig_processor})
  set(CMAKE_INSTALL_NAME_TOOL true)  # CMake asks for one, though nothing is installed.
endif()

# CMake wants each tool to be a single program.
function(zig_tool variable tool)
  set(script ${CMAKE_BINARY_DIR}/zig/${tool})
  list(JOIN ARGN " " flags)
  if(NOT ${variable})
    file(WRITE ${script} "#!/bin/sh\nexec '$ENV{ZIG}' ${tool} ${flags} \"$@\"\n")
    file(CHMOD ${script} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
    set(${variable} ${script} CACHE FILEPATH "zig ${tool}")
  endif()
endfunction()
# Unlike Clang itself, zig adds debug information, a sanitizer and frame pointers unless told not to.
# Without -O2, CMake's probes would make it compile a second, unoptimised libc++.
zig_tool(CMAKE_CXX_COMPILER c++ -target $ENV{ZIG_TARGET} -O2 -g0 -fno-sanitize=undefined -fomit-frame-pointer)
zig_tool(CMAKE_AR ar)
zig_tool(CMAKE_RANLIB ranlib)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_CXX_COMPILER CMAKE_AR CMAKE_RANLIB)
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)  # zig's linker writes no dependency file.

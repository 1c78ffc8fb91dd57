# The core as a shared library. It exports the namespace princomp, so headers need no export macro.
# Before 1.0, each minor version has an ABI of its own.
set_target_properties(princomp PROPERTIES
  CXX_VISIBILITY_PRESET default WINDOWS_EXPORT_ALL_SYMBOLS ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(UNIX AND NOT APPLE)
  # Calls within the library stay direct. It is never unloaded, because its workers never end.
  set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
  target_compile_options(princomp PRIVATE -fno-semantic-interposition)
  target_link_options(princomp PRIVATE
    LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
  set_property(TARGET princomp APPEND PROPERTY LINK_DEPENDS ${exports})
endif()

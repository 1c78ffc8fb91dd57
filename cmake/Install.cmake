include(CMakePackageConfigHelpers)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/princomp)
install(TARGETS princomp EXPORT princomp-targets)
install(DIRECTORY cpp/include/princomp TYPE INCLUDE)
install(EXPORT princomp-targets NAMESPACE princomp:: DESTINATION ${config_dir})
write_basic_package_version_file(princomp-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/princomp-config.cmake ${PROJECT_BINARY_DIR}/princomp-config-version.cmake
        DESTINATION ${config_dir})

# Paths relative to the file itself, so that the prefix can be chosen at install time, or moved.
set(pkgconfig_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH include_from_pkgconfig ${pkgconfig_dir} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT MSVC)
  set(thread_flag -pthread)
endif()
configure_file(cmake/princomp.pc.in princomp.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/princomp.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

file(GLOB eigen_licences cpp/third_party/eigen/COPYING.*)
install(FILES LICENSE ${eigen_licences} DESTINATION ${CMAKE_INSTALL_DATADIR}/licenses/princomp)

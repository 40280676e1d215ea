# The program, the libraries and their headers, a CMake package and a pkg-config file.
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/rayfit)

install(TARGETS ${programs})
install(TARGETS rayfit_shared rayfit_static EXPORT rayfit)
install(DIRECTORY include/rayfit TYPE INCLUDE)
install(EXPORT rayfit NAMESPACE rayfit:: FILE rayfit-config.cmake DESTINATION ${package})
write_basic_package_version_file(rayfit-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rayfit-config-version.cmake DESTINATION ${package})

file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN FORMATS_LDFLAGS " " format_flags)
configure_file(cmake/rayfit.pc.in rayfit.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/rayfit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# What an installed tree holds beside the programs and libraries. Every file finds the tree from its
# own place.
include(CMakePackageConfigHelpers)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/openhcoll DESTINATION include)

install(EXPORT openhcoll NAMESPACE openhcoll:: FILE openhcoll-config.cmake
        DESTINATION lib/cmake/openhcoll)
write_basic_package_version_file(openhcoll-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/openhcoll-config-version.cmake
        DESTINATION lib/cmake/openhcoll)

configure_file(openhcoll.pc.in openhcoll.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/openhcoll.pc DESTINATION lib/pkgconfig)

configure_file(modulefile.in modulefile @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile
        DESTINATION share/modules/modulefiles/openhcoll RENAME ${PROJECT_VERSION})
configure_file(modulefile_auto.in modulefile_auto @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile_auto
        DESTINATION share/modules/modulefiles/openhcoll-auto RENAME ${PROJECT_VERSION})

install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/openhcoll)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/openhcoll)

# The Debian package: cmake --build build --target package
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME openhcoll)
set(CPACK_PACKAGE_CONTACT "The OpenHcoll contributors" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "hierarchical MPI collectives over shared memory and UCX")
set(CPACK_PACKAGE_DESCRIPTION
"OpenHcoll runs the collectives of unmodified Open MPI and MPICH programs.
It takes calls only in jobs that ask for it, such as those under hcoll-run.")
set(CPACK_SET_DESTDIR ON)  # so that the install rules see the real prefix
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/prepare_deb.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
configure_file(shlibs.in shlibs @ONLY)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${CMAKE_CURRENT_BINARY_DIR}/shlibs ${CMAKE_CURRENT_SOURCE_DIR}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# The RPM: cpack -G RPM, in the build folder
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE BSD-3-Clause)
set(CPACK_RPM_PACKAGE_GROUP Development/Libraries)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_PACKAGE_REQUIRES "libucp.so.0()(64bit)")  # loaded at run time
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/lib/cmake /usr/lib/pkgconfig /usr/libexec
    /usr/share/man /usr/share/man/man1 /usr/share/man/man7 /usr/share/modules /usr/share/modules/modulefiles)
# What links an MPI or SimGrid is used only with it. Nothing may be resolved to our libhcoll in place
# of NVIDIA's, or to a module.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none
%global __requires_exclude ^lib(mpi|open-|simgrid)
%global __provides_exclude ^(libhcoll|libopenhcoll-|mca_)")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "^${PROJECT_SOURCE_DIR}/build[^/]*/")
include(CPack)

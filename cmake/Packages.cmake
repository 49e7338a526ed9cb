# What is installed beside the programs, and the .tar.gz and .deb that CPack makes of it all.

install(FILES include/cudump/plugin.h DESTINATION include/cudump)
# The plug-in header uses fmt, which a GPU machine seldom has.
find_path(CUDUMP_FMT_HEADERS format-inl.h PATH_SUFFIXES fmt REQUIRED)
install(DIRECTORY "${CUDUMP_FMT_HEADERS}/" DESTINATION include/cudump/bundled/fmt)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(cudumpConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/cudumpConfig.cmake cmake/cudumpPlugin.cmake "${PROJECT_BINARY_DIR}/cudumpConfigVersion.cmake"
  DESTINATION lib/cmake/cudump)

install(FILES README.md LICENSE DESTINATION share/doc/cudump)
install(FILES sim/README.md DESTINATION share/doc/cudump/sim)
install(DIRECTORY docs DESTINATION share/doc/cudump)
install(DIRECTORY examples/plugin DESTINATION share/doc/cudump/examples)
install(FILES examples/formatters.toml DESTINATION share/doc/cudump/examples)

# The notices of the libraries that are linked in, as Debian and Ubuntu keep them.
foreach(package libarchive-dev libcli11-dev libdw-dev libelf-dev libexpected-dev libfmt-dev liblz4-dev
                libminizip-dev libtomlplusplus-dev libxxhash-dev libzstd-dev nlohmann-json3-dev zlib1g-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES "${notice}" DESTINATION share/doc/cudump/licences RENAME ${package} OPTIONAL)
endforeach()
install(FILES /usr/share/common-licenses/LGPL-3 /usr/share/common-licenses/GPL-3 DESTINATION share/doc/cudump/licences
  OPTIONAL)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME "cudump-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "strace for the CUDA driver")
set(CPACK_PACKAGE_DESCRIPTION "Records the CUDA driver calls of an unchanged program, and compares and checks runs.")
set(CPACK_PACKAGE_VENDOR "The cudump project")
set(CPACK_PACKAGE_CONTACT "The cudump project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
if(CUDUMP_PORTABLE)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.35)")
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
endif()
include(CPack)

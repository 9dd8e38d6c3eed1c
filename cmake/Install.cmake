# `cmake --install`, and the Debian package that `cpack` makes.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cpu)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/paddle_lite)

set_target_properties(paddle_lite PROPERTIES EXPORT_NAME shared_object)
install(TARGETS paddle_lite ${host_targets} EXPORT paddle_lite-targets)
install(TARGETS paddle_lite_documents DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(EXPORT paddle_lite-targets NAMESPACE paddle_lite:: DESTINATION ${package_dir})
install(DIRECTORY ${staged_headers}/paddle_lite TYPE INCLUDE)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/paddle_lite USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md TYPE DOC)

configure_package_config_file(cmake/paddle_lite-config.cmake.in paddle_lite-config.cmake
  INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
# A program written for one release compiles with every later one.
write_basic_package_version_file(paddle_lite-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/LayerOptions.cmake ${PROJECT_BINARY_DIR}/paddle_lite-config.cmake
  ${PROJECT_BINARY_DIR}/paddle_lite-config-version.cmake DESTINATION ${package_dir})

# All paths are relative, so an installed tree can be moved.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN static_dependencies " " static_flags)
configure_file(cmake/paddle_lite.pc.in paddle_lite.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/paddle_lite.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(TARGET paddle_trainer)
  file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(paddle_trainer PROPERTIES INSTALL_RPATH $ORIGIN/${lib_from_bin})
  install(TARGETS paddle_trainer)
  install(TARGETS paddle_trainer_hub DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(TARGET paddle_lite_cuda)
  # tools/demo.sh builds it only when it is given --use_gpu.
  install(TARGETS paddle_lite_cuda DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT cuda OPTIONAL)
endif()
if(TARGET paddle_lite_mpi)
  install(TARGETS paddle_lite_mpi DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT mpi)
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
set(CPACK_GENERATOR DEB)
# The package leaves out the CUDA module, whose libraries are not in Debian's main archive, and the
# MPI module, which would make the package depend on Open MPI.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} paddle_lite cpu /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The paddle_lite authors")
set(CPACK_DEBIAN_PACKAGE_NAME paddle-lite)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A C++20 library with a C API, its headers and examples, and the paddle_trainer command.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# These are needed to link the static library, and to write custom layers.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcsv-dev, libexif-dev, libfmt-dev, libhwy-dev, \
libopenblas-dev, libpcre2-dev, libprotobuf-dev, libspng-dev, libjpeg-dev, libutf8proc-dev, \
libxxhash-dev, protobuf-compiler, zlib1g-dev")
include(CPack)

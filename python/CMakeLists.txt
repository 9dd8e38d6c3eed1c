find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

paddle_lite_find_sources(sources)
nanobind_add_module(paddle_lite_python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(paddle_lite_python PRIVATE paddle_lite_options paddle_lite)
# nanobind is compiled from its sources, which clang-tidy should not read.
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(paddle_lite_python paddle_trainer)
set(package ${CMAKE_CURRENT_BINARY_DIR}/paddle_lite)
set_target_properties(paddle_lite_python PROPERTIES OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib UNITY_BUILD_BATCH_SIZE 0)

if(NOT SKBUILD)
  # With these links, the package can be imported from this folder of the build.
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS paddle_lite/*.py)
  foreach(path IN LISTS modules ITEMS ${PROJECT_SOURCE_DIR}/examples ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
  endforeach()
  return()
endif()

# A wheel cannot hold symbolic links, so the library's one file is named by its soname.
get_target_property(soversion paddle_lite SOVERSION)
set_target_properties(paddle_lite PROPERTIES VERSION ${soversion})
set_target_properties(paddle_trainer paddle_trainer_hub PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS paddle_lite_python DESTINATION paddle_lite COMPONENT python)
install(TARGETS paddle_lite paddle_lite_documents paddle_trainer paddle_trainer_hub
  LIBRARY DESTINATION paddle_lite/lib COMPONENT python NAMELINK_SKIP
  RUNTIME DESTINATION paddle_lite/bin COMPONENT python)
if(TARGET paddle_lite_cuda)
  add_dependencies(paddle_lite_python paddle_lite_cuda)
  set_target_properties(paddle_lite_cuda PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS paddle_lite_cuda DESTINATION paddle_lite/lib COMPONENT python)
endif()
file(GLOB examples ${PROJECT_SOURCE_DIR}/examples/*.prototxt)
install(FILES ${examples} DESTINATION paddle_lite/examples COMPONENT python)

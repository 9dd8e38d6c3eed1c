# The targets that another program links, whether this project is installed or part of its build:
#   paddle_lite::shared, paddle_lite::static
#   paddle_lite::paddle_lite  the shared one, unless BUILD_SHARED_LIBS is set to OFF
#   paddle_lite::layers       linked in addition to one of those, by code that defines a layer
include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/LayerOptions.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/LibraryFiles.cmake)

set(staged_headers ${PROJECT_BINARY_DIR}/include)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS base/*.h cuda/*.h layers/*.h math/*.h
  paddle_lite/api/*.h paddle_lite/types/*.h)
add_custom_command(
  OUTPUT ${staged_headers}/paddle_lite/paddle_lite.h
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${staged_headers}/paddle_lite
  COMMAND ${CMAKE_COMMAND} -DSOURCE_DIR=${PROJECT_SOURCE_DIR} -DBINARY_DIR=${PROJECT_BINARY_DIR}
    -DOUTPUT_DIR=${staged_headers} -P ${CMAKE_CURRENT_LIST_DIR}/StageHeaders.cmake
  DEPENDS ${headers} paddle_lite/paddle_lite.h paddle_lite/c_api.h paddle_lite_proto
    $<TARGET_OBJECTS:paddle_lite_proto> ${CMAKE_CURRENT_LIST_DIR}/StageHeaders.cmake
  COMMENT "Gathering the public headers" VERBATIM)
add_custom_target(paddle_lite_headers DEPENDS ${staged_headers}/paddle_lite/paddle_lite.h)

# The archive holds the shared library's objects, joined into one object. Otherwise the linker would
# drop the built-in layers, because nothing refers to them but their own static registration.
set(objects paddle_lite paddle_lite_layers paddle_lite_math paddle_lite_base paddle_lite_proto)
# CMake lists GCC's precompiled headers among a target's objects.
list(TRANSFORM objects REPLACE ".+" "$<FILTER:$<TARGET_OBJECTS:\\0>,EXCLUDE,gch$>")
add_custom_command(
  OUTPUT paddle_lite.o
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -o paddle_lite.o "${objects}"
  DEPENDS paddle_lite ${objects}
  COMMENT "Joining the library's objects" COMMAND_EXPAND_LISTS VERBATIM)
add_library(paddle_lite_static STATIC ${PROJECT_BINARY_DIR}/paddle_lite.o)
set_target_properties(paddle_lite_static PROPERTIES OUTPUT_NAME paddle_lite LINKER_LANGUAGE CXX
  ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

# A program needs no find_package for the dependencies. Those with a C++ interface must be the very
# files that this build used, and protobuf brings dozens of Abseil libraries with it.
paddle_lite_library_files(layer_dependencies fmt::fmt protobuf::libprotobuf)
paddle_lite_library_files(highway_files hwy::hwy)
set(static_dependencies csv exif jpeg openblas pcre2-8 spng utf8proc xxhash z dl pthread stdc++ m)
list(TRANSFORM static_dependencies PREPEND -l)
list(PREPEND static_dependencies ${layer_dependencies} ${highway_files})
target_link_libraries(paddle_lite_static INTERFACE ${static_dependencies})

add_library(paddle_lite_shared INTERFACE)
target_link_libraries(paddle_lite_shared INTERFACE paddle_lite)

foreach(target paddle_lite_shared paddle_lite_static)
  add_dependencies(${target} paddle_lite_headers)
  target_include_directories(${target} SYSTEM INTERFACE
    $<BUILD_INTERFACE:${staged_headers}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_features(${target} INTERFACE cxx_std_20)
endforeach()

add_library(paddle_lite_default INTERFACE)
if(DEFINED BUILD_SHARED_LIBS AND NOT BUILD_SHARED_LIBS)
  target_link_libraries(paddle_lite_default INTERFACE paddle_lite_static)
else()
  target_link_libraries(paddle_lite_default INTERFACE paddle_lite_shared)
endif()

# protoc writes `#include "proto/layer_config.pb.h"` into the code for a layer's options. The folder
# with that header is searched last, so that it cannot hide a proto/ folder of the program's own.
add_library(paddle_lite_layer_authors INTERFACE)
set(own_headers
  "$<BUILD_INTERFACE:${staged_headers}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_INCLUDEDIR}>/paddle_lite")
target_compile_options(paddle_lite_layer_authors INTERFACE -idirafter${own_headers})
# Matrix operations are structs, and a caller initialises only the fields that it needs.
target_compile_options(paddle_lite_layer_authors INTERFACE -Wno-missing-field-initializers)
# A layer must be compiled with the same fmt, protobuf and protoc as the library.
target_link_libraries(paddle_lite_layer_authors INTERFACE ${layer_dependencies})
foreach(dependency fmt::fmt protobuf::libprotobuf)
  get_property(folders TARGET ${dependency} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  # They are compiler options because CMake exports no include folder from inside a build folder.
  list(REMOVE_ITEM folders ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} "")
  list(TRANSFORM folders PREPEND -isystem)
  target_compile_options(paddle_lite_layer_authors INTERFACE ${folders})
endforeach()
get_target_property(protoc protobuf::protoc LOCATION)
cmake_path(GET protoc PARENT_PATH protoc_folder)
set_target_properties(paddle_lite_layer_authors PROPERTIES
  PROTOC_DIR "${protoc_folder}" EXPORT_PROPERTIES PROTOC_DIR)
set_target_properties(paddle_lite_layer_authors PROPERTIES SCHEMA_DIR ${PROJECT_SOURCE_DIR})

set(host_targets paddle_lite_shared paddle_lite_static paddle_lite_default paddle_lite_layer_authors)
set(host_names shared static paddle_lite layers)
foreach(target name IN ZIP_LISTS host_targets host_names)
  add_library(paddle_lite::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
endforeach()

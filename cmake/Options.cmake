# The compiler options of this project. Every target links paddle_lite_options privately.
add_library(paddle_lite_options INTERFACE)
target_include_directories(paddle_lite_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(paddle_lite_options SYSTEM
  INTERFACE ${PROJECT_BINARY_DIR} ${RANDOM123_INCLUDE_DIR})
target_link_libraries(paddle_lite_options INTERFACE fmt::fmt)
target_compile_options(paddle_lite_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>")
# Matrix operations are structs, and a caller initialises only the fields that it needs.
target_compile_options(paddle_lite_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers;-fno-semantic-interposition>")
# GCC 12 wrongly warns of overlapping copies in plain std::string concatenation.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(paddle_lite_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
if(PADDLE_LITE_WERROR)
  target_compile_options(paddle_lite_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Werror>)
endif()

# Lists the .cc files in and below the current folder, so a new file needs no change to CMake files.
function(paddle_lite_find_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# What every target of this project is compiled with. It links paddle_lite_options privately.
add_library(paddle_lite_options INTERFACE)
target_include_directories(paddle_lite_options INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(paddle_lite_options SYSTEM
  INTERFACE ${PROJECT_BINARY_DIR} ${RANDOM123_INCLUDE_DIR})
target_link_libraries(paddle_lite_options INTERFACE fmt::fmt)
target_compile_options(paddle_lite_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>")
# Operations are structs, and a caller names only the fields that it needs.
target_compile_options(paddle_lite_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers;-fno-semantic-interposition>")
# GCC 12 sees overlapping copies in plain std::string concatenation.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  target_compile_options(paddle_lite_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()
if(PADDLE_LITE_WERROR)
  target_compile_options(paddle_lite_options INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Werror>)
endif()

# Every .cc file in the current folder and below, so that a new layer or test is just a new file.
function(paddle_lite_find_sources result)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

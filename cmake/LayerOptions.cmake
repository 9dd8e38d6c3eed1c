# paddle_lite_layer_options(TARGET FILE.proto)
#
# Compiles the schema of a custom layer's options into TARGET, which can then include "FILE.pb.h".
function(paddle_lite_layer_options target schema)
  get_target_property(protoc_folder paddle_lite::layers PROTOC_DIR)
  find_program(PADDLE_LITE_PROTOC protoc HINTS ${protoc_folder} REQUIRED)
  get_target_property(imports paddle_lite::layers SCHEMA_DIR)
  cmake_path(ABSOLUTE_PATH schema NORMALIZE)
  cmake_path(GET schema PARENT_PATH folder)
  cmake_path(GET schema STEM LAST_ONLY name)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${target}_options)
  add_custom_command(
    OUTPUT ${output}/${name}.pb.cc ${output}/${name}.pb.h
    COMMAND ${CMAKE_COMMAND} -E make_directory ${output}
    COMMAND ${PADDLE_LITE_PROTOC} -I ${folder} -I ${imports} --cpp_out=${output} ${schema}
    DEPENDS ${schema} VERBATIM)
  target_sources(${target} PRIVATE ${output}/${name}.pb.cc ${output}/${name}.pb.h)
  target_include_directories(${target} SYSTEM PUBLIC ${output})
endfunction()

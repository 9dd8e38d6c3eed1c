file(GLOB_RECURSE schemas CONFIGURE_DEPENDS *.proto)
list(TRANSFORM schemas REPLACE ".*/proto/(.*)\\.proto" "${CMAKE_CURRENT_BINARY_DIR}/\\1.pb.cc"
  OUTPUT_VARIABLE sources)
list(TRANSFORM sources REPLACE "\\.cc$" ".h" OUTPUT_VARIABLE headers)
list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/commented_schema.cc)

add_custom_command(
  OUTPUT ${sources} ${headers}
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out=${PROJECT_BINARY_DIR}
    --include_source_info --descriptor_set_out=schema.pb ${schemas}
  COMMAND ${CMAKE_COMMAND} -DINPUT=schema.pb -DOUTPUT=commented_schema.cc
    -P ${PROJECT_SOURCE_DIR}/cmake/EmbedSchema.cmake
  DEPENDS ${schemas} ${PROJECT_SOURCE_DIR}/cmake/EmbedSchema.cmake
  COMMENT "Compiling the schemas")

add_library(paddle_lite_proto OBJECT ${sources})
target_link_libraries(paddle_lite_proto PUBLIC protobuf::libprotobuf PRIVATE paddle_lite_options)
# We cannot fix warnings in generated code. It need not be fast, as a config is parsed only once.
target_compile_options(paddle_lite_proto PRIVATE -w $<$<NOT:$<CONFIG:Quick>>:-Os>)
set_target_properties(paddle_lite_proto PROPERTIES UNITY_BUILD OFF)

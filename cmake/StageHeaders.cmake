# Run with -P: copies the public headers, and all that they include, from SOURCE_DIR and BINARY_DIR
# to OUTPUT_DIR/paddle_lite. Each #include gets the prefix paddle_lite/, so that it cannot clash
# with a math/ or proto/ folder in the program that uses the library.
cmake_minimum_required(VERSION 3.22)

file(GLOB schemas ${SOURCE_DIR}/proto/*.proto)
file(COPY ${schemas} DESTINATION ${OUTPUT_DIR}/paddle_lite/proto)

set(waiting paddle_lite/paddle_lite.h paddle_lite/c_api.h layers/layer.h)
while(waiting)
  list(POP_FRONT waiting header)
  if(header IN_LIST done)
    continue()
  endif()
  list(APPEND done ${header})
  if(header MATCHES "\\.pb\\.h$")
    file(READ ${BINARY_DIR}/${header} text)
  else()
    file(READ ${SOURCE_DIR}/${header} text)
  endif()
  # Since release 22, protoc writes the includes of protobuf's own headers in quotes too.
  string(REGEX REPLACE "#include \"((google|absl)/[^\"]+)\"" "#include <\\1>" text "${text}")
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE "#include \"" "")
  list(APPEND waiting ${includes})

  string(REGEX REPLACE "#include \"(paddle_lite/)?" "#include \"paddle_lite/" text "${text}")
  string(REGEX REPLACE "^paddle_lite/" "" header ${header})
  file(WRITE ${OUTPUT_DIR}/paddle_lite/${header} "${text}")
endwhile()

# Compiles the templates in architectures/ into the library, so that it needs no file of its own at
# run time. A new family is just a new file there.
file(GLOB templates CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/architectures/*.prototxt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${templates})
set(entries "")
foreach(template IN LISTS templates)
  cmake_path(GET template FILENAME name)
  file(READ ${template} text)
  string(APPEND entries "{\"${name}\", R\"prototxt(${text})prototxt\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/built_in_templates.inc CONTENT "@entries@" @ONLY)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${CMAKE_CURRENT_LIST_DIR}/chat_formats.prototxt)
file(READ ${CMAKE_CURRENT_LIST_DIR}/chat_formats.prototxt text)
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/built_in_chat_formats.inc
  CONTENT "R\"prototxt(@text@)prototxt\"" @ONLY)

# The library's dependencies. The trainer and the tests find their own, which keeps gflags and glog
# out of programs that embed the library. tools/packages.txt names the Debian packages.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
# Since release 22, protobuf needs Abseil, and only its own CMake package says so. Debian 12 does
# not ship that package, so there we use CMake's FindProtobuf.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(ZLIB REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(DOCUMENTS REQUIRED IMPORTED_TARGET libcmark libxml-2.0 sqlite3>=3.35)
pkg_check_modules(IMAGES REQUIRED IMPORTED_TARGET libexif libjpeg spng)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)
# libcsv is under the LGPL, so it is linked dynamically.
find_library(CSV_LIBRARY NAMES ${CMAKE_SHARED_LIBRARY_PREFIX}csv${CMAKE_SHARED_LIBRARY_SUFFIX} REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

cmake_minimum_required(VERSION 3.22)
project(serve CXX)

find_package(paddle_lite REQUIRED)
find_package(Threads REQUIRED)
add_executable(serve main.cc)
target_link_libraries(serve PRIVATE paddle_lite::paddle_lite Threads::Threads)

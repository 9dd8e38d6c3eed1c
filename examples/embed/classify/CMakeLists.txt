cmake_minimum_required(VERSION 3.22)
project(classify CXX)

find_package(paddle_lite REQUIRED)
add_executable(classify main.cc)
target_link_libraries(classify PRIVATE paddle_lite::paddle_lite)

cmake_minimum_required(VERSION 3.22)
project(train CXX)

find_package(paddle_lite REQUIRED)
add_executable(train main.cc)
target_link_libraries(train PRIVATE paddle_lite::paddle_lite)

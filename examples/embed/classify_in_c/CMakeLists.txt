cmake_minimum_required(VERSION 3.22)
project(classify_in_c C)

find_package(paddle_lite REQUIRED)
add_executable(classify_in_c main.c)
target_link_libraries(classify_in_c PRIVATE paddle_lite::paddle_lite)

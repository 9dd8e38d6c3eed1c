cmake_minimum_required(VERSION 3.22)
project(layer CXX)

find_package(paddle_lite REQUIRED)

# Not a static library, from which the linker would drop the registration.
add_library(soft_cap_layer OBJECT soft_cap.cc)
paddle_lite_layer_options(soft_cap_layer soft_cap.proto)
target_link_libraries(soft_cap_layer PUBLIC paddle_lite::paddle_lite paddle_lite::layers)
set_target_properties(soft_cap_layer PROPERTIES POSITION_INDEPENDENT_CODE ON)

# In a program of your own.
add_executable(check_layer main.cc)
target_link_libraries(check_layer PRIVATE soft_cap_layer)

# For paddle_trainer --plugin=libsoft_cap.so
add_library(soft_cap MODULE $<TARGET_OBJECTS:soft_cap_layer>)
target_link_libraries(soft_cap PRIVATE paddle_lite::shared paddle_lite::layers)

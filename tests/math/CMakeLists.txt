# The next two targets do not link math/. A program that uses them must link it, or the library.
file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.cc)
add_library(reference_backend STATIC ${reference_sources})
target_link_libraries(reference_backend PRIVATE paddle_lite_options)
target_compile_options(reference_backend PRIVATE -O2)

file(GLOB case_sources CONFIGURE_DEPENDS cases/*.cc)
add_library(backend_cases OBJECT ${case_sources})
target_link_libraries(backend_cases PRIVATE paddle_lite_options PUBLIC reference_backend GTest::gmock)
target_compile_options(backend_cases PRIVATE -O1)

# The few tests of base/ join this program, which saves compiling GoogleTest's headers once more.
file(GLOB test_sources CONFIGURE_DEPENDS *.cc ../base/*.cc)
paddle_lite_add_test(math_test
  SOURCES ${test_sources} LIBRARIES backend_cases paddle_lite_math paddle_lite_base hwy::hwy)
# The tests must see the same list of instruction sets as the kernels.
target_compile_definitions(math_test PRIVATE $<TARGET_PROPERTY:paddle_lite_math,COMPILE_DEFINITIONS>)

# The compiler and clang-tidy spend most of their time on GoogleTest, so each target is one batch.
set_target_properties(reference_backend backend_cases math_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

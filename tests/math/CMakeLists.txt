# These two leave it to the program that links them to bring the code of math/.
file(GLOB reference_sources CONFIGURE_DEPENDS reference/*.cc)
add_library(reference_backend STATIC ${reference_sources})
target_link_libraries(reference_backend PRIVATE paddle_lite_options)
target_compile_options(reference_backend PRIVATE -O2)

file(GLOB case_sources CONFIGURE_DEPENDS cases/*.cc)
add_library(backend_cases OBJECT ${case_sources})
target_link_libraries(backend_cases PRIVATE paddle_lite_options PUBLIC reference_backend GTest::gmock)
target_compile_options(backend_cases PRIVATE -O1)

file(GLOB test_sources CONFIGURE_DEPENDS *.cc)
paddle_lite_add_test(math_test
  SOURCES ${test_sources} LIBRARIES backend_cases paddle_lite_math hwy::hwy)
# So that it sees the same instruction sets as the kernels.
target_compile_definitions(math_test PRIVATE $<TARGET_PROPERTY:paddle_lite_math,COMPILE_DEFINITIONS>)

# Parsing GoogleTest is most of the cost of a file, to the compiler and to the linter.
set_target_properties(reference_backend backend_cases math_test PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

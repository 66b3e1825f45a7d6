# The work is done in the library, so optimizing these would only take time.
add_compile_options(-O0)

add_executable(tracer-test
  CapturesTest.cpp
  EdgesTest.cpp
  ErrorsTest.cpp
  ForkTest.cpp
  FunctionsTest.cpp
  LevelsTest.cpp
  OpsTest.cpp
  ScaleTest.cpp
  Testing.cpp
  TreesTest.cpp
  ViewsTest.cpp
  WrappersTest.cpp)
target_link_libraries(tracer-test PRIVATE TensorAD::Tracer GTest::gtest_main)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_subdirectory(${PROJECT_SOURCE_DIR}/docs/examples/cpp examples)

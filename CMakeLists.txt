cmake_minimum_required(VERSION 3.25)
project(TensorAD VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Automatic differentiation for MLIR")

option(TENSORAD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TENSORAD_INSTALL "Add the rules that install and package" ${PROJECT_IS_TOP_LEVEL})
option(TENSORAD_FUZZERS "With the tests, build the parsers' libFuzzer targets" OFF)
option(TENSORAD_PYTHON "Build the Python package, with the nanobind and NumPy of Python_EXECUTABLE" OFF)
option(TENSORAD_CCACHE "Compile through ccache, if it is installed" OFF)

find_package(MLIR CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir /usr/lib/llvm-23/lib/cmake/mlir)
include(tools/cmake/MLIRVersion.cmake)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(tools/cmake/Dependencies.cmake)
include(tools/cmake/Targets.cmake)

# A project that includes this one builds only what it uses.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT TENSORAD_INSTALL AND NOT TENSORAD_TESTS)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()

add_subdirectory(include/tensorad)
add_subdirectory(lib)
if(TENSORAD_CAN_RUN)
  add_subdirectory(tools)
endif()
if(TENSORAD_PYTHON)
  include(tools/cmake/Wheel.cmake)
endif()
if(TENSORAD_INSTALL)
  include(tools/cmake/Install.cmake)
endif()
if(TENSORAD_TESTS)
  add_subdirectory(test)
endif()

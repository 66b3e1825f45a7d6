find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG)

set(package ${PROJECT_BINARY_DIR}/python/tensorad)
nanobind_add_module(TensorADPython NB_SUPPRESS_WARNINGS NOMINSIZE
  Arguments.cpp
  Compiler.cpp
  Errors.cpp
  Function.cpp
  Gil.cpp
  Module.cpp
  NumPy.cpp
  Xla.cpp
  XlaThreads.cpp)
# Under g++, hidden symbols would make upstream's ops seem to have no traits.
set_target_properties(TensorADPython PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET default)
target_include_directories(TensorADPython PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(TensorADPython PRIVATE TensorADExecution Python::NumPy)
set_source_files_properties(Module.cpp PROPERTIES
  COMPILE_DEFINITIONS TENSORAD_VERSION="${PROJECT_VERSION}")

# With `python` of the build folder on the path, the package works as if it were
# installed, and an edit of a Python file needs no build.
file(MAKE_DIRECTORY ${package})
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tensorad tensorad/*)
list(REMOVE_ITEM entries __pycache__)
foreach(entry ${entries})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tensorad/${entry} ${package}/${entry} SYMBOLIC)
endforeach()
file(WRITE ${package}.dist-info/METADATA
  "Metadata-Version: 2.1\nName: tensorad\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${package}.dist-info/entry_points.txt
  "[torch_dynamo_backends]\ntensorad = tensorad.torch:backend\n")

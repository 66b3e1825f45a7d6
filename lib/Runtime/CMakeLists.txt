find_package(Threads REQUIRED)

add_library(TensorADRuntime STATIC BFloat16.cpp Call.cpp Pool.cpp)
target_include_directories(TensorADRuntime PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(TensorADRuntime PRIVATE Threads::Threads)
# Every call of compiled code goes through here, whatever the build type.
target_compile_options(TensorADRuntime PRIVATE -O2)
tensorad_export(TensorADRuntime)

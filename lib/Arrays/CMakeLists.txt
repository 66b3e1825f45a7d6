# It needs LLVM's Support and no MLIR, so it does without the precompiled header.
add_library(TensorADArrays STATIC
  Array.cpp
  ArrayFiles.cpp
  ElementType.cpp
  Errors.cpp
  Files.cpp
  Literal.cpp
  Npy.cpp
  Npz.cpp
  Print.cpp
  Safetensors.cpp)
target_include_directories(TensorADArrays SYSTEM PUBLIC
  "$<BUILD_INTERFACE:${LLVM_INCLUDE_DIRS}>")
target_compile_features(TensorADArrays PUBLIC cxx_std_20)
target_link_libraries(TensorADArrays PUBLIC TensorADRuntime LLVM PRIVATE ZLIB::ZLIB)
tensorad_export(TensorADArrays)

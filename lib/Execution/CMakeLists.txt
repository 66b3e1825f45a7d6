# What a tool needs to read programs and write files, without the JIT.
tensorad_library(TensorADFiles Errors.cpp Files.cpp Source.cpp)

tensorad_library(TensorADExecution
  Array.cpp
  Benchmark.cpp
  CodeGen.cpp
  Executable.cpp
  GradientCheck.cpp
  Jit.cpp
  Literal.cpp
  Npy.cpp
  Npz.cpp
  Print.cpp
  Profile.cpp
  Signature.cpp
  LINK TensorADFiles TensorADPipelines TensorADRuntime ZLIB::ZLIB)

# They are loaded when a program first needs them.
set_source_files_properties(Jit.cpp PROPERTIES COMPILE_DEFINITIONS
  "TENSORAD_SLEEF=\"${TENSORAD_SLEEF}\";TENSORAD_OPENMP=\"${TENSORAD_OPENMP}\"")

target_sources(TensorADExecution PRIVATE
  Array.cpp
  ArrayFiles.cpp
  Literal.cpp
  Npy.cpp
  Npz.cpp
  Print.cpp
  Safetensors.cpp)

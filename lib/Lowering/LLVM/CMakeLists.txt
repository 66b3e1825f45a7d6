target_sources(TensorADBackEnd PRIVATE
  Arithmetic.cpp
  Asserts.cpp
  Complex.cpp
  Libm.cpp
  LoopsToLLVM.cpp
  Parallel.cpp
  Symbols.cpp
  Transfers.cpp
  Vectors.cpp)

target_sources(TensorADBackEnd PRIVATE
  Asserts.cpp
  Libm.cpp
  LoopsToLLVM.cpp
  Symbols.cpp)

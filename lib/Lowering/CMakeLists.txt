tensorad_library(TensorADToLinalg ToLinalg.cpp LINK TensorADDialect)

tensorad_library(TensorADBackEnd
  LLVM/Asserts.cpp
  LLVM/Libm.cpp
  LLVM/LoopsToLLVM.cpp
  LLVM/Symbols.cpp
  Reference.cpp
  LINK TensorADDialect)

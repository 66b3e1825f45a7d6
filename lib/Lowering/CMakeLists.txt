tensorad_library(TensorADToLinalg
  Embedding.cpp
  IndexTensors.cpp
  Indexing.cpp
  ToLinalg.cpp
  Tosa.cpp
  UpstreamLimits.cpp
  LINK TensorADDialect)

tensorad_library(TensorADBackEnd
  Checks/CheckBuilder.cpp
  Checks/Hoist.cpp
  Checks/InsertChecks.cpp
  Checks/Prover.cpp
  LLVM/Asserts.cpp
  LLVM/Libm.cpp
  LLVM/LoopsToLLVM.cpp
  LLVM/Symbols.cpp
  Reference.cpp
  LINK TensorADToLinalg)

add_subdirectory(CPU)

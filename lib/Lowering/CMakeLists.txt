tensorad_library(TensorADToLinalg
  Aliases.cpp
  Embedding.cpp
  IndexTensors.cpp
  Indexing.cpp
  Rounding.cpp
  ToLinalg.cpp
  Tosa.cpp
  UpstreamLimits.cpp
  LINK TensorADDialect)

tensorad_library(TensorADBackEnd
  Checks/CheckArguments.cpp
  Checks/CheckBuilder.cpp
  Checks/Hoist.cpp
  Checks/InsertChecks.cpp
  Checks/Prover.cpp
  LLVM/Asserts.cpp
  LLVM/Libm.cpp
  LLVM/LoopsToLLVM.cpp
  LLVM/Symbols.cpp
  Reference.cpp
  Views.cpp
  LINK TensorADToLinalg)

add_subdirectory(CPU)

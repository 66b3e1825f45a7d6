tensorad_library(TensorADToLinalg
  Aliases.cpp
  Embedding.cpp
  IndexTensors.cpp
  Indexing.cpp
  Resources.cpp
  Rounding.cpp
  ToLinalg.cpp
  UpstreamLimits.cpp
  LINK TensorADDialect)

tensorad_library(TensorADBackEnd
  Checks/CheckArguments.cpp
  Checks/CheckBuilder.cpp
  Checks/Hoist.cpp
  Checks/IndexingChecker.cpp
  Checks/InsertChecks.cpp
  Checks/Prover.cpp
  Deallocations.cpp
  Ownership.cpp
  Reference.cpp
  Views.cpp
  LINK TensorADToLinalg)

add_subdirectory(CPU)
add_subdirectory(LLVM)
add_subdirectory(Tosa)

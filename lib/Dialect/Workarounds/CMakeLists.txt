target_sources(TensorADDialect PRIVATE
  Canonicalization/Guards.cpp
  Canonicalization/RankReducingSlices.cpp
  Canonicalization/ZeroSizeTensors.cpp)

tensorad_library(TensorADWorkarounds
  Arith/Expansions.cpp
  Arith/Rounding.cpp
  Bufferization/Copies.cpp
  ControlFlow/Loops.cpp
  MemRef/Resources.cpp
  MemRef/Views.cpp
  Tosa/Extrema.cpp
  Tosa/Folds.cpp
  Tosa/Lowerings.cpp
  Tosa/ResultTypes.cpp
  Tosa/Unsigned.cpp
  Vector/Expansions.cpp
  Vector/Transfers.cpp
  LINK
  TensorADDialect)

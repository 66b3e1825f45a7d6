# `--tad-simplify` needs these, so they are part of the dialect's library.
target_sources(TensorADDialect PRIVATE
  Canonicalization/Guards.cpp
  Canonicalization/RankReducingSlices.cpp
  Canonicalization/UnsafeOps.cpp
  Canonicalization/ZeroSizeTensors.cpp)

# Only the lowerings need these.
tensorad_library(TensorADWorkarounds
  Arith/AffineCeilDiv.cpp
  Arith/ComplexBitcast.cpp
  Arith/Expansions.cpp
  Arith/Rounding.cpp
  Bufferization/Bitcasts.cpp
  Bufferization/ControlFlow.cpp
  Bufferization/Copies.cpp
  ControlFlow/Loops.cpp
  ControlFlow/Switches.cpp
  Linalg/Specialization.cpp
  Linalg/Tiling.cpp
  MemRef/Copies.cpp
  MemRef/Reshapes.cpp
  MemRef/Resources.cpp
  MemRef/Views.cpp
  Tosa/Extrema.cpp
  Tosa/Folds.cpp
  Tosa/Lowerings.cpp
  Tosa/ResultTypes.cpp
  Tosa/Unsigned.cpp
  Vector/Expansions.cpp
  Vector/Masks.cpp
  Vector/Transfers.cpp
  LINK
  TensorADDialect)

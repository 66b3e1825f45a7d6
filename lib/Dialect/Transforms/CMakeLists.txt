target_sources(TensorADDialect PRIVATE
  ChosenRewrites.cpp
  Decompose.cpp
  DecomposeLoops.cpp
  DecomposePacking.cpp
  EmptyTensors.cpp
  Simplify.cpp
  Windows.cpp)

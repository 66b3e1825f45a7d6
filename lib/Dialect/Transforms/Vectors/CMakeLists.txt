target_sources(TensorADDialect PRIVATE
  Accesses.cpp
  Bridges.cpp
  Lanes.cpp
  Reductions.cpp
  VectorsToTensors.cpp)

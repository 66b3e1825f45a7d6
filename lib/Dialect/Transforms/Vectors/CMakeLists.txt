target_sources(TensorADDialect PRIVATE
  Accesses.cpp
  Bridges.cpp
  Elements.cpp
  Lanes.cpp
  Reductions.cpp
  VectorsToTensors.cpp)

target_sources(TensorADCpu PRIVATE
  TileAndFuse.cpp
  TileGroup.cpp
  TileableDims.cpp)

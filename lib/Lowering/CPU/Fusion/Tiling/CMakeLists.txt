target_sources(TensorADCpu PRIVATE
  TileAndFuse.cpp
  TileGroup.cpp
  TileLoop.cpp
  TileableDims.cpp)

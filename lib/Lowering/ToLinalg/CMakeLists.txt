target_sources(TensorADToLinalg PRIVATE
  Aliases.cpp
  Embedding.cpp
  IndexTensors.cpp
  Indexing.cpp
  Resources.cpp
  Rounding.cpp
  ToLinalg.cpp
  UpstreamLimits.cpp)

add_subdirectory(Tosa)

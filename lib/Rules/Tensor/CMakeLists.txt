target_sources(TensorADRules PRIVATE
  Embedding.cpp
  Indexing.cpp
  Reshapes.cpp
  Slices.cpp
  Vectors.cpp)

target_sources(TensorADRules PRIVATE
  Embedding.cpp
  Indexing.cpp
  Reshapes.cpp
  Slices.cpp
  Subset.cpp
  Vectors.cpp
  Views.cpp)

target_sources(TensorADRules PRIVATE
  Linalg.cpp
  LinalgBatch.cpp
  LinalgConvolution.cpp
  LinalgJvp.cpp
  LinalgSplit.cpp
  LinalgTranspose.cpp
  PruningGenericBuilder.cpp)

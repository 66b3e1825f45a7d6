target_sources(TensorADRules PRIVATE
  GenericDraft.cpp
  Linalg.cpp
  LinalgBatch.cpp
  LinalgConvolution.cpp
  LinalgJvp.cpp
  LinalgSplit.cpp
  LinalgTranspose.cpp)

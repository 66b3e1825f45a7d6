target_sources(TensorADToLinalg PRIVATE
  Checkpoints.cpp
  DetachSums.cpp
  InvertWrites.cpp
  Scalars.cpp
  ShortScatters.cpp)

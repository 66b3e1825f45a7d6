target_sources(TensorADToLinalg PRIVATE
  Checkpoints.cpp
  DetachSums.cpp
  Embedding.cpp
  EraseUnreachableBlocks.cpp
  HostCalls.cpp
  IndexTensors.cpp
  Indexing.cpp
  InvertWrites.cpp
  ReturnedTapes.cpp
  Scalars.cpp
  ShortScatters.cpp
  ToLinalg.cpp)

add_subdirectory(Naming)
add_subdirectory(Tosa)

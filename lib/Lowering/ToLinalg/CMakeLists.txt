target_sources(TensorADToLinalg PRIVATE
  Embedding.cpp
  EraseUnreachableBlocks.cpp
  IndexTensors.cpp
  Indexing.cpp
  ToLinalg.cpp)

add_subdirectory(Tosa)

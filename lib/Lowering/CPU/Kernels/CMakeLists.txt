target_sources(TensorADCpu PRIVATE
  Emitter.cpp
  Index.cpp
  KernelGenerator.cpp
  LoopNest.cpp
  Parallelize.cpp
  Transpose.cpp)

add_subdirectory(Contraction)
add_subdirectory(Vectorization)

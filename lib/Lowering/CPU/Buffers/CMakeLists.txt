target_sources(TensorADCpu PRIVATE
  Arena.cpp
  Bufferize.cpp
  Bufferizer.cpp
  ControlFlow.cpp
  Functions.cpp
  GenericOps.cpp
  TensorOps.cpp
  View.cpp)

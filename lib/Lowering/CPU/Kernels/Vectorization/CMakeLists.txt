target_sources(TensorADCpu PRIVATE
  Loops.cpp
  Schedule.cpp
  VectorBody.cpp)

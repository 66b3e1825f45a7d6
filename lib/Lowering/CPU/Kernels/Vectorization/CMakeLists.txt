target_sources(TensorADCpu PRIVATE
  Loops.cpp
  Schedule.cpp
  Uniformity.cpp
  VectorBody.cpp)

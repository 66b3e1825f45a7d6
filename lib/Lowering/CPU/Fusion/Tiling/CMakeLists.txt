target_sources(TensorADCpu PRIVATE
  Band.cpp
  Cuts.cpp
  Strips.cpp)

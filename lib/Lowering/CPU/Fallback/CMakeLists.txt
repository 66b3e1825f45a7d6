target_sources(TensorADCpu PRIVATE
  Legalize.cpp
  LowerFallbacks.cpp
  OutlineFallbacks.cpp
  Outlining.cpp
  Support.cpp)

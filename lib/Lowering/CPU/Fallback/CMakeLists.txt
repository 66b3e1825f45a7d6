target_sources(TensorADCpu PRIVATE
  Aliases.cpp
  Legalize.cpp
  LowerFallbacks.cpp
  OutlineFallbacks.cpp
  Outlining.cpp
  Support.cpp)

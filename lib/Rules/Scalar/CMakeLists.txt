target_sources(TensorADRules PRIVATE
  Arith.cpp
  Math.cpp)

target_sources(TensorADCpu PRIVATE
  ChainProducts.cpp
  Math.cpp
  Polynomials.cpp
  SharedCalls.cpp
  Sleef.cpp)

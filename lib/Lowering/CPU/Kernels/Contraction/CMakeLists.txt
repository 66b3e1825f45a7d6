target_sources(TensorADCpu PRIVATE
  Contraction.cpp
  Dimensions.cpp
  Microkernel.cpp)

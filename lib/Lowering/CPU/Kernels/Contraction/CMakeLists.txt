target_sources(TensorADCpu PRIVATE
  Blocking.cpp
  Contraction.cpp
  Dimensions.cpp
  Microkernel.cpp)

target_sources(TensorADTracer PRIVATE
  Exchange.cpp
  Handle.cpp
  Op.cpp
  Print.cpp
  Reads.cpp
  Tensor.cpp
  Wrapper.cpp
  Writes.cpp)

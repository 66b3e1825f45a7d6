target_sources(TensorADTracer PRIVATE
  CaptureGuards.cpp
  Exchange.cpp
  Handle.cpp
  Op.cpp
  Print.cpp
  Tensor.cpp
  Wrapper.cpp
  Writes.cpp)

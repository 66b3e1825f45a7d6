target_sources(TensorADTracer PRIVATE
  Bridge.cpp
  Emitter.cpp)

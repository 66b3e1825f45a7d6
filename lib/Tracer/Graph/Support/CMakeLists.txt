target_sources(TensorADTracer PRIVATE
  Arrays.cpp
  Buffer.cpp
  Errors.cpp
  Shapes.cpp
  Type.cpp)

target_sources(TensorADTracer PRIVATE
  Autograd.cpp
  Composition.cpp
  Control.cpp
  Custom.cpp
  Duals.cpp
  Jit.cpp
  Levels.cpp
  Outline.cpp
  Trace.cpp
  Transforms.cpp)

target_sources(TensorADTracer PRIVATE
  Autograd.cpp
  Control.cpp
  Custom.cpp
  Duals.cpp
  Jit.cpp
  Levels.cpp
  Pullback.cpp
  Segmented.cpp
  Trace.cpp
  Transforms.cpp
  TreeDef.cpp)

target_sources(TensorADTracer PRIVATE
  Arrays.cpp
  Evaluate.cpp
  Extract.cpp
  Graph.cpp
  Primitives.cpp
  Program.cpp
  Segments.cpp
  Settings.cpp
  Support.cpp)

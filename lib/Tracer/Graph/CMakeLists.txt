target_sources(TensorADTracer PRIVATE
  Evaluate.cpp
  Extract.cpp
  Graph.cpp
  Primitives.cpp
  Program.cpp
  Segments.cpp
  Settings.cpp
  Support.cpp)

target_sources(TensorADTracer PRIVATE
  CodeCache.cpp
  Evaluate.cpp
  Extract.cpp
  Graph.cpp
  Operation.cpp
  Primitives.cpp
  Program.cpp
  Segments.cpp
  Settings.cpp
  StructuralKey.cpp)

add_subdirectory(Support)

target_sources(TensorADTracer PRIVATE
  Support/Arrays.cpp
  CodeCache.cpp
  Evaluate.cpp
  Extract.cpp
  Graph.cpp
  Operation.cpp
  Primitives.cpp
  Program.cpp
  Segments.cpp
  Settings.cpp
  StructuralKey.cpp
  Support.cpp)

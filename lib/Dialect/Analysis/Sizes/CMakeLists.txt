target_sources(TensorADDialect PRIVATE
  IndexingMaps.cpp
  Prover.cpp
  ReifiedSize.cpp
  Shapes.cpp
  SizeTracer.cpp
  SymbolicExpr.cpp)

target_sources(TensorADDialect PRIVATE
  Aggregates.cpp
  ControlFlow.cpp
  CountedLoops.cpp
  LibmCalls.cpp
  LLVMOps.cpp
  Scalarize.cpp)

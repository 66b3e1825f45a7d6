target_sources(TensorADDialect PRIVATE
  ControlFlow.cpp
  CountedLoops.cpp
  LibmCalls.cpp
  LLVMOps.cpp)

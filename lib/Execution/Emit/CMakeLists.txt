target_sources(TensorADExecution PRIVATE
  CInterface.cpp
  Emit.cpp)

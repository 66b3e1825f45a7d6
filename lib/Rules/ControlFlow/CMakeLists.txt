target_sources(TensorADRules PRIVATE
  Branches.cpp
  Calls.cpp
  ControlFlow.cpp
  CustomCalls.cpp
  LoopForms.cpp
  LoopSplit.cpp
  Loops.cpp
  Mask.cpp
  Tapes.cpp)

target_sources(TensorADRules PRIVATE
  Branches.cpp
  Calls.cpp
  ControlFlow.cpp
  CustomCalls.cpp
  FinalReads.cpp
  LoopForms.cpp
  LoopSplit.cpp
  Loops.cpp
  Mask.cpp
  NestTapes.cpp
  Tapes.cpp)

add_subdirectory(Recursion)
add_subdirectory(Scratch)

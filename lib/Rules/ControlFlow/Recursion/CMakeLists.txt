target_sources(TensorADRules PRIVATE
  Arguments.cpp
  Cycle.cpp
  Locals.cpp
  Recursion.cpp
  Slots.cpp)

target_sources(TensorADExecution PRIVATE
  Differences.cpp
  GradientCheck.cpp
  Objective.cpp
  Widen.cpp)

target_sources(TensorADExecution PRIVATE
  Differences.cpp
  GradientCheck.cpp
  Objective.cpp
  Report.cpp
  Widen.cpp)

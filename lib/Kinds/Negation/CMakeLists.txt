target_sources(TensorADKinds PRIVATE
  FoldNegation.cpp
  SignFlow.cpp
  SignPlan.cpp
  SignRules.cpp)

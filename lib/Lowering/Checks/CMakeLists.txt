target_sources(TensorADBackEnd PRIVATE
  CheckArguments.cpp
  CheckBuilder.cpp
  Hoist.cpp
  IndexingChecker.cpp
  InsertChecks.cpp)

target_sources(TensorADBackEnd PRIVATE
  Deallocations.cpp
  Ownership.cpp
  Reference.cpp)

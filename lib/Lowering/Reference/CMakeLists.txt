target_sources(TensorADBackEnd PRIVATE
  Deallocations.cpp
  Destinations.cpp
  Ownership.cpp
  Reference.cpp)

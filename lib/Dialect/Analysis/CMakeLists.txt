target_sources(TensorADDialect PRIVATE
  Aliases.cpp
  Calls.cpp
  Dependence.cpp
  Effects.cpp
  MemoryDependence.cpp)

add_subdirectory(Sizes)

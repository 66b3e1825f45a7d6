target_sources(TensorADDialect PRIVATE
  AffineLowering.cpp
  Builders.cpp
  FastMath.cpp
  GenericBuilderBase.cpp
  SparseRows.cpp
  TripCounts.cpp)

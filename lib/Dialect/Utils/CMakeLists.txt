target_sources(TensorADDialect PRIVATE
  AffineLowering.cpp
  Builders.cpp
  FastMath.cpp
  SparseRows.cpp
  TripCounts.cpp)

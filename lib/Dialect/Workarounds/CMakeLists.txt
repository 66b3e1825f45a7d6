target_sources(TensorADDialect PRIVATE
  ReducingSlices.cpp
  RewriteGuards.cpp)

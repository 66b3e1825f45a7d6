target_sources(TensorADDialect PRIVATE
  Export.cpp
  HostOps.cpp
  Import.cpp)

target_sources(TensorADDialect PRIVATE
  DebugInfo.cpp
  Export.cpp
  HostOps.cpp
  Import.cpp)

target_sources(TensorADCpu PRIVATE
  HoistInsertSlices.cpp
  HoistInvariants.cpp
  HoistTransposes.cpp
  SinkInsertSlices.cpp
  SinkSmallOps.cpp)

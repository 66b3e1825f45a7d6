target_sources(TensorADCpu PRIVATE
  HoistInsertSlices.cpp)

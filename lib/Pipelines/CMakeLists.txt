tensorad_library(TensorADPipelines
  Derive.cpp
  DeriveOptions.cpp
  Pipelines.cpp
  Registration.cpp
  LINK
  TensorADToLinalg)

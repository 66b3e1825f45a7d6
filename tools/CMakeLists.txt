add_compile_definitions(TENSORAD_VERSION="${PROJECT_VERSION}")

tensorad_executable(tensor-opt tensor-opt/tensor-opt.cpp LINK TensorADFiles TensorADPipelines)
tensorad_executable(tensor-run tensor-run/tensor-run.cpp tensor-run/Values.cpp
  LINK TensorADExecution)

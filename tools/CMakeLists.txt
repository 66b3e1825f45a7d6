tensorad_executable(tensor-opt tensor-opt/tensor-opt.cpp LINK TensorADPipelines)

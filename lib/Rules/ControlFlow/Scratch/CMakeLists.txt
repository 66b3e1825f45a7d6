target_sources(TensorADRules PRIVATE Arena.cpp Scratch.cpp)

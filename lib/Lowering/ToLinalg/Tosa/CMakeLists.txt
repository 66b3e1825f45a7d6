target_sources(TensorADToLinalg PRIVATE LowerTosa.cpp)

target_sources(TensorADToLinalg PRIVATE
  Growth.cpp
  Nests.cpp
  Presize.cpp
  Versions.cpp)

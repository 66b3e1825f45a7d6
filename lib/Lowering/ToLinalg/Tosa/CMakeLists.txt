target_sources(TensorADToLinalg PRIVATE
  Extrema.cpp
  Folds.cpp
  LowerTosa.cpp
  Mends.cpp
  Types.cpp
  Unsigned.cpp)

target_sources(TensorADToLinalg PRIVATE
  Contractions.cpp
  Convolutions.cpp
  NameProducts.cpp
  Product.cpp)

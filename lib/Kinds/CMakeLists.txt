tensorad_library(TensorADKinds LINK TensorADDialect)

add_subdirectory(Negation)
add_subdirectory(Sparse)

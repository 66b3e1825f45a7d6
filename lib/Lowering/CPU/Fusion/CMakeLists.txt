target_sources(TensorADCpu PRIVATE
  FoldTransposes.cpp
  Fuse.cpp
  FuseGenerics.cpp
  FuseStencils.cpp
  GenericBuilder.cpp
  Generics.cpp
  Prepare.cpp
  Rematerialize.cpp
  Slicing.cpp)

add_subdirectory(Motion)
add_subdirectory(Tiling)

target_sources(TensorADCpu PRIVATE
  BubbleUpSlices.cpp
  CleanUp.cpp
  FoldTransposes.cpp
  Fuse.cpp
  FuseGenerics.cpp
  FuseStencils.cpp
  FusionPass.cpp
  GenericBuilder.cpp
  Generics.cpp
  Prepare.cpp
  Rematerialize.cpp
  Slicing.cpp
  SplitAccumulators.cpp
  VersionContractions.cpp)

add_subdirectory(Motion)
add_subdirectory(Tiling)

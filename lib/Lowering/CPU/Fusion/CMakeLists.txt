target_sources(TensorADCpu PRIVATE
  CheapProducers.cpp
  Fuse.cpp
  GenericBuilder.cpp
  Generics.cpp
  Groups.cpp
  Layouts.cpp
  Motion.cpp
  Prepare.cpp
  Slicing.cpp
  Stencils.cpp)

add_subdirectory(Tiling)

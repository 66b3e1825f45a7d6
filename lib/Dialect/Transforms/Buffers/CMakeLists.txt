target_sources(TensorADDialect PRIVATE
  Accesses.cpp
  Allocations.cpp
  BuffersToTensors.cpp
  Contents.cpp
  ControlFlow.cpp
  Functions.cpp
  Join.cpp
  Lifter.cpp
  LinalgOps.cpp
  Pointers/Addresses.cpp
  Pointers/Globals.cpp
  Pointers/Heap.cpp
  Pointers/Pointers.cpp
  Program.cpp
  Vectors.cpp
  View.cpp
  ViewOps.cpp)

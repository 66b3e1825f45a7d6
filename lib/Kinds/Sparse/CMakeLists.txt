target_sources(TensorADKinds PRIVATE
  GradientKinds.cpp
  Hoisting.cpp
  Kernel.cpp
  RowSpace.cpp
  SparseArithmetic.cpp
  SparseBranches.cpp
  SparseCalls.cpp
  SparseGathers.cpp
  SparseLoops.cpp
  SparseSlices.cpp)

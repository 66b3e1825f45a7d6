target_sources(TensorADKinds PRIVATE
  GradientKinds.cpp
  Payload.cpp
  RowSpace.cpp
  Sinking.cpp
  SparseArithmetic.cpp
  SparseBranches.cpp
  SparseCalls.cpp
  SparseGathers.cpp
  SparseLoops.cpp
  SparseSlices.cpp)

# The tracer writes MLIR as text. Only Bridge.cpp includes MLIR's headers, so the
# precompiled header would slow the rest down.
add_library(TensorADTracer STATIC
  Autograd.cpp
  Bridge.cpp
  Composition.cpp
  Contractions.cpp
  Control.cpp
  Creation.cpp
  Custom.cpp
  Duals.cpp
  Elementwise.cpp
  Emitter.cpp
  Evaluate.cpp
  Exchange.cpp
  Extract.cpp
  Graph.cpp
  Handle.cpp
  Indexing.cpp
  Jit.cpp
  Levels.cpp
  Losses.cpp
  Network.cpp
  Op.cpp
  Outline.cpp
  Primitives.cpp
  Print.cpp
  Program.cpp
  Random.cpp
  Reads.cpp
  Rearranging.cpp
  Reductions.cpp
  Scatter.cpp
  Segments.cpp
  Settings.cpp
  Sparse.cpp
  Support.cpp
  Tensor.cpp
  Trace.cpp
  Transforms.cpp
  Views.cpp
  Windows.cpp
  Wrapper.cpp
  Writes.cpp)
target_include_directories(TensorADTracer PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(TensorADTracer PUBLIC cxx_std_20)
target_link_libraries(TensorADTracer PRIVATE TensorADExecution)
add_dependencies(TensorADTracer TensorADGenerated)
tensorad_export(TensorADTracer)

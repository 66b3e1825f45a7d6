# MLIR's headers take most of each file's compile time, so they are parsed once.
file(CONFIGURE OUTPUT Precompiled.cpp CONTENT "")
add_library(TensorADPrecompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(TensorADPrecompiled PRIVATE TensorADHeaders)
target_precompile_headers(TensorADPrecompiled PRIVATE
  <llvm/ADT/TypeSwitch.h>
  <mlir/Dialect/Affine/IR/AffineOps.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  <mlir/Transforms/GreedyPatternRewriteDriver.h>)

add_subdirectory(Dialect)
add_subdirectory(Kinds)
add_subdirectory(Levels)
add_subdirectory(Rules)
add_subdirectory(Lowering)
add_subdirectory(Pipelines)
add_subdirectory(CAPI)
if(TENSORAD_CAN_RUN)
  add_subdirectory(Runtime)
  add_subdirectory(Arrays)
  add_subdirectory(Execution)
  add_subdirectory(CAPI/Execution)
  add_subdirectory(Tracer)
endif()
if(TENSORAD_PYTHON)
  add_subdirectory(Bindings/Python)
endif()

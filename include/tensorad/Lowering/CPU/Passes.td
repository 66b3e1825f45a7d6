// The passes of the tuned CPU back end, in the order in which they run.

#ifndef TENSORAD_LOWERING_CPU_PASSES_TD
#define TENSORAD_LOWERING_CPU_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar Tad_TargetOptions = [
  Option<"cpu", "cpu", "std::string", "", "The processor; the host by default">,
  Option<"triple", "triple", "std::string", "", "The target; the host by default">
];
defvar Tad_ThreadsOption =
  Option<"threads", "threads", "unsigned", "1", "Tasks to divide large work into">;
defvar Tad_ExplainOption =
  Option<"explain", "explain", "bool", "false", "Emit a remark for each decision">;

def CpuPreparePass : Pass<"tad-cpu-prepare", "ModuleOp"> {
  let summary = "Reduces tensor code to the few forms that the back end knows";
  let description = [{
    Every `linalg` op becomes a `linalg.generic` without unit dimensions, or
    scalar code if it has one iteration, or `scf.for` loops if its body cannot
    run in vector lanes. Fills become `tensor.splat`, pads and concatenations
    become `tensor.insert_slice`, and `tad.scatter_add` becomes a loop over its
    indices. Invariant work moves out of loops.
  }];
  let options = [Tad_ExplainOption];
  let dependentDialects = ["::mlir::tad::TadDialect"];
}

def CpuFusePass : Pass<"tad-cpu-fuse", "ModuleOp"> {
  let summary = "Fuses prepared `linalg.generic` ops, in linear time";
  let description = [{
    Broadcasts, transposes and negations are folded into each of their users.
    Ops that read each other pointwise, or read one large tensor, are merged
    into an op with several results. A reduction is never computed twice.
    Kernels that share a dimension then run in one loop over strips of it, which
    fit in the cache.
  }];
  let options = [Tad_ThreadsOption, Tad_ExplainOption];
  let dependentDialects = ["::mlir::tad::TadDialect"];
}

def CpuBufferizePass : Pass<"tad-cpu-bufferize", "ModuleOp"> {
  let summary = "Gives tensors memory, and turns each generic into a kernel call";
  let description = [{
    Functions take and return memrefs of identity layout. They write to an
    argument only if it has the attribute `tad.donated`, and the caller owns
    what they return, unless that is such an argument. If the module holds an
    operation on tensors that the pass does not know, it changes nothing.
  }];
  let options = Tad_TargetOptions # [Tad_ThreadsOption, Tad_ExplainOption];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect",
    "::mlir::tad::TadDialect", "::mlir::vector::VectorDialect"
  ];
}

def CpuMathPass : Pass<"tad-cpu-math", "ModuleOp"> {
  let summary = "Implements transcendental functions on scalars and vectors";
  let description = [{
    A function is either a polynomial, emitted in place, or a call to SLEEF. Its
    result does not depend on the width of the vector or on the other lanes, so
    a value that is computed twice has the same bits both times.
  }];
  let options = Tad_TargetOptions # [Tad_ExplainOption];
  let dependentDialects = [
    "::mlir::LLVM::LLVMDialect", "::mlir::tad::TadDialect",
    "::mlir::vector::VectorDialect"
  ];
}

def CpuProfilePass : Pass<"tad-cpu-profile", "ModuleOp"> {
  let summary = "Times each call of a kernel, for `tensor-run --profile`";
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // TENSORAD_LOWERING_CPU_PASSES_TD

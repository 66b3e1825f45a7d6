#ifndef TENSORAD_DIALECT_TRANSFORMS_LIFTING_TD
#define TENSORAD_DIALECT_TRANSFORMS_LIFTING_TD

include "mlir/Pass/PassBase.td"

def LiftControlFlowPass : Pass<"tad-lift-control-flow", "ModuleOp"> {
  let summary = "Turn `cf` branches into `scf` loops and branches";
  let description = [{
    Unlike `--lift-cf-to-scf`, this leaves no poison, keeps a loop's test before
    its body, and makes an `scf.for` of a loop that counts. An `unreachable`,
    with a trap before it or none, becomes a failed `cf.assert`. The passes that
    remove levels do the same to the functions that they work on.
  }];
  let dependentDialects = ["::mlir::tad::TadDialect", "::mlir::ub::UBDialect"];
}

def LiftLibmCallsPass : Pass<"tad-lift-libm-calls", "ModuleOp"> {
  let summary = "Turn calls of C's mathematical functions into ops";
  let description = [{
    A call of a declaration that has the name and the type of a function of
    `<math.h>`, such as `exp`, `powf` or `hypot`, becomes `math` and `arith` ops.
    The passes that remove levels do the same to the functions that they work on.
  }];
  let dependentDialects = ["::mlir::tad::TadDialect"];
}

def LiftLLVMOpsPass : Pass<"tad-lift-llvm-ops", "ModuleOp"> {
  let summary = "Turn the LLVM dialect's branches and arithmetic into upstream's others";
  let description = [{
    Branches become `cf` ops, and arithmetic and intrinsics become `arith` and
    `math` ops, one for each lane of a vector. Pointers and integers in variables
    on the stack become values, and hints such as `assume` are dropped. The passes
    that remove levels do the same to the functions that they work on.
  }];
  let dependentDialects = ["::mlir::tad::TadDialect"];
}

def VectorsToTensorsPass : Pass<"tad-vectors-to-tensors", "ModuleOp"> {
  let summary = "Turn ops on vectors into ops on tensors";
  let description = [{
    Vectors remain where an op with no form on tensors, such as a call, takes or
    gives them. The passes that remove levels do the same to the block of a level
    that passes through an op of the `vector` dialect.
  }];
  let dependentDialects = ["::mlir::tad::TadDialect"];
}

#endif // TENSORAD_DIALECT_TRANSFORMS_LIFTING_TD

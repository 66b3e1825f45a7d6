#ifndef TENSORAD_LOWERING_TOLINALG_TD
#define TENSORAD_LOWERING_TOLINALG_TD

include "tensorad/Dialect/PassOptions.td"

def LowerToLinalgPass : Pass<"tad-lower-to-linalg", "ModuleOp"> {
  let summary = "Write a module that has no levels in upstream ops";
  let description = [{
    Replaces every `tad` op, elementwise ops on tensors, and the upstream ops
    that no stock pass lowers, such as `linalg.softmax` and `tensor.gather`.
    This is the last step of `--tad-to-linalg`.
  }];
  let options = [
    Tad_StrongZerosOption,
    Option<"keepScatterAdd", "keep-scatter-add", "bool", "false",
           "Leave tad.scatter_add for a back end that vectorizes it">
  ];
  let dependentDialects = ["::mlir::tad::TadDialect"];
}

#endif // TENSORAD_LOWERING_TOLINALG_TD

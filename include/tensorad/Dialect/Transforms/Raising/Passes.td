#ifndef TENSORAD_DIALECT_TRANSFORMS_RAISING_PASSES_TD
#define TENSORAD_DIALECT_TRANSFORMS_RAISING_PASSES_TD

include "mlir/Pass/PassBase.td"

def RaiseLoopsPass : Pass<"tad-raise-loops", "ModuleOp"> {
  let summary = "Turn loops over the elements of tensors into linalg ops";
  let description = [{
    Replaces each nest of `scf.for` that computes maps, reductions, stencils or
    contractions with a `linalg.generic` for each of its statements. A loop
    that carries a dependence stays, and the loops in it are tried in turn.

    Sums are reassociated. Derivatives keep the conventions of the loops.
  }];
  let options = [
    Option<"minTrips", "min-trips", "int64_t", "16",
           "The fewest trips of a nest for which a kernel pays">,
    Option<"explain", "explain", "bool", "false",
           "Emit a remark for each loop, with the reason if it stays">
  ];
  let dependentDialects = ["::mlir::tad::TadDialect"];
}

#endif // TENSORAD_DIALECT_TRANSFORMS_RAISING_PASSES_TD

#ifndef TENSORAD_DIALECT_TRANSFORMS_BUFFERS_PASSES_TD
#define TENSORAD_DIALECT_TRANSFORMS_BUFFERS_PASSES_TD

include "mlir/Pass/PassBase.td"

def BuffersToTensorsPass : Pass<"tad-buffers-to-tensors", "ModuleOp"> {
  let summary = "Make each function on memrefs a function on tensors";
  let description = [{
    The function then takes each buffer's contents on entry, and returns its own
    results and then the final contents of each memref argument that a store can
    reach, in order. A call that takes buffers is inlined unless it is
    recursive, and a private function on memrefs that has callers is erased.

    A buffer that cannot be followed is an error at the op that prevents it.
  }];
  let options = [
    Option<"arguments", "arguments", "bool", "true",
           "If false, keep each signature, and leave as memory the buffers "
           "that cannot be followed">
  ];
}

def LiftAliasesPass : Pass<"tad-lift-aliases", "ModuleOp"> {
  let summary = "Lift the local buffers that upstream's deallocation mishandles";
  let description = [{
    Upstream makes a function return a copy of each buffer that it does not own,
    so a store through the result would miss the original. It also refuses
    `memref.generic_atomic_rmw`. A function with such a call or op has its local
    buffers lifted, which inlines the call.
  }];
}

#endif // TENSORAD_DIALECT_TRANSFORMS_BUFFERS_PASSES_TD

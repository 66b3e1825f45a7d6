// The passes that the tuned and the reference back end share.

#ifndef TENSORAD_LOWERING_BACKENDPASSES_TD
#define TENSORAD_LOWERING_BACKENDPASSES_TD

include "mlir/Pass/PassBase.td"

def RenameReservedPass : Pass<"tad-rename-reserved", "ModuleOp"> {
  let summary = "Renames definitions that would capture calls to the C library";
  let description = [{
    Lowering calls `exp`, `fmod`, `malloc` and the like. A function or global
    that the module defines under such a name gets the prefix `defined_`.
    External declarations keep their names.
  }];
}

def KeepCAllocatorPass : Pass<"tad-keep-c-allocator", "ModuleOp"> {
  let summary = "Keeps the program's own `malloc` and `free` from the runtime";
  let description = [{
    In a hosted lowering, the allocations that lowering adds go to the runtime.
    A program may mix its own with `calloc`, `realloc` or `strdup`, so its
    declarations get a prefix, which `--tad-loops-to-llvm` takes off again.
  }];
}

def InsertChecksPass : Pass<"tad-insert-checks", "func::FuncOp"> {
  let summary = "Turns mistakes that would crash at run time into errors";
  let description = [{
    Puts a `cf.assert` before each op whose dynamic sizes could disagree, whose
    position could be out of range, or whose integer divisor could be zero,
    unless the condition can be proved. A check in the body of a `linalg` op
    becomes a loop before the op, over the dimensions that it depends on.
  }];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "cf::ControlFlowDialect",
    "math::MathDialect", "scf::SCFDialect", "tensor::TensorDialect"
  ];
}

def CheckArgumentsPass : Pass<"tad-check-arguments", "ModuleOp"> {
  let summary = "Keeps the checks of argument shapes that a derivative would lose";
  let description = [{
    A derivative need not run the op at which the sizes of two arguments
    disagree. So in a module with levels, this puts a `cf.assert` before each
    cast, elementwise op or `linalg` op, outside loops and branches, that needs
    sizes of its function's arguments to agree.
  }];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "cf::ControlFlowDialect",
    "tensor::TensorDialect"
  ];
}

def ReferenceLoopsPass : Pass<"tad-reference-loops", "ModuleOp"> {
  let summary = "Lowers tensors to scalar loops with upstream passes alone";
  let description = [{
    One-shot bufferization, deallocation, and a loop nest for each `linalg` op.
    The arguments of public functions are read-only unless they have the
    attribute `tad.donated`. A module without tensors is not bufferized.
  }];
}

def LoopsToLLVMPass : Pass<"tad-loops-to-llvm", "ModuleOp"> {
  let summary = "Lowers loops over buffers to the LLVM dialect";
  let description = [{
    Takes time linear in the program. Transcendentals become calls to libm.

    `scf.parallel` becomes an OpenMP loop, unless its body can fail: it holds
    an allocation or a `cf.assert`, directly or through a call. An error cannot
    leave an OpenMP region, so such a loop runs on the calling thread. So does
    a loop with a reduction, unless it is a plain sum of 32- or 64-bit numbers at
    the top of its function.

    A failed `cf.assert` reports its message and location, and ends the call.
    With the unit attribute `tad.warning`, it reports once for each location
    and goes on, and is allowed in an OpenMP loop.
  }];
  let options = [
    Option<"threads", "threads", "unsigned", "1",
           "Threads of a parallel loop; 0 leaves the number to OpenMP">,
    Option<"hosted", "hosted", "bool", "false",
           "Allocate and report errors through TensorAD's runtime">
  ];
  let dependentDialects = [
    "affine::AffineDialect", "arith::ArithDialect", "cf::ControlFlowDialect",
    "LLVM::LLVMDialect", "math::MathDialect", "memref::MemRefDialect",
    "omp::OpenMPDialect", "scf::SCFDialect", "ub::UBDialect", "vector::VectorDialect"
  ];
}

#endif // TENSORAD_LOWERING_BACKENDPASSES_TD

// The ops that bring values into a level and take answers out of it.

#ifndef TENSORAD_DIALECT_LEVELOPS_TD
#define TENSORAD_DIALECT_LEVELOPS_TD

include "tensorad/Dialect/Dialect.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

// Were the level ops pure, CSE would merge two watches of one value and double
// both gradients, and LICM would hoist them out of their block.
def Tad_LevelResource : Resource<"::mlir::tad::LevelResource">;

class Tad_LevelOp<string mnemonic, list<Trait> traits = []>
    : Tad_Op<mnemonic,
             !listconcat(traits, [MemoryEffects<[MemWrite<Tad_LevelResource>]>])>;

def Tad_MakeDualOp : Tad_LevelOp<"make_dual", [SameOperandsAndResultType]> {
  let summary = "Enters a forward level with a primal and its tangent";
  let description = [{
    ```mlir
    %d = tad.make_dual %x, %dx level 1 : tensor<2xf64>
    ```
  }];
  let arguments = (ins Tad_Differentiable:$primal, Tad_Differentiable:$tangent,
                       Tad_Natural:$level);
  let results = (outs Tad_Differentiable:$result);
  let assemblyFormat = "$primal `,` $tangent `level` $level attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tad_UnpackDualOp : Tad_LevelOp<"unpack_dual", [SameOperandsAndResultType]> {
  let summary = "Leaves a forward level with a primal and its tangent";
  let description = [{
    ```mlir
    %y0, %dy = tad.unpack_dual %y level 1 : tensor<2xf64>
    ```
  }];
  let arguments = (ins Tad_Differentiable:$dual, Tad_Natural:$level);
  let results = (outs Tad_Differentiable:$primal, Tad_Differentiable:$tangent);
  let assemblyFormat = "$dual `level` $level attr-dict `:` type($dual)";
}

def Tad_WatchOp : Tad_LevelOp<"watch", [SameOperandsAndResultType]> {
  let summary = "Enters a reverse level";
  let description = [{
    ```mlir
    %w = tad.watch %x level 1 : tensor<3xf64>
    ```
  }];
  let arguments = (ins Tad_Differentiable:$input, Tad_Natural:$level);
  let results = (outs Tad_Differentiable:$result);
  let assemblyFormat = "$input `level` $level attr-dict `:` type($result)";
}

def Tad_BackwardOp : Tad_LevelOp<"backward", [AttrSizedOperandSegments]> {
  let summary = "Leaves a reverse level with the gradients of watched values";
  let description = [{
    Without `seeds` there is one output to differentiate, a float or a tensor of
    rank 0 that holds one. With them, each output has a seed of its type, and the
    results are the vector-Jacobian product. Seeds are constants at this level.
    The op stands in the block of the watches that it names.

    ```mlir
    %ga, %gb = tad.backward %loss wrt %a, %b level 1 : tensor<f64> -> tensor<3xf64>, f64
    %g = tad.backward %y, %z seeds %cy, %cz wrt %w level 1 : tensor<2xf64>, f64 -> tensor<3xf64>
    ```
  }];
  let arguments = (ins Variadic<Tad_Differentiable>:$outputs, Variadic<Tad_Differentiable>:$seeds,
                       Variadic<Tad_Differentiable>:$wrt, Tad_Natural:$level);
  let results = (outs Variadic<Tad_Differentiable>:$gradients);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Tad_BatchOp : Tad_LevelOp<"batch"> {
  let summary = "Enters a batch level with one example of a batch";
  let description = [{
    The example of a batch of rank 1 is a scalar or a tensor of rank 0.

    ```mlir
    %one = tad.batch %xs axis 0 level 1 : tensor<8x3xf64> -> tensor<3xf64>
    ```
  }];
  let arguments = (ins Tad_Tensor:$batch, Tad_Natural:$axis, Tad_Natural:$level);
  let results = (outs Tad_Value:$example);
  let assemblyFormat = [{
    $batch `axis` $axis `level` $level attr-dict `:` type($batch) `->` type($example)
  }];
  let hasVerifier = 1;
}

def Tad_UnbatchOp : Tad_LevelOp<"unbatch"> {
  let summary = "Leaves a batch level with the values of all its examples";
  let description = [{
    Where the batch's size is dynamic, `size` may state it. It must agree with
    the batches that entered the level.

    ```mlir
    %ys = tad.unbatch %y axis 0 level 1 : tensor<f64> -> tensor<8xf64>
    %zs = tad.unbatch %z axis 1 size %n level 1 : tensor<3xf64> -> tensor<3x?xf64>
    ```
  }];
  let arguments = (ins Tad_Value:$example, Optional<Index>:$size,
                       Tad_Natural:$axis, Tad_Natural:$level);
  let results = (outs Tad_Tensor:$batch);
  let assemblyFormat = [{
    $example `axis` $axis (`size` $size^)? `level` $level attr-dict
    `:` type($example) `->` type($batch)
  }];
  let hasVerifier = 1;
}

def Tad_DetachOp : Tad_Op<"detach", [Pure, SameOperandsAndResultType]> {
  let summary = "Makes a value a constant, for one derivative level or for all";
  let description = [{
    Without a level the op survives until lowering, so that it also holds for
    derivatives that are taken later.

    ```mlir
    %c = tad.detach %x level 2 : f64
    %k = tad.detach %x : f64
    ```
  }];
  let arguments = (ins Tad_ValueOrDifferentiable:$input, OptionalAttr<Tad_Natural>:$level);
  let results = (outs Tad_ValueOrDifferentiable:$result);
  let assemblyFormat = "$input (`level` $level^)? attr-dict `:` type($result)";
  let hasFolder = 1;
}

#endif // TENSORAD_DIALECT_LEVELOPS_TD

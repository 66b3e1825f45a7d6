// Reads and writes at positions that are data.

#ifndef TENSORAD_DIALECT_INDEXINGOPS_TD
#define TENSORAD_DIALECT_INDEXINGOPS_TD

include "tensorad/Dialect/Dialect.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"

def Tad_Indices : Variadic<RankedTensorOf<[Index]>>;

def Tad_GatherOp : Tad_Op<"gather",
    [NoMemoryEffect, AllElementTypesMatch<["source", "result"]>,
     AttrSizedOperandSegments]> {
  let summary = "Reads a tensor at positions given by tensors of indices";
  let description = [{
    `coordinates` says, for each dimension of the source, where an element of
    the result gets its coordinate: from that dimension of the result or, for
    -1, from the next tensor of indices. The tensors of indices have one shape,
    and span the result's dimensions `index_dims`. An element with a negative
    index is 0. `sizes` are the result's dynamic sizes.

    ```mlir
    // rows[b, t, c] = table[ids[b, t], c]
    %rows = tad.gather %table[%ids] coordinates [-1, 2] index_dims [0, 1]
        : (tensor<10x3xf32>, tensor<2x4xindex>) -> tensor<2x4x3xf32>
    ```
  }];
  let arguments = (ins Tad_Tensor:$source, Tad_Indices:$indices, Variadic<Index>:$sizes,
                       DenseI64ArrayAttr:$coordinates, DenseI64ArrayAttr:$index_dims);
  let results = (outs Tad_Tensor:$result);
  let assemblyFormat = [{
    $source `[` $indices `]` `coordinates` $coordinates `index_dims` $index_dims
    (`sizes` `(` $sizes^ `)`)? attr-dict `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

def Tad_ScatterAddOp : Tad_Op<"scatter_add",
    [NoMemoryEffect, DestinationStyleOpInterface, AllTypesMatch<["dest", "result"]>,
     AllElementTypesMatch<["values", "dest"]>]> {
  let summary = "Adds values into a tensor at positions given by tensors of indices";
  let description = [{
    The transpose of `tad.gather`, with the same attributes. Positions may
    repeat. An element with a negative index adds nothing.

    ```mlir
    // result = table, then result[ids[b, t], c] += rows[b, t, c]
    %result = tad.scatter_add %rows into %table[%ids] coordinates [-1, 2] index_dims [0, 1]
        : (tensor<2x4x3xf32>, tensor<10x3xf32>, tensor<2x4xindex>) -> tensor<10x3xf32>
    ```
  }];
  let arguments = (ins Tad_Tensor:$values, Tad_Tensor:$dest, Tad_Indices:$indices,
                       DenseI64ArrayAttr:$coordinates, DenseI64ArrayAttr:$index_dims);
  let results = (outs Tad_Tensor:$result);
  let assemblyFormat = [{
    $values `into` $dest `[` $indices `]` `coordinates` $coordinates
    `index_dims` $index_dims attr-dict `:` functional-type(operands, $result)
  }];
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return getDestMutable(); }
  }];
  let hasVerifier = 1;
}

#endif // TENSORAD_DIALECT_INDEXINGOPS_TD

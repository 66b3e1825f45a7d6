// Lookups of rows, and their sparse gradients.

#ifndef TENSORAD_DIALECT_EMBEDDINGOPS_TD
#define TENSORAD_DIALECT_EMBEDDINGOPS_TD

include "tensorad/Dialect/Dialect.td"

def Tad_NaturalOrZero : DefaultValuedAttr<Tad_Natural, "0">;

def Tad_EmbeddingOp : Tad_Op<"embedding",
    [NoMemoryEffect, AllElementTypesMatch<["table", "result"]>]> {
  let summary = "Looks up rows of a table";
  let description = [{
    The result has the shape of the ids, then that of a row. An id that is not
    a row of the table stops the program with an error.

    The row `padding_idx`, which counts from the end if it is negative, is read
    but has no derivative. `scale_grad_by_freq` divides the derivative of each
    row by the number of times that its id occurs.

    ```mlir
    %e = tad.embedding %table[%ids] {padding_idx = 0, scale_grad_by_freq}
        : tensor<10x3xf32>, tensor<2x4xi64> -> tensor<2x4x3xf32>
    ```

    Batching sets the other two attributes. The first `batch_dims` dimensions
    of the ids are examples, whose frequencies are counted apart. The first
    `axis` of those are also the table's, so that each has a table of its own.
  }];
  let arguments = (ins Tad_Tensor:$table, RankedTensorOf<[I32, I64, Index]>:$ids,
                       OptionalAttr<I64Attr>:$padding_idx, UnitAttr:$scale_grad_by_freq,
                       Tad_NaturalOrZero:$batch_dims, Tad_NaturalOrZero:$axis);
  let results = (outs Tad_Tensor:$result);
  let assemblyFormat = [{
    $table `[` $ids `]` attr-dict `:` type($table) `,` type($ids) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tad_SparseRowsOp : Tad_Op<"sparse_rows",
    [NoMemoryEffect, AllElementTypesMatch<["values", "result"]>]> {
  let summary = "A table that is zero but for some rows";
  let description = [{
    The transpose of a lookup: each row of `values` is added to the row of the
    result that its id names. Ids may repeat, and a negative one adds nothing.
    `sizes` are the result's dynamic sizes.

    ```mlir
    %g = tad.sparse_rows %values at %ids
        : tensor<2x4x3xf32>, tensor<2x4xindex> -> tensor<10x3xf32>
    ```
  }];
  let arguments = (ins RankedTensorOf<[AnyFloat]>:$values, RankedTensorOf<[Index]>:$ids,
                       Variadic<Index>:$sizes);
  let results = (outs RankedTensorOf<[AnyFloat]>:$result);
  let assemblyFormat = [{
    $values `at` $ids (`sizes` `(` $sizes^ `)`)? attr-dict
    `:` type($values) `,` type($ids) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tad_UnpackRowsOp : Tad_Op<"unpack_rows",
    [Pure, AllElementTypesMatch<["source", "values"]>]> {
  let summary = "A row-sparse value as its stored rows";
  let description = [{
    Gives the rows that were looked up, ascending and each once, and what they
    hold. Under a batch level they are the rows of any example. Of a dense
    value it gives every row, with a remark that says what made it dense. Rows
    lie along `axis`, which is 0 unless batching has set it.

    ```mlir
    %rows, %values = tad.unpack_rows %g : tensor<10x3xf32> -> tensor<?xi64>, tensor<?x3xf32>
    ```
  }];
  let arguments = (ins RankedTensorOf<[AnyFloat]>:$source, Tad_NaturalOrZero:$axis);
  let results = (outs 1DTensorOf<[I64]>:$rows, RankedTensorOf<[AnyFloat]>:$values);
  let builders = [OpBuilder<(ins "Value":$source, "int64_t":$axis)>];
  let assemblyFormat = [{
    $source attr-dict `:` type($source) `->` type($rows) `,` type($values)
  }];
  let hasVerifier = 1;
}

#endif // TENSORAD_DIALECT_EMBEDDINGOPS_TD

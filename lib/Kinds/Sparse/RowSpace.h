// Computing on some rows of dense tensors, without computing the others.

#ifndef TENSORAD_LIB_KINDS_SPARSE_ROWSPACE_H
#define TENSORAD_LIB_KINDS_SPARSE_ROWSPACE_H

#include "Payload.h"

namespace mlir::tad {

class Sparsifier;

/// An iteration space over the stored rows of a sparse value. It has a loop for
/// each of `sizes`. The loops `indexDims` index `ids`, which gives each point a
/// row of the table.
///
/// A dense tensor is read through an *access map*, from the loops and from that
/// row, as the symbol s0, to a position. So `(d0, d1)[s0] -> (s0, d1)`, with
/// `indexDims` = {0}, reads `tensor[ids[d0], d1]`.
struct RowSpace {
  SmallVector<OpFoldResult> sizes;
  Value ids;
  SmallVector<int64_t> indexDims;
  /// Rewrites the gathers that this builds, whose sources may be sparse too.
  Sparsifier &sparsifier;

  /// The access map for `coordinates`, which are as in `tad.gather`.
  AffineMap getAccessMap(ArrayRef<int64_t> coordinates) const;

  /// The elements of `tensor` at `access`, as an input for a `linalg.generic`
  /// over this space. If an elementwise op or a broadcast defines `tensor`,
  /// that is recomputed for these elements alone, so that the dense one can go.
  Indexed read(OpBuilder &builder, Location loc, Value tensor,
               AffineMap access) const;

  /// A tensor that holds `scalar`, a value of `payload`, for each point. An
  /// input whose value is null is absent, as in `Payload::emit`.
  Value evaluate(OpBuilder &builder, Location loc, const Payload &payload,
                 Value scalar, ArrayRef<Indexed> inputs) const;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_KINDS_SPARSE_ROWSPACE_H

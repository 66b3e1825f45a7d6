// Computing on some rows of dense tensors, without computing the others.

#ifndef TENSORAD_LIB_KINDS_SPARSE_ROWSPACE_H
#define TENSORAD_LIB_KINDS_SPARSE_ROWSPACE_H

#include "Payload.h"

namespace mlir::tad {

class Sparsifier;

/// Loops whose every point has a row: the element of `ids` that the loops
/// `indexDims` name. An address is a map from the loops, and from that row as
/// its one symbol, to a position.
struct RowSpace {
  SmallVector<OpFoldResult> sizes;
  Value ids;
  SmallVector<int64_t> indexDims;
  /// Makes the gathers, which may be of sparse values in turn.
  Sparsifier &sparsifier;

  /// The address of `coordinates`, as in `tad.gather`.
  AffineMap getAddress(ArrayRef<int64_t> coordinates) const;

  /// The elements of `tensor` at `address`, as an input of these loops. What
  /// is computed elementwise, a broadcast above all, is computed anew for them.
  Indexed read(OpBuilder &builder, Location loc, Value tensor,
               AffineMap address) const;

  /// A tensor of `scalar` of `kernel` at each point. An input without a value
  /// is absent.
  Value evaluate(OpBuilder &builder, Location loc, const Kernel &kernel,
                 Value scalar, ArrayRef<Indexed> inputs) const;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_KINDS_SPARSE_ROWSPACE_H

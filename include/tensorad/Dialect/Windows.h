// The windows of convolutions and poolings: indices of the form s*i + d*k.

#ifndef TENSORAD_DIALECT_WINDOWS_H
#define TENSORAD_DIALECT_WINDOWS_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::tad {

/// A loop that moves along one dimension of an image, by `step`.
struct Slide {
  unsigned loop;
  int64_t step;
};

/// The two terms of `index`, if it is a sum of positive multiples of two loops.
std::optional<std::pair<Slide, Slide>> matchSlides(AffineExpr index);

/// Replaces a sum or a product over a long sliding window with a logarithmic
/// number of passes, and says whether `op` was one. JAX writes `cumsum` as a
/// window as long as its operand. The rewriter must stand at `op`.
bool shortenWindow(RewriterBase &rewriter, linalg::LinalgOp op);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_WINDOWS_H

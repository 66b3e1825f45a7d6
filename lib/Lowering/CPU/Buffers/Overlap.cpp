// Shows that a write leaves a slice of the same tensor alone, so that the slice
// need not be copied first:
//
//   %pivots = tensor.extract_slice %a[%k, 0] [1, %n] [1, 1]
//   %rest = linalg.generic ins(%pivots) ...
//   tensor.insert_slice %rest into %a[%k + 1, 0] [%m, %n] [1, 1]

#include "Bufferizer.h"

namespace mlir::tad::cpu {

namespace {
/// The positions that an access touches along one dimension.
struct Span {
  OpFoldResult first, size;
};
} // namespace

/// Fails unless the stride is 1.
static std::optional<Span> getSpan(Operation *access, unsigned dim) {
  if (auto element = dyn_cast<tensor::InsertOp>(access))
    return Span{element.getIndices()[dim], Builder(access).getIndexAttr(1)};
  auto slice = cast<OffsetSizeAndStrideOpInterface>(access);
  if (!isOneInteger(slice.getMixedStrides()[dim]))
    return std::nullopt;
  return Span{slice.getMixedOffsets()[dim], slice.getMixedSizes()[dim]};
}

static bool endsBefore(Span lower, Span upper, Prover &prover, Operation *op) {
  // Both are in range, or else empty, so their gap cannot have wrapped.
  auto wrapping = [](OpFoldResult index) {
    std::optional<int64_t> constant = getConstantIntValue(index);
    return constant ? Index(*constant) : Index::of(cast<Value>(index));
  };
  if (std::optional<int64_t> gap =
          (wrapping(upper.first) - wrapping(lower.first) - wrapping(lower.size))
              .getConstant())
    return *gap >= 0;
  auto exact = [&](OpFoldResult index) {
    return prover.linearize(SymbolicExpr::get(index));
  };
  return prover.isNonNegative(
      exact(upper.first) - exact(lower.first) - exact(lower.size), op);
}

bool Bufferizer::isUntouched(Value alias, Operation *write) {
  assert((isa<tensor::InsertOp, tensor::InsertSliceOp>(write)) &&
         "expected an insertion");
  auto read = alias.getDefiningOp<tensor::ExtractSliceOp>();
  const View &dest = getView(write->getOperand(1));
  if (!read || getView(read.getSource()) != dest)
    return false;
  return llvm::any_of(
      llvm::seq<unsigned>(dest.sizes.size()), [&](unsigned dim) {
        std::optional<Span> from = getSpan(read, dim), to = getSpan(write, dim);
        return from && to &&
               (endsBefore(*from, *to, prover, write) ||
                endsBefore(*to, *from, prover, write));
      });
}

} // namespace mlir::tad::cpu

// Builds run-time checks, and leaves out those that can be proved.

#ifndef TENSORAD_LIB_LOWERING_CHECKS_CHECKBUILDER_H
#define TENSORAD_LIB_LOWERING_CHECKS_CHECKBUILDER_H

#include "Dialect/Analysis/Sizes/IndexingMaps.h"
#include "Dialect/Analysis/Sizes/Prover.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <set>

namespace mlir::tad {

constexpr StringLiteral kOutOfAddresses =
    "out of memory: a tensor has more elements than can be addressed";

/// The base of the passes that insert checks. Each `require` method builds a
/// condition, and a `cf.assert` of it unless the prover shows that it holds. A
/// later proof may rely on an earlier check, so ops are checked in program
/// order.
class CheckBuilder : public OpBuilder::Listener {
public:
  explicit CheckBuilder(MLIRContext *context)
      : b(UnknownLoc::get(context), context, this), prover(tracer) {}

  /// Erases the conditions that were proved. No check may follow.
  void eraseUnused();

protected:
  /// Gives a size of a tensor, or null for one that is not to be checked.
  using SizeFn = function_ref<Value(Value tensor, int64_t dim)>;

  /// Makes `op` the one whose checks are being built, just before it.
  void startChecking(Operation *op);

  Value index(OpFoldResult value) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), value);
  }
  Value index(int64_t value) { return index(b.getIndexAttr(value)); }
  Value size(Value tensor, int64_t dim);
  Value add(Value x, Value y) { return b.createOrFold<arith::AddIOp>(x, y); }
  Value multiply(Value x, Value y) {
    return b.createOrFold<arith::MulIOp>(x, y);
  }
  Value compare(arith::CmpIPredicate predicate, Value x, Value y) {
    return b.createOrFold<arith::CmpIOp>(predicate, x, y);
  }

  /// Requires `condition`, except where `unless` is true. For the prover, it is
  /// the same as all of `nonNegative` being so; with none, no proof is tried.
  void require(Value condition, ArrayRef<SymbolicExpr> nonNegative,
               const Twine &message, Value unless = {});
  void requireEqual(Value x, Value y, const Twine &message);
  void requireAtMost(Value x, Value y, const Twine &message);
  void requireInRange(Value position, Value tensor, int64_t dim,
                      const Twine &what, Value unless = {});
  /// Requires the source of `op` to have the static sizes of its result.
  void requireCastFits(tensor::CastOp op, SizeFn sizeOf);
  /// Requires each of `dims` that a loop alone indexes to have the size of the
  /// first such for its loop. With `trustsProducers`, the ops that made the
  /// operands are taken to have been checked too.
  void requireLoopSizesAgree(ArrayRef<IndexedDim> dims, SizeFn sizeOf,
                             bool trustsProducers);
  /// Rules out the divisions that trap: by zero, and of the least signed
  /// integer by -1.
  void requireValidDivision(Value dividend, Value divisor, bool isSigned);
  void requirePositiveDivisors(AffineMap map, ValueRange operands);
  /// Requires `sizes` not to be negative, and their product to be so small that
  /// the number of bytes cannot wrap around to one that can be allocated.
  void requireAddressable(ArrayRef<OpFoldResult> sizes);
  /// Requires the magnitude of the product to be below `kTooManyElements`, so
  /// that other checks can compute with it without wrapping.
  void requireSmallProduct(ValueRange factors,
                           const Twine &message = kOutOfAddresses);

  ImplicitLocOpBuilder b;
  SizeTracer tracer;
  Prover prover;

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    created.push_back(op);
  }

  Operation *current = nullptr;
  std::vector<Operation *> created;
  /// The shapes that `requireAddressable` has checked in each block, as the
  /// numbers that `sizeNumbers` gives to their sizes.
  std::set<std::pair<std::multiset<size_t>, Block *>> checkedShapes;
  std::unordered_map<SymbolicExpr, size_t, SymbolicExpr::Hash> sizeNumbers;
};

/// Refuses a type whose static sizes would overflow in the compiler itself.
LogicalResult verifyAddressable(Value value);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_CHECKS_CHECKBUILDER_H

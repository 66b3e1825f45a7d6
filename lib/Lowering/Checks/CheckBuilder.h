// The words in which an op's requirements are stated.

#ifndef TENSORAD_LIB_LOWERING_CHECKS_CHECKBUILDER_H
#define TENSORAD_LIB_LOWERING_CHECKS_CHECKBUILDER_H

#include "Dialect/Analysis/Sizes/Prover.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad {

constexpr StringLiteral kOutOfAddresses =
    "out of memory: a tensor has more elements than can be addressed";

/// Checks are first written out, and then kept only if they cannot be proved.
class CheckBuilder : public OpBuilder::Listener {
public:
  explicit CheckBuilder(MLIRContext *context)
      : b(UnknownLoc::get(context), context, this), prover(b) {}

  void eraseUnused();

protected:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    created.push_back(op);
  }

  Value index(OpFoldResult value) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), value);
  }
  Value index(int64_t value) { return index(b.getIndexAttr(value)); }
  Value size(Value tensor, int64_t dim) {
    return index(getSize(b, b.getLoc(), tensor, dim));
  }
  Value add(Value x, Value y) { return b.createOrFold<arith::AddIOp>(x, y); }
  Value multiply(Value x, Value y) {
    return b.createOrFold<arith::MulIOp>(x, y);
  }
  Value compare(arith::CmpIPredicate predicate, Value x, Value y) {
    return b.createOrFold<arith::CmpIOp>(predicate, x, y);
  }

  /// Requires `condition`, which holds if none of `forms` is negative, except
  /// where `unless` is true.
  void require(Value condition, ArrayRef<Linear> forms, const Twine &message,
               Value unless = {});
  void requireEqual(Value x, Value y, const Twine &message);
  void requireAtMost(Value x, Value y, const Twine &message);
  void requireInRange(Value position, Value tensor, int64_t dim,
                      const Twine &what, Value unless = {});
  /// `sizeOf` gives the sizes of the source, or null for one not to be checked.
  void requireCastFits(tensor::CastOp op,
                       function_ref<Value(Value, int64_t)> sizeOf);
  /// A division that is not would trap on most processors.
  void requireDivisible(Value dividend, Value divisor, bool isSigned);
  void requirePositiveDivisors(AffineMap map, ValueRange operands);
  /// The number of bytes must not wrap around to one that can be allocated.
  void requireAddressable(ArrayRef<OpFoldResult> sizes);
  /// Keeps a product far from where the arithmetic of other checks would wrap.
  void requireSmallProduct(ValueRange factors,
                           const Twine &message = kOutOfAddresses);

  ImplicitLocOpBuilder b;
  Prover prover;
  /// The op that is being checked.
  Operation *current = nullptr;

private:
  std::vector<Operation *> created;
  std::set<std::pair<std::multiset<Linear>, Block *>> checkedSizes;
};

/// Refuses a type whose static sizes would overflow in the compiler itself.
LogicalResult verifyAddressable(Value value);

} // namespace mlir::tad

#endif // TENSORAD_LIB_LOWERING_CHECKS_CHECKBUILDER_H

// Loops compare pointers, and vectorizers test whether arrays overlap. A buffer
// that is lifted has no address, so each is given one for such tests, far from
// the others and from all memory.

#include "Dialect/Transforms/Buffers/Lifter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tad::buffers {

namespace {
/// Follows sums of addresses, to see that only their differences matter.
class AddressSums {
public:
  /// Whether all that depends on `sum` stays the same if all addresses shift
  /// alike.
  bool isOnlyCompared(Value sum) {
    return countAddresses(sum) == 0 || !followed.insert(sum).second ||
           llvm::all_of(sum.getUsers(), [&](Operation *user) {
             if (isa<arith::CmpIOp>(user) || isExtreme(user))
               return countAddresses(user->getOperand(0)) ==
                          countAddresses(user->getOperand(1)) &&
                      (!isExtreme(user) || isOnlyCompared(user->getResult(0)));
             return isSum(user) && isOnlyCompared(user->getResult(0));
           });
  }

private:
  static bool isExtreme(Operation *op) {
    return isa<arith::MaxUIOp, arith::MinUIOp, arith::MaxSIOp, arith::MinSIOp>(
        op);
  }

  /// LLVM writes -x - 1 as x ^ -1.
  static bool isSum(Operation *op) {
    return isa<arith::AddIOp, arith::SubIOp>(op) ||
           (isa<arith::XOrIOp>(op) &&
            isConstantIntValue(op->getOperand(1), -1));
  }

  /// How many more addresses `sum` adds than it subtracts.
  int64_t countAddresses(Value sum) {
    Operation *op = sum.getDefiningOp();
    if (op && isExtreme(op))
      return countAddresses(op->getOperand(0));
    if (!op || !isSum(op))
      return isa_and_present<LLVM::PtrToIntOp>(op);
    if (auto known = counts.find(sum); known != counts.end())
      return known->second;
    int64_t x = countAddresses(op->getOperand(0));
    int64_t y = countAddresses(op->getOperand(1));
    if (isa<arith::XOrIOp>(op))
      return counts[sum] = -x;
    return counts[sum] = isa<arith::AddIOp>(op) ? x + y : x - y;
  }

  DenseMap<Value, int64_t> counts;
  DenseSet<Value> followed;
};
} // namespace

Value Lifter::getAddress(Value pointer) {
  if (!isLifted(pointer))
    return LLVM::PtrToIntOp::create(b, b.getI64Type(), lookUp(pointer));
  constexpr int64_t kFirst = int64_t(1) << 62, kApart = int64_t(1) << 44;
  View view = getView(pointer);
  view.pad(b, 1);
  auto all = llvm::make_pointer_range(buffers);
  int64_t number =
      std::distance(all.begin(), llvm::find(all, view.getBuffer()));
  int64_t width = getWidth(view.getBuffer()->type.getElementType());
  OpFoldResult address =
      add(b, multiply(b, view.offsets[0], b.getIndexAttr(width)),
          b.getIndexAttr(kFirst + (number * kApart)));
  return b.createOrFold<arith::IndexCastOp>(b.getI64Type(),
                                            materialize(b, address));
}

bool Lifter::liftAddressOp(Operation *op) {
  if (llvm::none_of(op->getOperands(), [&](Value x) { return isLifted(x); }))
    return false;
  if (auto test = dyn_cast<LLVM::ICmpOp>(op)) {
    Value lhs = getAddress(test.getLhs()), rhs = getAddress(test.getRhs());
    // The two dialects list their predicates in the same order.
    bind(test.getResult(),
         b.createOrFold<arith::CmpIOp>(
             arith::CmpIPredicate(test.getPredicate()), lhs, rhs));
    return true;
  }
  auto cast = dyn_cast<LLVM::PtrToIntOp>(op);
  if (!cast || !cast.getType().isInteger(64) ||
      !AddressSums().isOnlyCompared(cast))
    return false;
  bind(cast.getResult(), getAddress(cast.getArg()));
  return true;
}

} // namespace mlir::tad::buffers

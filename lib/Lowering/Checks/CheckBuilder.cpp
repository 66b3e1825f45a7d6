#include "CheckBuilder.h"
#include "Dialect/Analysis/BitWidth.h"
#include "Hoist.h"
#include "tensorad/Dialect/AffineLowering.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tad {

using arith::CmpIPredicate;

void CheckBuilder::startChecking(Operation *op) {
  current = op;
  b.setLoc(op->getLoc());
  // The terminator of an `scf.forall` may hold nothing but insertions.
  b.setInsertionPoint(isa<tensor::ParallelInsertSliceOp>(op) ? op->getParentOp()
                                                             : op);
}

Value CheckBuilder::size(Value tensor, int64_t dim) {
  SymbolicExpr expr = SymbolicExpr::getSize(tensor, dim);
  Value value = index(tracer.materialize(b, b.getLoc(), expr));
  if (std::optional<Variable> variable = expr.getVariable())
    prover.define(value, *variable);
  return value;
}

void CheckBuilder::require(Value condition, ArrayRef<SymbolicExpr> nonNegative,
                           const Twine &message, Value unless) {
  assert(current && "no op is being checked");
  if (!nonNegative.empty() &&
      llvm::all_of(nonNegative, [&](const SymbolicExpr &expr) {
        return prover.isNonNegative(expr, current);
      }))
    return;
  // A check that is waived in some cases tells later proofs nothing.
  if (unless && !matchPattern(unless, m_Zero()))
    condition = b.createOrFold<arith::OrIOp>(condition, unless);
  else
    for (const SymbolicExpr &expr : nonNegative)
      prover.assume(expr, b.getInsertionBlock());
  if (!matchPattern(condition, m_One()))
    hoistFromLinalg(b, cf::AssertOp::create(b, condition, message.str()));
}

void CheckBuilder::requireEqual(Value x, Value y, const Twine &message) {
  SymbolicExpr gap = prover.linearize(x) - prover.linearize(y);
  require(compare(CmpIPredicate::eq, x, y), {gap, gap * -1},
          "shapes disagree: " + message);
}

void CheckBuilder::requireAtMost(Value x, Value y, const Twine &message) {
  require(compare(CmpIPredicate::sle, x, y),
          prover.linearize(y) - prover.linearize(x), message);
}

void CheckBuilder::requireInRange(Value position, Value tensor, int64_t dim,
                                  const Twine &what, Value unless) {
  Value end = size(tensor, dim);
  SymbolicExpr expr = prover.linearize(position);
  require(compare(CmpIPredicate::ult, position, end),
          {expr, prover.linearize(end) - expr - 1},
          what + llvm::formatv(" is out of range in dimension {0} of {1}", dim,
                               tensor.getType()),
          unless);
}

void CheckBuilder::requireCastFits(tensor::CastOp op, SizeFn sizeOf) {
  auto to = dyn_cast<RankedTensorType>(op.getType());
  if (!to || !isa<RankedTensorType>(op.getSource().getType()))
    return;
  for (int64_t dim = 0; dim < to.getRank(); ++dim)
    if (Value length =
            to.isDynamicDim(dim) ? nullptr : sizeOf(op.getSource(), dim))
      requireEqual(length, index(to.getDimSize(dim)),
                   llvm::formatv("dimension {0} does not fit {1}", dim, to));
}

void CheckBuilder::requireLoopSizesAgree(ArrayRef<IndexedDim> dims,
                                         SizeFn sizeOf, bool trustsProducers) {
  llvm::SmallDenseMap<unsigned, IndexedDim, 8> firstDims;
  for (IndexedDim dim : dims) {
    if (!dim.getLoop())
      continue;
    auto [entry, isFirst] = firstDims.try_emplace(*dim.getLoop(), dim);
    IndexedDim first = entry->second;
    if (isFirst ||
        (trustsProducers && tracer.areEqual(dim.getSize(), first.getSize())))
      continue;
    Value x = sizeOf(dim.getTensor(), dim.dim);
    Value y = sizeOf(first.getTensor(), first.dim);
    assert(x && y && "expected only sizes that can be checked");
    requireEqual(x, y,
                 llvm::formatv("dimension {0} of operand {1} differs from "
                               "dimension {2} of operand {3}",
                               dim.dim, dim.operand->getOperandNumber(),
                               first.dim, first.operand->getOperandNumber()));
  }
}

void CheckBuilder::requireValidDivision(Value dividend, Value divisor,
                                        bool isSigned) {
  Type type = divisor.getType();
  if (!type.isIntOrIndex() ||
      prover.isNonNegative(prover.linearize(divisor) - 1, current))
    return;
  unsigned width = getStorageBitWidth(type);
  auto differs = [&](Value value, const APInt &constant) {
    return compare(
        CmpIPredicate::ne, value,
        arith::ConstantOp::create(b, b.getIntegerAttr(type, constant)));
  };
  require(differs(divisor, APInt::getZero(width)), {},
          "an integer is divided by zero");
  if (isSigned)
    require(b.createOrFold<arith::OrIOp>(
                differs(dividend, APInt::getSignedMinValue(width)),
                differs(divisor, APInt::getAllOnes(width))),
            {}, "an integer division overflows");
}

void CheckBuilder::requirePositiveDivisors(AffineMap map, ValueRange operands) {
  for (AffineExpr divisor : getDivisors(map.getResults()))
    if (!isa<AffineConstantExpr>(divisor))
      requireAtMost(
          index(1),
          affine::expandAffineExpr(b, b.getLoc(), divisor,
                                   operands.take_front(map.getNumDims()),
                                   operands.drop_front(map.getNumDims())),
          "the divisor of an affine expression is not positive");
}

/// Whether `sizes` are distinct dimensions of one existing tensor, and
/// constants with a small product. Their number of bytes then cannot wrap.
static bool isBoundedByExistingTensor(ArrayRef<OpFoldResult> sizes) {
  constexpr double kLargestFactor = 0x1p16;
  double factor = 1;
  SmallVector<tensor::DimOp> queries;
  for (OpFoldResult size : sizes) {
    if (std::optional<int64_t> constant = getConstantIntValue(size)) {
      if (*constant < 0)
        return false;
      factor *= double(*constant);
      continue;
    }
    auto query = cast<Value>(size).getDefiningOp<tensor::DimOp>();
    if (!query || llvm::any_of(queries, [&](tensor::DimOp other) {
          return other.getSource() != query.getSource() ||
                 other.getConstantIndex() == query.getConstantIndex();
        }))
      return false;
    queries.push_back(query);
  }
  return factor <= kLargestFactor;
}

void CheckBuilder::requireAddressable(ArrayRef<OpFoldResult> sizes) {
  if (isBoundedByExistingTensor(sizes))
    return;
  SmallVector<Value> lengths =
      getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes);
  std::multiset<size_t> shape;
  for (Value length : lengths) {
    SymbolicExpr expr = prover.linearize(length);
    shape.insert(
        sizeNumbers.try_emplace(expr, sizeNumbers.size()).first->second);
  }
  if (!checkedShapes.emplace(std::move(shape), b.getInsertionBlock()).second)
    return;
  for (Value length : lengths)
    requireAtMost(index(0), length, "the size of a tensor is negative");
  // A size of 0 counts as 1, since the prover takes each size of a tensor to be
  // below `kTooManyElements` even if the tensor is empty.
  requireSmallProduct(llvm::map_to_vector(lengths, [&](Value length) {
    return b.createOrFold<arith::MaxSIOp>(length, index(1));
  }));
  for (Value length : lengths)
    prover.assumeIsSize(prover.linearize(length), b.getInsertionBlock());
}

void CheckBuilder::requireSmallProduct(ValueRange factors,
                                       const Twine &message) {
  // The product is taken in `f64`, where it cannot wrap.
  auto real = [&](double value) -> Value {
    return arith::ConstantOp::create(b, b.getF64FloatAttr(value));
  };
  Value product = real(1);
  for (Value factor : factors) {
    Value integer = b.createOrFold<arith::IndexCastOp>(b.getI64Type(), factor);
    product = b.createOrFold<arith::MulFOp>(
        product, b.createOrFold<arith::SIToFPOp>(b.getF64Type(), integer));
  }
  Value magnitude = b.createOrFold<math::AbsFOp>(product);
  require(b.createOrFold<arith::CmpFOp>(arith::CmpFPredicate::OLT, magnitude,
                                        real(double(kTooManyElements))),
          {}, message);
}

LogicalResult verifyAddressable(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return success();
  double count = 1;
  for (int64_t size : type.getShape())
    count *= ShapedType::isDynamic(size) ? 1 : double(size);
  if (count >= double(kTooManyElements))
    return emitError(value.getLoc()) << kOutOfAddresses << ": " << type;
  return success();
}

void CheckBuilder::eraseUnused() {
  for (Operation *op : llvm::reverse(created))
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
}

} // namespace mlir::tad

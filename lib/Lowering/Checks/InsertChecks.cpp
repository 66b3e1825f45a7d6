// What each op needs of its sizes and positions, as run-time checks.

#include "IndexingChecker.h"
#include "tensorad/Dialect/Numerical/MatrixOps.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/TripCounts.h"
#include "tensorad/Lowering/BackEndPasses.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tad {
#define GEN_PASS_DEF_INSERTCHECKSPASS
#include "tensorad/Lowering/BackEndPasses.h.inc"

using arith::CmpIPredicate;
using llvm::formatv;

namespace {
class Checker : public IndexingChecker {
public:
  using IndexingChecker::IndexingChecker;
  void check(Operation *op);

  /// The loops whose last step may take their counter past its largest value.
  SmallVector<scf::ForOp> wrappingLoops;

private:
  Value countElements(Value tensor);
  void requireProduct(ArrayRef<OpFoldResult> lengths, Value count,
                      const Twine &message);
  void checkElement(Value tensor, ValueRange position);
  void checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole);
  template <typename Op>
  void checkInsertSlice(Op op);
  void checkNewTensor(Value tensor, ValueRange dynamicSizes);
  void checkOp(tensor::CastOp op);
  void checkOp(tensor::ConcatOp op);
  void checkOp(tensor::ExpandShapeOp op);
  void checkOp(tensor::PadOp op);
  void checkOp(tensor::ReshapeOp op);
  bool areAllBelow(Value positions, Value end);
  void checkOp(ScatterAddOp op);
  void checkOp(scf::ForOp op);
};
} // namespace

void Checker::checkElement(Value tensor, ValueRange position) {
  for (auto [dim, coordinate] : llvm::enumerate(position))
    requireInRange(coordinate, tensor, dim, "an index");
}

void Checker::checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole) {
  // A slice of no elements may stand anywhere.
  Value isEmpty = arith::ConstantIntOp::create(b, 0, 1);
  for (OpFoldResult length : slice.getMixedSizes())
    isEmpty = b.createOrFold<arith::OrIOp>(
        isEmpty, compare(CmpIPredicate::eq, index(length), index(0)));
  for (auto [dim, offset, length, stride] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes(),
                       slice.getMixedStrides())) {
    Value count = index(length);
    requireAtMost(index(0), count, "the size of a slice is negative");
    if (isOneInteger(stride) && !isOneInteger(length)) {
      // `0 <= offset && count <= size - offset` can be proved without knowing
      // that the slice has a last element.
      Value room =
          b.createOrFold<arith::SubIOp>(size(whole, dim), index(offset));
      Value fits = arith::AndIOp::create(
          b, compare(CmpIPredicate::sge, index(offset), index(0)),
          compare(CmpIPredicate::sle, count, room));
      SymbolicExpr first = prover.linearize(index(offset));
      require(fits,
              {first, prover.linearize(size(whole, dim)) - first -
                          prover.linearize(count)},
              formatv("a slice is out of range in dimension {0} of {1}", dim,
                      whole.getType()),
              isEmpty);
      continue;
    }
    Value steps = add(count, index(-1));
    if (!isOneInteger(length))
      requireSmallProduct(
          {b.createOrFold<arith::MaxSIOp>(steps, index(0)), index(stride)},
          formatv("a slice is out of range in dimension {0} of {1}", dim,
                  whole.getType()));
    Value last = add(index(offset), multiply(steps, index(stride)));
    for (Value end : {index(offset), last})
      requireInRange(end, whole, dim, "a slice", isEmpty);
  }
  // With a stride of 0, a slice may be larger than what it is taken from.
  if (mayRepeatElements(slice))
    requireAddressable(slice.getMixedSizes());
}

template <typename Op>
void Checker::checkInsertSlice(Op op) {
  // With no check between them, the producer can write straight into the slice.
  if (auto producer = op.getSource().template getDefiningOp<linalg::LinalgOp>();
      producer && producer == op->getPrevNode() && producer->hasOneUse())
    b.setInsertionPoint(producer);
  checkSlice(op, op.getDest());
  llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t sourceDim = 0;
  for (auto [dim, length] : llvm::enumerate(op.getMixedSizes()))
    if (!dropped[dim])
      requireEqual(size(op.getSource(), sourceDim++), index(length),
                   formatv("the inserted tensor does not fit dimension {0} of "
                           "its slice",
                           dim));
}

void Checker::checkOp(tensor::CastOp op) {
  requireCastFits(op,
                  [&](Value tensor, int64_t dim) { return size(tensor, dim); });
}

void Checker::checkOp(tensor::ConcatOp op) {
  RankedTensorType type = op.getResultType();
  for (int64_t dim = 0; dim < type.getRank(); ++dim) {
    Value total = size(op.getInputs().front(), dim);
    for (Value input : op.getInputs().drop_front()) {
      if (std::cmp_equal(dim, op.getDim()))
        total = add(total, size(input, dim));
      else
        requireEqual(
            size(input, dim), total,
            formatv("the joined tensors differ in dimension {0}", dim));
    }
    if (!type.isDynamicDim(dim))
      requireEqual(total, index(type.getDimSize(dim)),
                   formatv("the joined tensors do not make a {0}", type));
  }
}

void Checker::checkNewTensor(Value tensor, ValueRange dynamicSizes) {
  requireAddressable(getMixedValues(
      cast<ShapedType>(tensor.getType()).getShape(), dynamicSizes, b));
}

/// Requires `lengths` to be valid sizes whose product is `count`.
void Checker::requireProduct(ArrayRef<OpFoldResult> lengths, Value count,
                             const Twine &message) {
  Value product = index(1);
  for (OpFoldResult length : lengths) {
    requireAtMost(index(0), index(length), "the size of a tensor is negative");
    product = multiply(product, index(length));
  }
  // The product could equal `count` merely by wrapping around.
  if (prover.linearize(product) != prover.linearize(count))
    requireAddressable(lengths);
  requireEqual(product, count, message);
}

void Checker::checkOp(tensor::ExpandShapeOp op) {
  SmallVector<OpFoldResult> lengths = op.getMixedOutputShape();
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices())) {
    requireProduct(
        ArrayRef(lengths).slice(group.front(), group.size()),
        size(op.getSrc(), dim),
        formatv("dimension {0} does not split into the given sizes", dim));
  }
}

void Checker::checkOp(tensor::PadOp op) {
  RankedTensorType type = op.getResultType();
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, low, high] :
       llvm::enumerate(op.getMixedLowPad(), op.getMixedHighPad())) {
    for (OpFoldResult amount : {low, high}) {
      requireAtMost(index(0), index(amount), "the padding is negative");
      requireSmallProduct(index(amount));
    }
    Value padded = add(size(op.getSource(), dim), add(index(low), index(high)));
    if (!type.isDynamicDim(dim))
      requireEqual(padded, index(type.getDimSize(dim)),
                   formatv("the padded tensor does not make a {0}", type));
    sizes.push_back(padded);
  }
  if (!llvm::all_of(
          llvm::concat<Value>(op.getLow(), op.getHigh()),
          [](Value amount) { return matchPattern(amount, m_Constant()); }))
    requireAddressable(sizes);
}

Value Checker::countElements(Value tensor) {
  Value count = index(1);
  for (OpFoldResult length : getSizes(b, b.getLoc(), tensor))
    count = multiply(count, index(length));
  return count;
}

void Checker::checkOp(tensor::ReshapeOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getType());
  if (!type || !isa<RankedTensorType>(op.getSource().getType()))
    return;
  SmallVector<OpFoldResult> lengths;
  for (int64_t dim = 0; dim < type.getRank(); ++dim) {
    Value length = getValueOrCreateCastToIndexLike(
        b, b.getLoc(), b.getIndexType(),
        b.createOrFold<tensor::ExtractOp>(op.getShape(), index(dim)));
    if (!type.isDynamicDim(dim))
      requireEqual(length, index(type.getDimSize(dim)),
                   formatv("the new shape does not fit {0}", type));
    lengths.push_back(length);
  }
  requireProduct(lengths, countElements(op.getSource()),
                 "the new shape has another number of elements");
}

/// Whether each element of `positions` is proved to be less than `end` by the
/// body that computes it, as where that clamps the indices of a gather.
bool Checker::areAllBelow(Value positions, Value end) {
  auto producer = positions.getDefiningOp<linalg::GenericOp>();
  if (!producer)
    return false;
  auto result = cast<OpResult>(positions);
  if (!producer.getIndexingMapMatchingResult(result).isPermutation())
    return false;
  Operation *yield = producer.getBody()->getTerminator();
  Value position = yield->getOperand(result.getResultNumber());
  return prover.isNonNegative(
      prover.linearize(end) - prover.linearize(position) - 1, yield);
}

void Checker::checkOp(ScatterAddOp op) {
  for (Value indices : op.getIndices())
    for (auto [dim, valuesDim] : llvm::enumerate(op.getIndexDims()))
      requireEqual(
          size(indices, dim), size(op.getValues(), valuesDim),
          formatv("the indices do not span dimension {0} of the values",
                  valuesDim));
  auto indices = op.getIndices().begin();
  for (auto [dim, coordinate] : llvm::enumerate(op.getCoordinates())) {
    Value end = size(op.getDest(), dim);
    if (coordinate != kIndexed) {
      requireAtMost(size(op.getValues(), coordinate), end,
                    formatv("shapes disagree: the values reach past the end of "
                            "dimension {0}",
                            dim));
      continue;
    }
    Value positions = *indices++;
    if (areAllBelow(positions, end))
      continue;
    SmallVector<Value> counts = getValueOrCreateConstantIndexOp(
        b, b.getLoc(), getSizes(b, b.getLoc(), positions));
    std::string message = formatv(
        "an index is out of range in dimension {0} of {1}", dim, op.getType());
    scf::buildLoopNest(
        b, b.getLoc(), SmallVector<Value>(counts.size(), index(0)), counts,
        SmallVector<Value>(counts.size(), index(1)),
        [&](OpBuilder &inner, Location loc, ValueRange point) {
          // A negative index adds nothing, and is no error.
          Value position =
              tensor::ExtractOp::create(inner, loc, positions, point);
          Value fits = arith::CmpIOp::create(inner, loc, CmpIPredicate::slt,
                                             position, end);
          cf::AssertOp::create(inner, loc, fits, message);
        });
  }
}

void Checker::checkOp(scf::ForOp op) {
  Type type = op.getStep().getType();
  if (!op.getUnsignedCmp())
    requireAtMost(arith::ConstantOp::create(b, b.getOneAttr(type)),
                  op.getStep(), "the step of a loop is not positive");
  // `--tad-lower-to-linalg` has widened any narrower counter with such a step.
  if (isOneInteger(op.getStep()) || !(type.isIndex() || type.isInteger(64)))
    return;
  SymbolicExpr end = prover.linearize(op.getUpperBound());
  SymbolicExpr step = prover.linearize(op.getStep());
  if (!prover.isNonNegative(INT64_MAX - end - step, op) ||
      (op.getUnsignedCmp() &&
       !(prover.isNonNegative(end, op) && prover.isNonNegative(step, op))))
    wrappingLoops.push_back(op);
}

void Checker::check(Operation *op) {
  startChecking(op);
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](linalg::LinalgOp op) { checkIndexing(op); })
      .Case<tensor::CastOp, tensor::ConcatOp, tensor::ExpandShapeOp,
            tensor::PadOp, tensor::ReshapeOp, ScatterAddOp, scf::ForOp>(
          [&](auto op) { checkOp(op); })
      .Case<tensor::EmptyOp, tensor::SplatOp>(
          [&](auto op) { checkNewTensor(op, op.getDynamicSizes()); })
      // A complete Q may be far larger than the matrix.
      .Case([&](QrOp op) {
        ReifiedRankedShapedTypeDims shapes;
        (void)op.reifyResultShapes(b, shapes); // It cannot fail.
        requireAddressable(shapes.front());
      })
      .Case([&](bufferization::AllocTensorOp op) {
        if (!op.getCopy())
          checkNewTensor(op, op.getDynamicSizes());
      })
      .Case([&](tensor::GenerateOp op) {
        checkNewTensor(op, op.getDynamicExtents());
      })
      .Case([&](tensor::DimOp op) {
        if (auto type = dyn_cast<RankedTensorType>(op.getSource().getType()))
          require(
              compare(CmpIPredicate::ult, op.getIndex(), index(type.getRank())),
              {}, formatv("{0} has no such dimension", type));
      })
      .Case([&](tensor::ExtractOp op) {
        checkElement(op.getTensor(), op.getIndices());
      })
      .Case([&](tensor::InsertOp op) {
        checkElement(op.getDest(), op.getIndices());
      })
      .Case([&](tensor::ExtractSliceOp op) { checkSlice(op, op.getSource()); })
      .Case<tensor::InsertSliceOp, tensor::ParallelInsertSliceOp>(
          [&](auto op) { checkInsertSlice(op); })
      .Case<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
            arith::FloorDivSIOp, mlir::index::DivSOp, mlir::index::RemSOp,
            mlir::index::CeilDivSOp, mlir::index::FloorDivSOp>([&](auto op) {
        requireValidDivision(op.getLhs(), op.getRhs(), /*isSigned=*/true);
      })
      .Case<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp,
            mlir::index::DivUOp, mlir::index::RemUOp, mlir::index::CeilDivUOp>(
          [&](auto op) {
            requireValidDivision(op.getLhs(), op.getRhs(), /*isSigned=*/false);
          })
      .Case<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
          [&](auto op) {
            requirePositiveDivisors(op.getMap(), op->getOperands());
          })
      .Case([&](affine::AffineDelinearizeIndexOp op) {
        for (OpFoldResult size : op.getEffectiveBasis())
          requireAtMost(index(1), index(size),
                        "an index is split by a size that is not positive");
      });
}

namespace {
struct InsertChecks : impl::InsertChecksPassBase<InsertChecks> {
  void runOnOperation() override {
    // In this order, an op's checks may rely on those of the ops before it.
    std::vector<Operation *> ops;
    getOperation()->walk<WalkOrder::PreOrder>(
        [&](Operation *op) { ops.push_back(op); });
    Checker checker(&getContext());
    for (Operation *op : llvm::drop_begin(ops)) {
      for (Value value :
           llvm::concat<Value>(op->getOperands(), op->getResults()))
        if (failed(verifyAddressable(value)))
          return signalPassFailure();
      checker.check(op);
    }
    checker.eraseUnused();
    // The proofs took each counter to stay within its bounds. A loop whose last
    // step may wrap is rewritten to count its trips, which makes that true.
    llvm::for_each(checker.wrappingLoops, countTrips);
  }
};
} // namespace

} // namespace mlir::tad

// Rewrites the vector ops that upstream lowers wrongly, or only after a fold,
// into those that it lowers well.

#include "Lowering/LLVM/LoopsToLLVM.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad {

using vector::CombiningKind;

/// The value that leaves any other as it is.
static TypedAttr getNeutral(CombiningKind kind, Type type) {
  using Limits = std::numeric_limits<double>;
  unsigned bits = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                 : type.getIntOrFloatBitWidth();
  switch (kind) {
  case CombiningKind::ADD:
    if (isa<FloatType>(type))
      return FloatAttr::get(type, -0.0);
    [[fallthrough]];
  case CombiningKind::MAXUI:
  case CombiningKind::OR:
  case CombiningKind::XOR:
    return IntegerAttr::get(type, 0);
  case CombiningKind::MUL:
    return Builder(type.getContext()).getOneAttr(type);
  case CombiningKind::AND:
  case CombiningKind::MINUI:
    return IntegerAttr::get(type, APInt::getAllOnes(bits));
  case CombiningKind::MAXSI:
    return IntegerAttr::get(type, APInt::getSignedMinValue(bits));
  case CombiningKind::MINSI:
    return IntegerAttr::get(type, APInt::getSignedMaxValue(bits));
  case CombiningKind::MAXIMUMF:
    return FloatAttr::get(type, -Limits::infinity());
  case CombiningKind::MINIMUMF:
    return FloatAttr::get(type, Limits::infinity());
  case CombiningKind::MAXNUMF:
  case CombiningKind::MINNUMF:
    return FloatAttr::get(type, Limits::quiet_NaN());
  }
  llvm_unreachable("unknown kind");
}

/// Fills the lanes that are masked off with a value that a reduction ignores.
static Value neutralize(ImplicitLocOpBuilder &b, Value input, Value mask,
                        CombiningKind kind) {
  Value neutral = createSplat(b, input.getType(),
                              getNeutral(kind, getElementTypeOrSelf(input)));
  return arith::SelectOp::create(b, mask, input, neutral);
}

static void expandMask(vector::MaskOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value mask = op.getMask();
  auto maskInput = [&](auto reduction) {
    reduction->setOperand(
        0, neutralize(b, reduction->getOperand(0), mask, reduction.getKind()));
    return true;
  };
  auto takeMask = [&](auto access) {
    if (access.getMask())
      mask = arith::AndIOp::create(b, mask, access.getMask());
    access.getMaskMutable().assign(mask);
    return true;
  };
  Block *body = op.getMaskBlock();
  if (!llvm::TypeSwitch<Operation *, bool>(&body->front())
           .Case<vector::ReductionOp, vector::MultiDimReductionOp>(maskInput)
           .Case<vector::TransferReadOp, vector::TransferWriteOp,
                 vector::GatherOp>(takeMask)
           .Default(op.isEmpty()))
    return;

  SmallVector<Value> results(body->getTerminator()->getOperands());
  if (!op.isEmpty())
    body->front().moveBefore(op);
  if (op.hasPassthru())
    results[0] =
        arith::SelectOp::create(b, op.getMask(), results[0], op.getPassthru());
  op.replaceAllUsesWith(results);
  op.erase();
}

void expandVectorMasks(ModuleOp module) { module.walk(expandMask); }

/// Upstream leaves this to a fold, which forgets the accumulator.
static LogicalResult reduceNoDimension(vector::MultiDimReductionOp op,
                                       PatternRewriter &rewriter) {
  if (!op.getReductionDims().empty())
    return failure();
  Value source = op.getSource();
  if (!isa<VectorType>(op.getType()))
    source = vector::ExtractOp::create(rewriter, op.getLoc(), source);
  rewriter.replaceOp(op, vector::makeArithReduction(rewriter, op.getLoc(),
                                                    op.getKind(), source,
                                                    op.getAcc()));
  return success();
}

/// Multiplies at every point of the loops, and then reduces. Upstream lowers
/// few contractions that are not sums.
static LogicalResult expandContraction(vector::ContractionOp op,
                                       PatternRewriter &rewriter) {
  if (op.getKind() == CombiningKind::ADD || op.getLhsType().isScalable() ||
      op.getRhsType().isScalable())
    return failure();
  Operation *root = op.isMasked() ? op.getMaskingOp() : op.getOperation();
  rewriter.setInsertionPoint(root);
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<int64_t> bounds;
  op.getIterationBounds(bounds);
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  auto getLoops = [](AffineMap map) {
    return llvm::map_to_vector(llvm::seq(map.getNumResults()), [&](unsigned i) {
      return int64_t{map.getDimPosition(i)};
    });
  };
  auto getOtherLoops = [&](AffineMap map) {
    return llvm::filter_to_vector(
        llvm::seq<int64_t>(map.getNumDims()),
        [&](int64_t loop) { return !map.isFunctionOfDim(loop); });
  };
  // The products have the result's dimensions first, in its order.
  SmallVector<int64_t> order = getLoops(maps[2]);
  order.append(getOtherLoops(maps[2]));
  auto spread = [&](Value operand, AffineMap map, Type element) -> Value {
    SmallVector<int64_t> loops = getOtherLoops(map);
    loops.append(getLoops(map));
    auto type = VectorType::get(applyPermutation(bounds, loops), element);
    operand = convertNumber(b, operand,
                            cast<VectorType>(operand.getType()).clone(element));
    return vector::TransposeOp::create(
        b, vector::BroadcastOp::create(b, type, operand),
        applyPermutation(invertPermutationVector(loops), order));
  };

  Type element = getElementTypeOrSelf(op.getAcc());
  Value lhs = spread(op.getLhs(), maps[0], element);
  Value rhs = spread(op.getRhs(), maps[1], element);
  Value products =
      vector::makeArithReduction(b, b.getLoc(), CombiningKind::MUL, lhs, rhs);
  if (op.isMasked()) {
    Value mask =
        vector::TransposeOp::create(b, op.getMaskingOp().getMask(), order);
    products = neutralize(b, products, mask, op.getKind());
  }
  SmallVector<bool> isReduced(maps[2].getNumResults(), false);
  isReduced.resize(order.size(), true);
  rewriter.replaceOpWithNewOp<vector::MultiDimReductionOp>(
      root, products, op.getAcc(), isReduced, op.getKind());
  return success();
}

/// LLVM holds the rows of a vector in an array, whose index must be a constant.
/// So each row that a run-time position can name is tried.
template <typename Op>
static LogicalResult chooseRow(Op op, PatternRewriter &rewriter) {
  constexpr bool inserts = std::is_same_v<Op, vector::InsertOp>;
  Value whole = op->getOperand(inserts ? 1 : 0);
  auto type = cast<VectorType>(whole.getType());
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  if (llvm::is_contained(op.getStaticPosition(), Op::kPoisonIndex)) {
    rewriter.replaceOpWithNewOp<ub::PoisonOp>(op, op.getType());
    return success();
  }
  int64_t dim = llvm::find(op.getStaticPosition(), ShapedType::kDynamic) -
                op.getStaticPosition().begin();
  if (!op.hasDynamicPosition() || dim == type.getRank() - 1 ||
      type.getScalableDims()[dim])
    return failure();

  SmallVector<OpFoldResult> position = op.getMixedPosition();
  auto wanted = cast<Value>(position[dim]);
  std::optional<int64_t> known = getConstantIntValue(wanted);
  Value result;
  for (int64_t row : llvm::seq(type.getDimSize(dim))) {
    if (known &&
        row != std::clamp<int64_t>(*known, 0, type.getDimSize(dim) - 1))
      continue;
    position[dim] = b.getIndexAttr(row);
    Value tried;
    if constexpr (inserts)
      tried = Op::create(b, op.getValueToStore(), whole, position);
    else
      tried = Op::create(b, whole, position);
    Value isWanted =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, wanted,
                              arith::ConstantIndexOp::create(b, row));
    result =
        result ? arith::SelectOp::create(b, isWanted, tried, result) : tried;
  }
  rewriter.replaceOp(op, result);
  return success();
}

/// For the elementwise ops that are lowered for one dimension only.
template <typename Op>
static LogicalResult flatten(Op op, PatternRewriter &rewriter) {
  auto shape = dyn_cast<VectorType>(op->getOperand(0).getType());
  if (!shape || shape.getRank() <= 1 || shape.isScalable())
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto getFlatType = [&](Value value) -> Type {
    return VectorType::get(shape.getNumElements(), getElementTypeOrSelf(value));
  };
  SmallVector<Value> operands, results;
  for (Value operand : op->getOperands())
    operands.push_back(
        vector::ShapeCastOp::create(b, getFlatType(operand), operand));
  Operation *flat = clone(
      b, op, llvm::map_to_vector(op->getResults(), getFlatType), operands);
  for (auto [type, result] :
       llvm::zip_equal(op->getResultTypes(), flat->getResults()))
    results.push_back(vector::ShapeCastOp::create(b, type, result));
  rewriter.replaceOp(op, results);
  return success();
}

/// Upstream counts on a fold for this, and would repeat the first lane.
static LogicalResult skipBroadcast(vector::BroadcastOp op,
                                   PatternRewriter &rewriter) {
  if (op.getSourceType() != op.getType())
    return failure();
  rewriter.replaceOp(op, op.getSource());
  return success();
}

/// Upstream folds each element that it moves.
static LogicalResult expandTranspose(vector::TransposeOp op,
                                     PatternRewriter &rewriter) {
  VectorType type = op.getResultVectorType();
  if (type.isScalable())
    return failure();
  auto elements =
      vector::ToElementsOp::create(rewriter, op.getLoc(), op.getVector());
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  SmallVector<int64_t> sourceStrides = applyPermutation(
      computeStrides(op.getSourceVectorType().getShape()), op.getPermutation());
  SmallVector<Value> moved;
  for (int64_t i : llvm::seq(type.getNumElements()))
    moved.push_back(
        elements.getResult(linearize(delinearize(i, strides), sourceStrides)));
  rewriter.replaceOpWithNewOp<vector::FromElementsOp>(op, type, moved);
  return success();
}

template <typename... Ops>
static void addFlattening(RewritePatternSet &patterns) {
  (patterns.add(flatten<Ops>), ...);
}

void addLateVectorExpansions(RewritePatternSet &patterns) {
  patterns.add(skipBroadcast, /*benefit=*/2);
  patterns.add(expandTranspose, /*benefit=*/2);
}

void addVectorExpansions(RewritePatternSet &patterns) {
  patterns.add(reduceNoDimension);
  patterns.add(expandContraction);
  patterns.add(chooseRow<vector::ExtractOp>);
  patterns.add(chooseRow<vector::InsertOp>);
  addFlattening<arith::MulSIExtendedOp, arith::MulUIExtendedOp, math::AbsIOp,
                math::CountLeadingZerosOp, math::CountTrailingZerosOp,
                math::IPowIOp, math::IsFiniteOp, math::IsInfOp, math::IsNaNOp,
                math::IsNormalOp>(patterns);
}

} // namespace mlir::tad

// Rewrites the vector ops that upstream lowers wrongly, or not at all, into
// those that it lowers well.

#include "Dialect/Utils/Numbers.h"
#include "Dialect/Workarounds/Vector.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::tad;
using vector::CombiningKind;

/// Upstream leaves a reduction of no dimension to its fold, which gives `%v`
/// and forgets the accumulator.
///
///   vector.multi_reduction <add>, %v, %acc []  ->  arith.addf %v, %acc
///
/// Reproducer: Vector/empty-reduction.mlir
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

/// Upstream lowers few contractions whose kind is not `add`. This multiplies at
/// every point of the iteration space, and then reduces:
///
///   vector.contract {kind = maximumf} %a, %b, %acc
/// ->
///   %products = arith.mulf (broadcast %a), (broadcast %b)
///   vector.multi_reduction <maximumf>, %products, %acc
///
/// Reproducer: Vector/contraction-kind.mlir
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
  auto broadcast = [&](Value operand, AffineMap map, Type element) -> Value {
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
  Value lhs = broadcast(op.getLhs(), maps[0], element);
  Value rhs = broadcast(op.getRhs(), maps[1], element);
  Value products =
      vector::makeArithReduction(b, b.getLoc(), CombiningKind::MUL, lhs, rhs);
  if (op.isMasked()) {
    Value mask =
        vector::TransposeOp::create(b, op.getMaskingOp().getMask(), order);
    products = workarounds::maskWithIdentity(b, products, mask, op.getKind());
  }
  SmallVector<bool> isReduced(maps[2].getNumResults(), false);
  isReduced.resize(order.size(), true);
  rewriter.replaceOpWithNewOp<vector::MultiDimReductionOp>(
      root, products, op.getAcc(), isReduced, op.getKind());
  return success();
}

/// LLVM holds the rows of a vector in an array, whose index must be a constant,
/// so upstream does not lower a dynamic position other than the innermost. This
/// selects among all the rows:
///
///   vector.extract %v[%i] : vector<2xf64> from vector<2x2xf64>
/// ->
///   arith.select (%i == 1), (vector.extract %v[1]), (vector.extract %v[0])
///
/// Reproducer: Vector/dynamic-row.mlir
template <typename Op>
static LogicalResult selectDynamicRow(Op op, PatternRewriter &rewriter) {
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

/// Some elementwise ops are lowered for vectors of one dimension only.
///
///   math.ctlz %v : vector<2x2xi64>
/// ->
///   vector.shape_cast (math.ctlz (vector.shape_cast %v) : vector<4xi64>)
///
/// Reproducer: Vector/multi-dimensional.mlir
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

template <typename... Ops>
static void addFlattening(RewritePatternSet &patterns) {
  (patterns.add(flatten<Ops>), ...);
}

void workarounds::populateVectorExpansionPatterns(RewritePatternSet &patterns) {
  patterns.add(reduceNoDimension);
  patterns.add(expandContraction);
  patterns.add(selectDynamicRow<vector::ExtractOp>);
  patterns.add(selectDynamicRow<vector::InsertOp>);
  addFlattening<arith::MulSIExtendedOp, arith::MulUIExtendedOp, math::AbsIOp,
                math::CountLeadingZerosOp, math::CountTrailingZerosOp,
                math::IPowIOp, math::IsFiniteOp, math::IsInfOp, math::IsNaNOp,
                math::IsNormalOp>(patterns);
}

#include "ReifiedSize.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"

namespace mlir::tad {

static OpFoldResult reify(OpBuilder &builder, OpResult result, int64_t dim) {
  // This op lacks the interface, though its operand holds its sizes.
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(result.getOwner())) {
    Location loc = reshape.getLoc();
    Value position = arith::ConstantIndexOp::create(builder, loc, dim);
    return getValueOrCreateCastToIndexLike(
        builder, loc, builder.getIndexType(),
        builder.createOrFold<tensor::ExtractOp>(loc, reshape.getShape(),
                                                position));
  }
  auto op = dyn_cast<ReifyRankedShapedTypeOpInterface>(result.getOwner());
  if (!op)
    return nullptr;
  // An op may leave the shape of a result empty, which the default of
  // `reifyDimOfResult` reports as an error. So that one is asked last.
  unsigned number = result.getResultNumber();
  if (ReifiedRankedShapedTypeDims shapes;
      succeeded(op.reifyResultShapes(builder, shapes)))
    return number < shapes.size() && size_t(dim) < shapes[number].size()
               ? shapes[number][dim]
               : OpFoldResult();
  if (auto shape = op.reifyShapeOfResult(builder, number); succeeded(shape))
    return size_t(dim) < shape->size() ? (*shape)[dim] : OpFoldResult();
  return op.reifyDimOfResult(builder, number, dim).value_or(OpFoldResult());
}

ReifiedSize::ReifiedSize(Variable size) {
  assert(size.isSize() && "expected the size of a tensor");
  auto result = dyn_cast<OpResult>(size.value);
  if (!result || !isa<RankedTensorType>(result.getType()) ||
      !result.getOwner()->getBlock())
    return;
  OpBuilder builder(result.getOwner(), this);
  reified = reify(builder, result, size.dim);
  if (reified && !findSlice(result.getOwner()))
    reified = nullptr;
}

ReifiedSize::~ReifiedSize() {
  // A nested op is erased with its parent.
  auto outermost = llvm::filter_to_vector(temporaries, [&](Operation *op) {
    return !temporaries.contains(op->getParentOp());
  });
  for (Operation *op : outermost)
    op->dropAllReferences();
  for (Operation *op : outermost)
    op->erase();
}

/// Fails if the size could not be computed again wherever the result of
/// `described` is available, and without it.
bool ReifiedSize::findSlice(Operation *described) {
  SetVector<Value> needed;
  if (auto value = dyn_cast<Value>(reified))
    needed.insert(value);
  for (Operation *op : llvm::reverse(temporaries)) {
    if (llvm::none_of(op->getResults(),
                      [&](Value result) { return needed.contains(result); }))
      continue;
    if (op->getNumRegions() != 0 || !isMemoryEffectFree(op))
      return false;
    slice.push_back(op);
    // The constant operand of a size is not needed to read or to rebuild it.
    needed.insert_range(matchSizeInProgram(op) ? op->getOperands().take_front()
                                               : op->getOperands());
  }
  std::reverse(slice.begin(), slice.end());
  return llvm::none_of(needed, [&](Value value) {
    return value.getDefiningOp() == described ||
           described->isAncestor(value.getParentBlock()->getParentOp());
  });
}

/// Matches a `tensor.dim` of a tensor that will outlive this object.
std::optional<SymbolicExpr>
ReifiedSize::matchSizeInProgram(Operation *op) const {
  std::optional<SymbolicExpr> size = SymbolicExpr::matchSize(op);
  if (size && temporaries.contains(op->getOperand(0).getDefiningOp()))
    return std::nullopt;
  return size;
}

std::optional<SymbolicExpr> ReifiedSize::evaluate() const {
  assert(reified && "the op does not give this size");
  DenseMap<Value, SymbolicExpr> exprs;
  auto lookup = [&](Value value) {
    return exprs.lookup_or(value, SymbolicExpr::get(value));
  };
  for (Operation *op : slice) {
    if (op->hasTrait<OpTrait::ConstantLike>() &&
        getConstantIntValue(op->getResult(0)))
      continue;
    // A narrower type would wrap sooner than the expression does.
    if (!op->getResult(0).getType().isIndex())
      return std::nullopt;
    std::optional<SymbolicExpr> expr = matchSizeInProgram(op);
    if (!expr)
      expr = isa<arith::IndexCastOp>(op) ? lookup(op->getOperand(0))
                                         : SymbolicExpr::evaluate(op, lookup);
    if (!expr)
      return std::nullopt;
    exprs[op->getResult(0)] = expr->wrap();
  }
  auto value = dyn_cast<Value>(reified);
  return value ? lookup(value) : SymbolicExpr::get(reified);
}

/// Whoever computes with a size composes the `affine.apply` that gives it,
/// which upstream does wrongly if it divides. So such a one is copied as
/// `arith` ops.
static void cloneOp(OpBuilder &builder, Operation *op, IRMapping &copies) {
  auto apply = dyn_cast<affine::AffineApplyOp>(op);
  if (apply && !SymbolicExpr::evaluate(op, SymbolicExpr::get)) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return copies.lookupOrDefault(operand);
    });
    if (auto expanded = affine::expandAffineMap(builder, op->getLoc(),
                                                apply.getMap(), operands))
      return copies.map(op->getResults(), *expanded);
  }
  builder.clone(*op, copies);
}

OpFoldResult ReifiedSize::clone(
    OpBuilder &builder,
    function_ref<OpFoldResult(const SymbolicExpr &)> buildSize) const {
  assert(reified && "the op does not give this size");
  IRMapping copies;
  for (Operation *op : slice) {
    if (std::optional<SymbolicExpr> size = matchSizeInProgram(op))
      copies.map(op->getResult(0),
                 getValueOrCreateConstantIndexOp(builder, op->getLoc(),
                                                 buildSize(*size)));
    else
      cloneOp(builder, op, copies);
  }
  auto value = dyn_cast<Value>(reified);
  return value ? copies.lookupOrDefault(value) : reified;
}

} // namespace mlir::tad

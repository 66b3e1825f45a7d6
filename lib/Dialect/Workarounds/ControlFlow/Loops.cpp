#include "Dialect/Workarounds/Bufferization.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/SparseRows.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

LogicalResult tad::protectChangingShapes(RewriterBase &rewriter,
                                         Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  auto changes = [](Value result) {
    auto type = dyn_cast<RankedTensorType>(result.getType());
    return type && llvm::any_of(llvm::seq(type.getRank()), [&](int64_t dim) {
             return type.isDynamicDim(dim) && !isSizeTraceable(result, dim);
           });
  };
  if (!loop || llvm::none_of(loop.getResults(), changes))
    return success();
  SmallVector<Value> inits = {loop.getLowerBound()};
  llvm::append_range(inits, loop.getInitArgs());
  auto test = [&](OpBuilder &b, Location loc, ValueRange carried) {
    auto less = loop.getUnsignedCmp() ? arith::CmpIPredicate::ult
                                      : arith::CmpIPredicate::slt;
    scf::ConditionOp::create(
        b, loc,
        arith::CmpIOp::create(b, loc, less, carried[0], loop.getUpperBound()),
        carried);
  };
  auto general = scf::WhileOp::create(rewriter, loop.getLoc(),
                                      ValueRange(inits).getTypes(), inits, test,
                                      /*afterBuilder=*/nullptr);
  general.getAfter().takeBody(loop.getRegion());
  rewriter.setInsertionPoint(general.getYieldOp());
  general.getYieldOp()->insertOperands(
      0, createSum(rewriter, loop.getLoc(), general.getAfterArguments()[0],
                   loop.getStep()));
  rewriter.replaceOp(loop, general.getResults().drop_front());
  return success();
}

LogicalResult tad::widenCounter(RewriterBase &rewriter, Operation *op) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || isOneInteger(loop.getStep()))
    return success();
  Value counter = loop.getInductionVar();
  Type narrow = counter.getType(), wide = rewriter.getI64Type();
  if (narrow.isIndex() || narrow.getIntOrFloatBitWidth() >= 64)
    return success();
  Location loc = op->getLoc();
  for (OpOperand &bound : op->getOpOperands().take_front(3))
    bound.set(
        loop.getUnsignedCmp()
            ? rewriter.createOrFold<arith::ExtUIOp>(loc, wide, bound.get())
            : rewriter.createOrFold<arith::ExtSIOp>(loc, wide, bound.get()));
  counter.setType(wide);
  rewriter.setInsertionPointToStart(loop.getBody());
  auto narrowed = arith::TruncIOp::create(rewriter, loc, narrow, counter);
  counter.replaceAllUsesExcept(narrowed, narrowed);
  return success();
}

LogicalResult tad::renumberCases(RewriterBase &rewriter, Operation *op) {
  auto choice = dyn_cast<scf::IndexSwitchOp>(op);
  if (!choice)
    return success();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  auto numbers = llvm::to_vector(llvm::seq<int64_t>(choice.getNumCases()));
  Value key = constant(choice.getNumCases());
  if (llvm::equal(choice.getCases(), numbers))
    key = arith::MinUIOp::create(b, choice.getArg(), key);
  else
    for (auto [label, number] : llvm::zip_equal(choice.getCases(), numbers)) {
      Value matches = arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                            choice.getArg(), constant(label));
      key = arith::SelectOp::create(b, matches, constant(number), key);
    }
  choice.getArgMutable().set(key);
  choice.setCases(numbers);
  return success();
}

LogicalResult tad::switchByBranches(RewriterBase &rewriter, Operation *op) {
  auto choice = dyn_cast<scf::IndexSwitchOp>(op);
  if (!choice || choice.getNumCases() == 0 ||
      llvm::none_of(op->getResultTypes(), llvm::IsaPred<TensorType>))
    return success();
  Location loc = op->getLoc();
  scf::IfOp first, last;
  for (auto [number, region] :
       llvm::zip_equal(choice.getCases(), choice.getCaseRegions())) {
    if (last)
      rewriter.createBlock(&last.getElseRegion());
    Value matches = arith::CmpIOp::create(
        rewriter, loc, arith::CmpIPredicate::eq, choice.getArg(),
        arith::ConstantIndexOp::create(rewriter, loc, number));
    auto branch =
        scf::IfOp::create(rewriter, loc, op->getResultTypes(), matches,
                          /*addThenBlock=*/false, /*addElseBlock=*/false);
    branch.getThenRegion().takeBody(region);
    if (last)
      scf::YieldOp::create(rewriter, loc, branch.getResults());
    else
      first = branch;
    last = branch;
  }
  last.getElseRegion().takeBody(choice.getDefaultRegion());
  rewriter.replaceOp(op, first);
  return success();
}

LogicalResult tad::separateSuccessors(RewriterBase &rewriter, Operation *op) {
  auto branch = dyn_cast<cf::CondBranchOp>(op);
  if (!branch || branch.getTrueDest() != branch.getFalseDest())
    return success();
  Block *detour = rewriter.createBlock(
      op->getParentRegion(), std::next(op->getBlock()->getIterator()));
  cf::BranchOp::create(rewriter, op->getLoc(), branch.getFalseDest(),
                       branch.getFalseDestOperands());
  branch.getFalseDestOperandsMutable().clear();
  op->setSuccessor(detour, 1);
  return success();
}

LogicalResult tad::gatherDynamicReshape(RewriterBase &rewriter, Operation *op) {
  auto reshape = dyn_cast<tensor::ReshapeOp>(op);
  if (!reshape || !hasDynamicShape(reshape.getType()) ||
      !isa<RankedTensorType>(reshape.getSource().getType()))
    return success();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto type = cast<RankedTensorType>(reshape.getType());
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, size] : llvm::enumerate(type.getShape())) {
    Value given = b.createOrFold<tensor::ExtractOp>(
        reshape.getShape(), ValueRange(arith::ConstantIndexOp::create(b, dim)));
    sizes.push_back(ShapedType::isStatic(size)
                        ? OpFoldResult(b.getIndexAttr(size))
                        : getValueOrCreateCastToIndexLike(
                              b, b.getLoc(), b.getIndexType(), given));
  }
  auto asValues = [&](ArrayRef<OpFoldResult> all) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), all);
  };
  SmallVector<Value> to = asValues(sizes);
  SmallVector<Value> from =
      asValues(getSizes(b, b.getLoc(), reshape.getSource()));
  auto read = [&](OpBuilder &b, Location loc, ValueRange) {
    Value flat = arith::ConstantIndexOp::create(b, loc, 0);
    for (auto [index, size] : llvm::zip(createPoint(b, loc, to.size()), to))
      flat = b.createOrFold<arith::AddIOp>(
          loc, b.createOrFold<arith::MulIOp>(loc, flat, size), index);
    SmallVector<Value> position(from.size());
    for (size_t dim : llvm::reverse(llvm::seq(from.size()))) {
      position[dim] = b.createOrFold<arith::RemUIOp>(loc, flat, from[dim]);
      flat = b.createOrFold<arith::DivUIOp>(loc, flat, from[dim]);
    }
    return tensor::ExtractOp::create(b, loc, reshape.getSource(), position);
  };
  Value empty = createEmpty(b, b.getLoc(), sizes, type.getElementType());
  rewriter.replaceOp(
      op, createGeneric(b, b.getLoc(), {}, indexInOrder(empty), read));
  return success();
}

LogicalResult tad::avoidDynamicSplits(RewriterBase &rewriter, Operation *op) {
  auto expand = dyn_cast<tensor::ExpandShapeOp>(op);
  auto isAmbiguous = [&](const ReassociationIndices &group) {
    return llvm::count_if(group, [&](int64_t dim) {
             return expand.getType().isDynamicDim(dim);
           }) > 1;
  };
  if (!expand ||
      (llvm::none_of(expand.getReassociationIndices(), isAmbiguous) &&
       expand.getOutputShape().size() <= expand.getType().getNumDynamicDims()))
    return success();
  Value shape = tensor::FromElementsOp::create(
      rewriter, op->getLoc(),
      getValueOrCreateConstantIndexOp(rewriter, op->getLoc(),
                                      expand.getMixedOutputShape()));
  rewriter.replaceOpWithNewOp<tensor::ReshapeOp>(op, expand.getType(),
                                                 expand.getSrc(), shape);
  return success();
}

/// Whether `op` gives the same bits another element type.
static bool isBitcast(Operation *op) {
  if (!isa<tensor::BitcastOp, UnrealizedConversionCastOp>(op) ||
      op->getNumOperands() != 1 || op->getNumResults() != 1)
    return false;
  auto from = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  auto to = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  return from && to && from.getShape() == to.getShape() &&
         from.getElementType().isIntOrFloat() &&
         to.getElementType().isIntOrFloat() &&
         from.getElementTypeBitWidth() == to.getElementTypeBitWidth();
}

LogicalResult tad::expandBitcast(RewriterBase &rewriter, Operation *op) {
  if (!isBitcast(op))
    return success();
  Type type = getElementTypeOrSelf(op->getResult(0));
  auto convert = [&](OpBuilder &b, Location loc, ValueRange elements) {
    // `arith` takes only signless integers.
    auto signless = [&](Type any) -> Type {
      return any.isInteger() ? b.getIntegerType(any.getIntOrFloatBitWidth())
                             : any;
    };
    auto relabel = [&](Value value, Type to) {
      return value.getType() == to
                 ? value
                 : UnrealizedConversionCastOp::create(b, loc, to, value)
                       .getResult(0);
    };
    Value bits = relabel(elements[0], signless(elements[0].getType()));
    return relabel(b.createOrFold<arith::BitcastOp>(loc, signless(type), bits),
                   type);
  };
  rewriter.replaceOp(
      op, createMap(rewriter, op->getLoc(), op->getOperand(0), type, convert));
  return success();
}

static bool runsBackwards(AffineMap map) {
  bool found = false;
  for (AffineExpr index : map.getResults())
    index.walk([&](AffineExpr term) {
      auto factor = dyn_cast<AffineConstantExpr>(term);
      found |= factor && factor.getValue() < 0;
    });
  return found;
}

LogicalResult tad::gatherReversals(RewriterBase &rewriter, Operation *op) {
  auto copy = dyn_cast<linalg::GenericOp>(op);
  if (!copy || !copy.hasPureTensorSemantics() || !copy.isSingleInputOutput())
    return success();
  SmallVector<AffineMap> maps = copy.getIndexingMapsArray();
  if (!runsBackwards(maps[0]) || !maps[1].isPermutation())
    return success();
  Block &body = *copy.getBody();
  Location loc = op->getLoc();
  rewriter.setInsertionPointToStart(&body);
  SmallVector<Value> point = createPoint(rewriter, loc, copy.getNumLoops());
  body.getArgument(0).replaceAllUsesWith(tensor::ExtractOp::create(
      rewriter, loc, copy.getInputs()[0],
      *affine::expandAffineMap(rewriter, loc, maps[0], point)));
  body.eraseArgument(0);
  copy.getInputsMutable().clear();
  copy.setIndexingMapsAttr(rewriter.getAffineMapArrayAttr(maps[1]));
  return success();
}

LogicalResult tad::unshareEmpties(RewriterBase &rewriter, Operation *op) {
  for (OpOperand &operand : op->getOpOperands())
    if (auto empty = operand.get().getDefiningOp<tensor::EmptyOp>();
        empty && !empty->hasOneUse() &&
        !op->getParentOfType<linalg::LinalgOp>())
      operand.set(rewriter.clone(*empty)->getResult(0));
  return success();
}

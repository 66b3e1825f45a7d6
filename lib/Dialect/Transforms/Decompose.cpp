// Rewrites upstream ops, such as `linalg.softmax` and `tensor.gather`, as
// generics, loops and `arith` ops.

#include "tensorad/Dialect/Decompose.h"
#include "Dialect/Analysis/Sizes/IndexingMaps.h"
#include "Dialect/Utils/Generate.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

LogicalResult tad::decompose(RewriterBase &rewriter, math::ClampFOp op) {
  Value capped = arith::MinimumFOp::create(rewriter, op.getLoc(), op.getValue(),
                                           op.getMax());
  rewriter.replaceOpWithNewOp<arith::MaximumFOp>(op, capped, op.getMin());
  return success();
}

LogicalResult tad::decompose(RewriterBase &rewriter, linalg::SoftmaxOp op) {
  if (!op.hasPureTensorSemantics())
    return op.emitOpError("is supported only on tensors");
  if (!isFloatOrTensor(op.getInput().getType()))
    return op.emitOpError("is supported only on real floats");
  Location loc = op.getLoc();
  Type element = getElementTypeOrSelf(op.getInput());
  SmallVector<OpFoldResult> rowSizes = getSizes(rewriter, loc, op.getInput());
  rowSizes.erase(rowSizes.begin() + op.getDimension());
  Indexed input = indexInOrder(op.getInput());
  AffineMap rowMap = input.map.dropResult(int64_t(op.getDimension()));

  auto reduce = [&](Value values, double identity, ScalarBody combine) {
    Value init = createFilled(rewriter, loc, rowSizes,
                              createScalar(rewriter, loc, element, identity));
    return createGeneric(rewriter, loc, indexInOrder(values), {init, rowMap},
                         combine);
  };
  auto withRows = [&](Value values, Value rows, Value like, ScalarBody body) {
    Value empty =
        createEmpty(rewriter, loc, getSizes(rewriter, loc, like), element);
    return createGeneric(rewriter, loc, {indexInOrder(values), {rows, rowMap}},
                         indexInOrder(empty), body);
  };
  Value top = reduce(input.value, -std::numeric_limits<double>::infinity(),
                     [](OpBuilder &b, Location loc, ValueRange e) {
                       return arith::MaximumFOp::create(b, loc, e[0], e[1]);
                     });
  // The result does not depend on the shift, so no derivative need follow it.
  top = DetachOp::create(rewriter, loc, top, /*level=*/nullptr);
  Value powers =
      withRows(input.value, top, input.value,
               [](OpBuilder &b, Location loc, ValueRange e) {
                 return math::ExpOp::create(
                     b, loc, arith::SubFOp::create(b, loc, e[0], e[1]));
               });
  Value total = reduce(powers, 0, [](OpBuilder &b, Location loc, ValueRange e) {
    return arith::AddFOp::create(b, loc, e[0], e[1]);
  });
  Value result = withRows(powers, total, op.getOutput(),
                          [](OpBuilder &b, Location loc, ValueRange e) {
                            return arith::DivFOp::create(b, loc, e[0], e[1]);
                          });
  rewriter.replaceOp(op,
                     castTo(rewriter, loc, result, op->getResultTypes()[0]));
  return success();
}

/// Where the element at `point` of a `tensor.gather`'s result, or of a
/// `tensor.scatter`'s source, stands in a tensor of rank `rank`.
static SmallVector<Value>
getIndexedPosition(OpBuilder &builder, Location loc, ValueRange point,
                   TypedValue<RankedTensorType> indices,
                   ArrayRef<int64_t> indexedDims, int64_t rank) {
  int64_t numLeading = indices.getType().getRank() - 1;
  bool keepsUnitDims = std::ssize(point) == numLeading + rank;
  auto window = point.drop_front(numLeading).begin();
  SmallVector<Value> position;
  for (int64_t dim = 0; dim < rank; ++dim) {
    const int64_t *found = llvm::find(indexedDims, dim);
    if (found == indexedDims.end()) {
      position.push_back(*window++);
      continue;
    }
    if (keepsUnitDims)
      ++window;
    SmallVector<Value> where = point.take_front(numLeading);
    where.push_back(arith::ConstantIndexOp::create(
        builder, loc, found - indexedDims.begin()));
    position.push_back(getValueOrCreateCastToIndexLike(
        builder, loc, builder.getIndexType(),
        tensor::ExtractOp::create(builder, loc, indices, where)));
  }
  return position;
}

LogicalResult tad::decompose(RewriterBase &rewriter, tensor::GatherOp op) {
  Location loc = op.getLoc();
  RankedTensorType source = op.getSourceType(), type = op.getResultType();
  SmallVector<OpFoldResult> sizes = getSizes(rewriter, loc, op.getIndices());
  sizes.pop_back();
  bool keepsUnitDims = type.getRank() == std::ssize(sizes) + source.getRank();
  for (auto [dim, size] :
       llvm::enumerate(getSizes(rewriter, loc, op.getSource()))) {
    if (!llvm::is_contained(op.getGatherDims(), int64_t(dim)))
      sizes.push_back(size);
    else if (keepsUnitDims)
      sizes.push_back(rewriter.getIndexAttr(1));
  }
  Value empty = createEmpty(rewriter, loc, sizes, type.getElementType());
  rewriter.replaceOp(
      op, createGeneric(rewriter, loc, {}, indexInOrder(empty),
                        [&](OpBuilder &b, Location loc, ValueRange) {
                          return tensor::ExtractOp::create(
                              b, loc, op.getSource(),
                              getIndexedPosition(
                                  b, loc, createPoint(b, loc, type.getRank()),
                                  op.getIndices(), op.getGatherDims(),
                                  source.getRank()));
                        }));
  return success();
}

LogicalResult tad::decompose(RewriterBase &rewriter, tensor::ScatterOp op) {
  Location loc = op.getLoc();
  auto write = [&](OpBuilder &b, Location loc, ValueRange point,
                   ValueRange dest) -> SmallVector<Value> {
    Value element = tensor::ExtractOp::create(b, loc, op.getSource(), point);
    return {tensor::InsertOp::create(
        b, loc, element, dest[0],
        getIndexedPosition(b, loc, point, op.getIndices(), op.getScatterDims(),
                           op.getDestType().getRank()))};
  };
  rewriter.replaceOp(op, createLoopNest(rewriter, loc,
                                        getSizes(rewriter, loc, op.getSource()),
                                        op.getDest(), write));
  return success();
}

LogicalResult tad::decompose(RewriterBase &rewriter, tensor::GenerateOp op) {
  rewriter.replaceOp(op, createGenerated(rewriter, op, op.getBody().front()));
  return success();
}

LogicalResult tad::decompose(RewriterBase &rewriter, tensor::PadOp op) {
  replacePadWithInsertSlice(rewriter, op);
  return success();
}

SmallVector<Value> tad::createLoopNest(OpBuilder &builder, Location loc,
                                       ArrayRef<OpFoldResult> sizes,
                                       ValueRange tensors, PointBody body) {
  SmallVector<Value> zeros(sizes.size(),
                           arith::ConstantIndexOp::create(builder, loc, 0));
  SmallVector<Value> ones(sizes.size(),
                          arith::ConstantIndexOp::create(builder, loc, 1));
  return scf::buildLoopNest(
             builder, loc, zeros,
             getValueOrCreateConstantIndexOp(builder, loc, sizes), ones,
             tensors, body)
      .results;
}

SmallVector<OpFoldResult>
tad::getLoopSizes(linalg::LinalgOp op,
                  function_ref<SmallVector<OpFoldResult>(Value)> sizesOf) {
  SmallVector<OpFoldResult> sizes;
  for (auto [loop, size] : llvm::enumerate(op.getStaticLoopRanges())) {
    sizes.push_back(Builder(op.getContext()).getIndexAttr(size));
    if (ShapedType::isStatic(size))
      continue;
    // Upstream's `mapIterationSpaceDimToOperandDim` is of no use here: it skips
    // every map that is not a projected permutation, such as a convolution's.
    if (auto dims = getDimsOfLoop(op, loop); !dims.empty())
      sizes.back() = sizesOf(dims[0].getTensor())[dims[0].dim];
  }
  return sizes;
}

SmallVector<OpFoldResult> tad::getLoopSizes(OpBuilder &builder,
                                            linalg::LinalgOp op) {
  return getLoopSizes(op, [&](Value operand) {
    return getSizes(builder, op.getLoc(), operand);
  });
}

void tad::decomposeIntoLoops(RewriterBase &rewriter, linalg::LinalgOp op) {
  auto update = [&](OpBuilder &b, Location loc, ValueRange point,
                    ValueRange outputs) {
    auto position = [&](OpOperand &operand) {
      return *affine::expandAffineMap(
          b, loc, op.getMatchingIndexingMap(&operand), point);
    };
    IRMapping mapping;
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
      if (!op.payloadUsesValueFromOperand(operand))
        continue;
      Value value = operand->get();
      if (op.isDpsInit(operand))
        value = outputs[op.getTiedOpResult(operand).getResultNumber()];
      if (!op.isScalar(operand))
        value = tensor::ExtractOp::create(b, loc, value, position(*operand));
      mapping.map(op.getMatchingBlockArgument(operand), value);
    }
    for (Operation &scalar : op.getBlock()->without_terminator())
      b.clone(scalar, mapping);
    // Replace the clones of `linalg.index` with the induction variables.
    op->walk([&](linalg::IndexOp index) {
      if (index->getParentOfType<linalg::LinalgOp>() != op)
        return;
      Value clone = mapping.lookup(index.getResult());
      clone.replaceAllUsesWith(point[index.getDim()]);
      mapping.map(index.getResult(), point[index.getDim()]);
      clone.getDefiningOp()->erase();
    });

    SmallVector<Value> updated;
    for (auto [init, output, yielded] :
         llvm::zip(op.getDpsInitsMutable(), outputs,
                   op.getBlock()->back().getOperands()))
      updated.push_back(tensor::InsertOp::create(
          b, loc, mapping.lookupOrDefault(yielded), output, position(init)));
    return updated;
  };
  rewriter.replaceOp(op, createLoopNest(rewriter, op.getLoc(),
                                        getLoopSizes(rewriter, op),
                                        op.getDpsInits(), update));
}

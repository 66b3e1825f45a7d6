// Takes the reads of linear tensors out of the body of a structured op. Each
// becomes a new input, made by a `tad.gather`, which transposes to a
// scatter-add:
//
//   linalg.generic ins(%ids) { ^bb0(%id): ... tensor.extract %dx[%id] ... }
//
// becomes
//
//   %rows = tad.gather %dx[%ids]
//   linalg.generic ins(%ids, %rows) { ^bb0(%id, %row): ... %row ... }
//
// The same is done for a few reads of a large tensor that an enclosing loop
// changes. The loop then stores what was read, and not the whole tensor.

#include "Linalg.h"
#include "PruningGenericBuilder.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Levels/Reverse.h"

using namespace mlir;
using namespace mlir::tad;

/// Copies what computes `indices` for `read`, from `block` inwards. Where a
/// branch does not reach the read, the indices are -1.
static SmallVector<Value> copyIndices(OpBuilder &builder, Block &block,
                                      Operation *read, ArrayRef<Value> indices,
                                      IRMapping &copies,
                                      const Linearity &linearity) {
  Operation *holder = block.findAncestorOpInBlock(*read);
  for (Operation &op : llvm::make_range(block.begin(), holder->getIterator()))
    if (op.getNumResults() && !linearity.isLinear(&op))
      builder.clone(op, copies);
  if (holder == read)
    return llvm::map_to_vector(
        indices, [&](Value index) { return copies.lookupOrDefault(index); });

  auto branch = cast<scf::IfOp>(holder);
  auto buildArm = [&](Region &region) {
    return [&](OpBuilder &b, Location loc) {
      SmallVector<Value> found(indices.size(),
                               arith::ConstantIndexOp::create(b, loc, -1));
      if (region.isAncestor(read->getParentRegion()))
        found =
            copyIndices(b, region.front(), read, indices, copies, linearity);
      scf::YieldOp::create(b, loc, found);
    };
  };
  return scf::IfOp::create(builder, read->getLoc(),
                           copies.lookupOrDefault(branch.getCondition()),
                           buildArm(branch.getThenRegion()),
                           buildArm(branch.getElseRegion()))
      .getResults();
}

/// For each dimension of what `read` reads: the loop that is its index, or
/// `kIndexed` if the index must be computed.
static SmallVector<int64_t> findCoordinates(linalg::LinalgOp op,
                                            tensor::ExtractOp read) {
  bool isGuarded = read->getBlock() != op.getBlock();
  SmallVector<int64_t> loopSizes = op.getStaticLoopRanges(), coordinates;
  for (auto [index, size] :
       llvm::zip(read.getIndices(), read.getTensor().getType().getShape())) {
    auto loop = index.getDefiningOp<linalg::IndexOp>();
    // A branch may be what keeps the loop's index within the tensor.
    bool isDirect = loop && (!isGuarded || (ShapedType::isStatic(size) &&
                                            loopSizes[loop.getDim()] == size));
    coordinates.push_back(isDirect ? int64_t(loop.getDim()) : kIndexed);
  }
  return coordinates;
}

static Indexed createGather(linalg::LinalgOp op, tensor::ExtractOp read,
                            SplitEngine &engine) {
  Location loc = read.getLoc();
  SmallVector<OpFoldResult> loopSizes = getLoopSizes(engine, op);
  SmallVector<int64_t> coordinates = findCoordinates(op, read);
  if (!llvm::is_contained(coordinates, kIndexed) &&
      llvm::all_of(llvm::enumerate(coordinates),
                   [&](auto entry) {
                     int64_t size =
                         read.getTensor().getType().getDimSize(entry.index());
                     return isConstantIntValue(loopSizes[entry.value()], size);
                   }) &&
      DenseSet<int64_t>(llvm::from_range, coordinates).size() ==
          coordinates.size())
    return indexBy(read.getTensor(), op.getNumLoops(), coordinates);

  SmallVector<Value> computed, indices;
  for (auto [coordinate, index] : llvm::zip(coordinates, read.getIndices()))
    if (coordinate == kIndexed)
      computed.push_back(index);
  SmallVector<int64_t> indexLoops;
  if (!computed.empty()) {
    PruningGenericBuilder builder(engine, loc, loopSizes);
    IRMapping copies;
    for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
      copies.map(
          op.getMatchingBlockArgument(operand),
          builder.read({operand->get(), op.getMatchingIndexingMap(operand)}));
    indices =
        builder.tabulate(copyIndices(builder, *op.getBlock(), read, computed,
                                     copies, engine.getLinearity()),
                         indexLoops);
  }

  // The gather spans only the loops on which the position depends.
  auto loops = llvm::filter_to_vector(
      llvm::seq<int64_t>(op.getNumLoops()), [&](int64_t loop) {
        return llvm::is_contained(indexLoops, loop) ||
               llvm::is_contained(coordinates, loop);
      });
  for (int64_t &loop : llvm::concat<int64_t>(coordinates, indexLoops))
    if (loop != kIndexed)
      loop = llvm::find(loops, loop) - loops.begin();
  SmallVector<OpFoldResult> sizes =
      llvm::map_to_vector(loops, [&](int64_t loop) { return loopSizes[loop]; });
  auto [shape, dynamicSizes] = decomposeMixedValues(sizes);
  Value gathered = GatherOp::create(
      engine, loc, RankedTensorType::get(shape, read.getType()),
      read.getTensor(), indices, dynamicSizes, coordinates, indexLoops);
  if (engine.getLinearity().contains(read.getTensor()))
    engine.getLinearity().insert(gathered);
  noteShape(engine, gathered, sizes);
  return indexBy(gathered, op.getNumLoops(), loops);
}

/// Whether `op` reads far fewer elements than `tensor` has, and a loop around
/// `op` changes `tensor`.
static bool readsLittleOfLoopState(linalg::LinalgOp op, Value tensor) {
  Operation *owner = tensor.getParentBlock()->getParentOp();
  if (op->isAncestor(owner) || !(isa<LoopLikeOpInterface>(owner) ||
                                 owner->getParentOfType<LoopLikeOpInterface>()))
    return false;
  auto estimate = [](ArrayRef<int64_t> shape) {
    double count = 1;
    for (int64_t size : shape)
      count *= ShapedType::isDynamic(size) ? 1e3 : double(size);
    return count;
  };
  return 4 * estimate(op.getStaticLoopRanges()) <=
         estimate(cast<ShapedType>(tensor.getType()).getShape());
}

LogicalResult tad::splitLinalg(linalg::LinalgOp op, SplitEngine &engine) {
  Linearity &linearity = engine.getLinearity();
  if (llvm::any_of(op->getResults(), [&](Value result) {
        return !linearity.contains(result) && !result.use_empty();
      }))
    return linearity.emitNotLinear(op);

  SmallVector<tensor::ExtractOp> reads;
  op->walk([&](tensor::ExtractOp read) {
    if (linearity.contains(read.getTensor()) ||
        (isa<linalg::GenericOp>(*op) && read->getBlock() == op.getBlock() &&
         isNumberOrTensor(read.getType()) &&
         readsLittleOfLoopState(op, read.getTensor())))
      reads.push_back(read);
  });
  if (reads.empty())
    return success();
  auto generic = dyn_cast<linalg::GenericOp>(*op);
  if (!generic)
    return linearity.emitNotLinear(op);
  for (tensor::ExtractOp read : reads) {
    Indexed input = createGather(op, read, engine);
    unsigned position = generic.getNumDpsInputs();
    SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
    maps.insert(maps.begin() + position, input.map);
    generic.setIndexingMapsAttr(engine.getAffineMapArrayAttr(maps));
    generic.getInputsMutable().append(input.value);
    Value element = generic.getBody()->insertArgument(position, read.getType(),
                                                      read.getLoc());
    if (linearity.contains(read.getTensor()))
      linearity.insert(element);
    engine.replaceOp(read, element);
  }
  return success();
}

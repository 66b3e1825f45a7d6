#include "TileLoop.h"

#include "Lowering/CPU/Fusion/Generics.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Slice.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tad::cpu {

static constexpr int64_t untiled = TileableDim::untiled;

namespace {
class TileLoopBuilder {
public:
  TileLoopBuilder(const TileGroup &group, int64_t tileSize)
      : group(group), tileSize(tileSize),
        b(group.members.front().first->getLoc(),
          group.members.back().first->getNextNode()) {}

  void build();

private:
  void moveDeferredOps();
  SmallVector<OpOperand *> findCarriedValues();
  scf::ForOp createLoop();
  TileRange getRange(Value tensor, int64_t dim);
  Slice getTile(Value tensor, int64_t dim);
  void buildMember(const TileableDim &member);

  const TileGroup &group;
  int64_t tileSize;
  ImplicitLocOpBuilder b;
  /// The current tile, in steps of the group's extent.
  TileRange current;
  /// The current tile of a tensor along a dimension.
  DenseMap<std::pair<Value, int64_t>, Value> tiles;
  /// For each result that the loop carries, its latest value.
  llvm::MapVector<Value, Value> carried;
};
} // namespace

/// Moves the deferred ops after the last member. A member that is a view gets a
/// copy there for its outside users, so that the loop has to write only the
/// tensor that it views.
void TileLoopBuilder::moveDeferredOps() {
  SmallVector<Operation *> later(group.deferred.getArrayRef());
  llvm::append_range(later,
                     llvm::make_filter_range(group.members.keys(), isView));
  llvm::sort(later, std::mem_fn(&Operation::isBeforeInBlock));
  SmallVector<Operation *> copies;
  for (Operation *op : later) {
    if (group.deferred.contains(op)) {
      op->moveBefore(&*b.getInsertionPoint());
      continue;
    }
    copies.push_back(b.clone(*op));
    op->getResult(0).replaceUsesWithIf(
        copies.back()->getResult(0), [&](OpOperand &use) {
          return !group.members.contains(use.getOwner());
        });
  }
  for (Operation *copy : llvm::reverse(copies))
    if (copy->use_empty())
      copy->erase();
  b.setInsertionPointAfter(group.members.back().first);
}

/// Fills `carried` with initial values, and returns the uses after the loop. A
/// reduction along the loop starts from its own initial value. A tiled result
/// that is used after the loop is assembled in an empty tensor, and any other
/// never exists whole.
SmallVector<OpOperand *> TileLoopBuilder::findCarriedValues() {
  SmallVector<OpOperand *> laterUses;
  for (Operation *op : group.members.keys()) {
    for (OpResult result : op->getResults()) {
      size_t before = laterUses.size();
      for (OpOperand &use : result.getUses())
        if (!group.members.contains(use.getOwner()))
          laterUses.push_back(&use);
      if (group.getTiledDim(result) == untiled)
        carried[result] =
            cast<linalg::GenericOp>(op).getTiedOpOperand(result)->get();
      else if (laterUses.size() > before)
        carried[result] =
            createEmpty(b, b.getLoc(), getSizes(b, b.getLoc(), result),
                        getElementTypeOrSelf(result));
    }
  }
  return laterUses;
}

/// Creates the loop, and moves into it: sets `b`, `current` and `carried`.
scf::ForOp TileLoopBuilder::createLoop() {
  bool isDynamic = ShapedType::isDynamic(group.extent);
  auto [tensor, dim] = group.extentSource;
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value step = arith::ConstantIndexOp::create(b, tileSize);
  Value end = getValueOrCreateConstantIndexOp(
      b, b.getLoc(),
      isDynamic ? getSize(b, b.getLoc(), tensor, dim)
                : b.getIndexAttr(group.extent));
  auto loop =
      scf::ForOp::create(b, zero, end, step, llvm::to_vector(carried.values()));
  b.setInsertionPointToStart(loop.getBody());
  current = {loop.getInductionVar(), b.getIndexAttr(tileSize)};
  if (isDynamic || group.extent % tileSize != 0)
    current.size = fold<arith::MinSIOp>(
        b, fold<arith::SubIOp>(b, end, current.offset), current.size);
  llvm::copy(loop.getRegionIterArgs(), carried.values().begin());
  return loop;
}

/// Across a reshape, a step of the extent may be several elements.
TileRange TileLoopBuilder::getRange(Value tensor, int64_t dim) {
  if (ShapedType::isDynamic(group.extent))
    return current;
  int64_t size = cast<ShapedType>(tensor.getType()).getDimSize(dim);
  assert(size > 0 && size % group.extent == 0 &&
         "the extent divides each tiled dimension");
  OpFoldResult scale = b.getIndexAttr(size / group.extent);
  return {fold<arith::MulIOp>(b, current.offset, scale),
          fold<arith::MulIOp>(b, current.size, scale)};
}

Slice TileLoopBuilder::getTile(Value tensor, int64_t dim) {
  Slice tile(b, getSizes(b, b.getLoc(), tensor));
  TileRange range = getRange(tensor, dim);
  tile.offsets[dim] = range.offset;
  tile.sizes[dim] = range.size;
  return tile;
}

void TileLoopBuilder::buildMember(const TileableDim &member) {
  Operation *op = member.op;
  b.setLoc(op->getLoc());
  SmallVector<Value> operands(op->getOperands());
  for (auto [operand, dim] : llvm::zip_equal(operands, member.operandDims)) {
    if (dim == untiled)
      continue;
    Value &tile = tiles[{operand, dim}];
    assert((tile || !group.computes(operand)) &&
           "a member needs only the tiles that earlier ones have computed");
    if (!tile)
      tile = getTile(operand, dim).extract(b, b.getLoc(), operand);
    operand = tile;
  }
  // A reduction along the loop goes on from where the last tile left it.
  for (auto [result, dim, init] : llvm::zip_equal(
           op->getResults(), member.resultDims,
           MutableArrayRef(operands).take_back(op->getNumResults())))
    if (dim == untiled)
      init = carried[result];

  Operation *copy =
      cloneOnTile(b, member, operands, [&](Value tensor, int64_t dim) {
        return getRange(tensor, dim);
      });
  for (auto [result, dim, tile] : llvm::zip_equal(
           op->getResults(), member.resultDims, copy->getResults())) {
    tiles[{result, dim}] = tile;
    if (auto *whole = carried.find(result); whole != carried.end())
      whole->second =
          dim == untiled
              ? tile
              : getTile(result, dim).insert(b, b.getLoc(), tile, whole->second);
  }
}

void TileLoopBuilder::build() {
  moveDeferredOps();
  SmallVector<OpOperand *> laterUses = findCarriedValues();
  scf::ForOp loop = createLoop();
  for (const TileableDim *member : group.members.values())
    buildMember(*member);
  // A loop that carries nothing has been given its terminator.
  if (!carried.empty())
    scf::YieldOp::create(b, llvm::to_vector(carried.values()));
  for (OpOperand *use : laterUses)
    use->set(loop.getResult(carried.find(use->get()) - carried.begin()));
}

void buildTileLoop(const TileGroup &group, int64_t tileSize) {
  assert(!group.members.empty() && "expected ops to tile");
  assert(tileSize > 0 && "expected a loop that advances");
  TileLoopBuilder(group, tileSize).build();
}

} // namespace mlir::tad::cpu

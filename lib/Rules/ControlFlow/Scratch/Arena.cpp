#include "Arena.h"
#include "Dialect/Analysis/Walk.h"
#include "Dialect/Utils/Tapes.h"
#include "Rules/ControlFlow/ControlFlow.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Slice.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::isUsedAfter(Value tensor, Operation *op) {
  for (;; op = op->getParentOp()) {
    Block *block = op->getBlock();
    bool isHome = block == tensor.getParentBlock();
    Operation *loop =
        isHome
            ? nullptr
            : dyn_cast<LoopLikeOpInterface>(op->getParentOp()).getOperation();
    for (Operation *user : tensor.getUsers()) {
      Operation *sibling = block->findAncestorOpInBlock(*user);
      if ((sibling && op->isBeforeInBlock(sibling)) ||
          (loop && loop->isProperAncestor(user)))
        return true;
    }
    if (isHome)
      return false;
  }
}

static bool canCarry(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, func::FuncOp>(op) &&
         llvm::all_of(op->getRegions(), [](Region &region) {
           return llvm::hasNItemsOrLess(region, 1);
         });
}

Arena::Arena(Versions &versions, Value group, ArrayRef<func::FuncOp> cycle)
    : cycle(cycle), type(cast<RankedTensorType>(group.getType())) {
  assert(type.getRank() > 0 && "expected a tensor with rows");
  SmallVector<int64_t> shape(type.getShape());
  shape[0] = ShapedType::kDynamic;
  arenaType = type.clone(shape);
  handleType = RankedTensorType::get(type.getRank() + 1,
                                     IndexType::get(type.getContext()));
  for (auto [use, next] : versions.getSteps(group)) {
    consumers.insert(use);
    handles.insert(next);
    if (isa<func::ReturnOp>(use->getOwner()))
      handleResults.insert(
          {use->getOwner()->getParentOp(), use->getOperandNumber()});
  }
}

func::FuncOp Arena::getCallee(Operation *op) const {
  if (auto call = dyn_cast<func::CallOp>(op))
    for (func::FuncOp function : cycle)
      if (function.getName() == call.getCallee())
        return function;
  return nullptr;
}

/// Whether an argument is handed on only to further calls that just read it.
bool Arena::isOnlyRead(Value tensor, DenseSet<Value> &seen) {
  return !seen.insert(tensor).second ||
         llvm::all_of(tensor.getUses(), [&](OpOperand &use) {
           func::FuncOp callee = getCallee(use.getOwner());
           return callee ? isOnlyRead(
                               callee.getArgument(use.getOperandNumber()), seen)
                         : !consumers.contains(&use);
         });
}

bool Arena::needsState(Operation *op) {
  return anyNested(op, [&](Operation *nested) {
    return getCallee(nested) ||
           llvm::any_of(nested->getOpOperands(), [&](OpOperand &use) {
             return consumers.contains(&use);
           });
  });
}

bool Arena::isPossible() {
  for (func::FuncOp function : cycle)
    if (anyNested(function, [&](Operation *op) {
          return op->getNumRegions() && !canCarry(op) &&
                 llvm::any_of(op->getRegions(), [&](Region &region) {
                   return llvm::any_of(region.getOps(), [&](Operation &inner) {
                     return needsState(&inner);
                   });
                 });
        }))
      return false;
  return llvm::all_of(consumers, [&](OpOperand *use) {
    Operation *op = use->getOwner();
    Value tensor = use->get();
    if (!canCarry(op->getParentOp()) || isa<RecordOp>(op) ||
        (isa<RegionBranchOpInterface>(op) && !canCarry(op)))
      return false;
    if (!isHandle(tensor))
      return true;
    DenseSet<Value> seen;
    if (func::FuncOp callee = getCallee(op);
        callee && isOnlyRead(callee.getArgument(use->getOperandNumber()), seen))
      return true;
    return !isUsedAfter(tensor, op) &&
           llvm::none_of(tensor.getUses(), [&](OpOperand &other) {
             return &other != use && op->isAncestor(other.getOwner()) &&
                    (consumers.contains(&other) ||
                     isa<RegionBranchOpInterface>(op));
           });
  });
}

SmallVector<Type> Arena::getTypes(ValueRange values) const {
  SmallVector<Type> types = llvm::map_to_vector(values, [&](Value value) {
    return isHandle(value) ? Type(handleType) : value.getType();
  });
  types.append({arenaType, handleType.getElementType()});
  return types;
}

Arena::State Arena::create(OpBuilder &builder, Location loc) const {
  return {createUndefined(builder, loc, arenaType),
          arith::ConstantIndexOp::create(builder, loc, 0)};
}

/// Also gives the block's handles their type.
Arena::State Arena::addArguments(Block &block, Location loc) const {
  for (BlockArgument argument : block.getArguments())
    if (isHandle(argument))
      argument.setType(handleType);
  return {block.addArgument(arenaType, loc),
          block.addArgument(handleType.getElementType(), loc)};
}

/// The part of the arena that `handle`, of a tensor of `type`, stands for.
static Slice locate(OpBuilder &builder, Value handle, RankedTensorType type) {
  Location loc = handle.getLoc();
  auto getNumber = [&](int64_t position) -> OpFoldResult {
    Value index = arith::ConstantIndexOp::create(builder, loc, position);
    return builder.createOrFold<tensor::ExtractOp>(loc, handle, index);
  };
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, size] : llvm::enumerate(type.getShape()))
    sizes.push_back(ShapedType::isStatic(size) ? builder.getIndexAttr(size)
                                               : getNumber(int64_t(dim) + 1));
  Slice slice(builder, sizes);
  slice.offsets[0] = getNumber(0);
  return slice;
}

static Value addIndices(OpBuilder &builder, Location loc, OpFoldResult x,
                        OpFoldResult y) {
  Value first = getValueOrCreateConstantIndexOp(builder, loc, x);
  return builder.createOrFold<arith::AddIOp>(
      loc, first, getValueOrCreateConstantIndexOp(builder, loc, y));
}

Value Arena::allocate(OpBuilder &builder, Value tensor, State &state) {
  Location loc = tensor.getLoc();
  // Tracing its sizes could lead to ops that have yet to be moved.
  SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(builder, loc, tensor);
  SmallVector<Value> numbers = {state.top};
  llvm::append_range(numbers,
                     getValueOrCreateConstantIndexOp(builder, loc, sizes));
  Value handle = tensor::FromElementsOp::create(builder, loc, numbers);
  handles.insert(handle);
  state.top = addIndices(builder, loc, state.top, sizes[0]);
  Type row = type.getRank() == 1 ? type.getElementType()
                                 : type.clone(type.getShape().drop_front());
  state.contents = reserve(builder, loc, state.contents, state.top, row,
                           ArrayRef(sizes).drop_front());
  if (!tensor.getDefiningOp<tensor::EmptyOp>())
    state.contents = locate(builder, handle, type)
                         .insert(builder, loc, tensor, state.contents);
  return handle;
}

Value Arena::read(OpBuilder &builder, Value handle, Value contents) const {
  Location loc = handle.getLoc();
  return castTo(builder, loc,
                locate(builder, handle, type).extract(builder, loc, contents),
                type);
}

/// The arena's own bounds would let a write reach a neighbour.
static void assertInside(OpBuilder &builder, Location loc, const Slice &part,
                         const Slice &whole) {
  ImplicitLocOpBuilder b(loc, builder);
  auto get = [&](OpFoldResult x) {
    return getValueOrCreateConstantIndexOp(b, loc, x);
  };
  for (auto [offset, size, stride, limit] :
       llvm::zip_equal(part.offsets, part.sizes, part.strides, whole.sizes)) {
    Value steps = addIndices(b, loc, size, b.getIndexAttr(-1));
    Value last = addIndices(b, loc, offset,
                            b.createOrFold<arith::MulIOp>(steps, get(stride)));
    Value highest = b.createOrFold<arith::MaxUIOp>(get(offset), last);
    Value isInside = arith::CmpIOp::create(b, arith::CmpIPredicate::ult,
                                           highest, get(limit));
    Value isEmpty = b.createOrFold<arith::CmpIOp>(
        arith::CmpIPredicate::eq, get(size), get(b.getIndexAttr(0)));
    cf::AssertOp::create(b, b.createOrFold<arith::OrIOp>(isInside, isEmpty),
                         "an index is out of bounds");
  }
}

void Arena::moveUpdate(RewriterBase &rewriter, OpOperand &updated,
                       State &state) {
  Operation *op = updated.getOwner();
  Location loc = op->getLoc();
  Value handle = updated.get();
  OpResult result =
      cast<DestinationStyleOpInterface>(op).getTiedOpResult(&updated);
  rewriter.replaceAllUsesWith(result, handle);
  handles.erase(result);
  rewriter.setInsertionPoint(op);
  Slice whole = locate(rewriter, handle, type);
  if (auto insert = dyn_cast<tensor::InsertOp>(op)) {
    Slice part(rewriter, SmallVector<OpFoldResult>(type.getRank(),
                                                   rewriter.getIndexAttr(1)));
    part.offsets = getAsOpFoldResult(insert.getIndices());
    assertInside(rewriter, loc, part, whole);
    SmallVector<Value> index = insert.getIndices();
    index[0] = addIndices(rewriter, loc, whole.offsets[0], index[0]);
    state.contents = tensor::InsertOp::create(rewriter, loc, insert.getScalar(),
                                              state.contents, index);
  } else if (auto slice = dyn_cast<tensor::InsertSliceOp>(op)) {
    Slice part(rewriter, slice.getMixedSizes());
    part.offsets = slice.getMixedOffsets();
    part.strides = slice.getMixedStrides();
    assertInside(rewriter, loc, part, whole);
    part.offsets[0] =
        addIndices(rewriter, loc, whole.offsets[0], part.offsets[0]);
    state.contents =
        part.insert(rewriter, loc, slice.getSource(), state.contents);
  } else {
    updated.set(read(rewriter, handle, state.contents));
    rewriter.setInsertionPointAfter(op);
    state.contents = whole.insert(rewriter, loc, result, state.contents);
    return;
  }
  rewriter.eraseOp(op);
}

/// Passes the state through a loop, a branch or a call.
void Arena::moveRegions(RewriterBase &rewriter, Operation *op, State &state) {
  bool isBranch = op->getNumRegions() && !isa<LoopLikeOpInterface>(op);
  for (Region &region : op->getRegions()) {
    if (region.empty()) {
      rewriter.createBlock(&region);
      scf::YieldOp::create(rewriter, op->getLoc());
    }
    Block &block = region.front();
    moveBlock(rewriter, block,
              isBranch ? state : addArguments(block, op->getLoc()));
  }
  SmallVector<Value> operands = op->getOperands();
  if (!isBranch)
    operands.append({state.contents, state.top});
  rewriter.setInsertionPoint(op);
  ValueRange results =
      rebuild(rewriter, op, operands, getTypes(op->getResults()))->getResults();
  for (auto [old, result] : llvm::zip(op->getResults(), results))
    if (handles.erase(old))
      handles.insert(result);
  state = {results[results.size() - 2], results.back()};
  rewriter.replaceOp(op, results.drop_back(2));
}

void Arena::moveOp(RewriterBase &rewriter, Operation *op, State &state) {
  bool passesState = getCallee(op) || (canCarry(op) && needsState(op));
  SmallVector<OpOperand *> consumed;
  rewriter.setInsertionPoint(op);
  op->walk<WalkOrder::PreOrder>([&](Operation *user) {
    for (OpOperand &use : user->getOpOperands()) {
      if (consumers.erase(&use))
        consumed.push_back(&use);
      else if (isHandle(use.get()))
        use.set(read(rewriter, use.get(), state.contents));
    }
    return passesState ? WalkResult::skip() : WalkResult::advance();
  });
  for (OpOperand *use : consumed)
    if (!isHandle(use->get()))
      use->set(allocate(rewriter, use->get(), state));
  if (passesState)
    moveRegions(rewriter, op, state);
  else if (!op->hasTrait<OpTrait::IsTerminator>())
    for (OpOperand *use : consumed)
      moveUpdate(rewriter, *use, state);
}

/// If `op` reads a slice that is copied to a new tensor, that gets its rows
/// first. A later rewrite may sink the read to the write, and to keep the arena
/// as it was before it grew would take a copy of it.
void Arena::allocateTarget(OpBuilder &builder, Operation *op, State &state) {
  if (!isa<tensor::ExtractSliceOp>(op) || !op->hasOneUse())
    return;
  auto write = dyn_cast<tensor::InsertSliceOp>(*op->user_begin());
  if (!write || write->getBlock() != op->getBlock())
    return;
  OpOperand &target = write.getDestMutable();
  Operation *maker = target.get().getDefiningOp();
  if (!consumers.contains(&target) || isHandle(target.get()) || !maker ||
      maker->getBlock() != op->getBlock() || !maker->isBeforeInBlock(op))
    return;
  builder.setInsertionPoint(op);
  target.set(allocate(builder, target.get(), state));
}

/// The rows that the block takes are free after it, up to the last that it
/// hands on.
void Arena::moveBlock(RewriterBase &rewriter, Block &block, State state) {
  Value top = state.top;
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    allocateTarget(rewriter, op, state);
    moveOp(rewriter, op, state);
  }
  Operation *exit = block.getTerminator();
  Location loc = exit->getLoc();
  rewriter.setInsertionPoint(exit);
  for (Value value : exit->getOperands()) {
    if (!isHandle(value))
      continue;
    Slice kept = locate(rewriter, value, type);
    top = arith::MaxSIOp::create(
        rewriter, loc, top,
        addIndices(rewriter, loc, kept.offsets[0], kept.sizes[0]));
  }
  exit->insertOperands(exit->getNumOperands(), {state.contents, top});
}

void Arena::moveLoop(RewriterBase &rewriter, Operation *loop) {
  rewriter.setInsertionPoint(loop);
  State state = create(rewriter, loop->getLoc());
  moveOp(rewriter, loop, state);
}

void Arena::moveCycle(RewriterBase &rewriter) {
  for (func::FuncOp function : cycle) {
    Block &body = function.front();
    moveBlock(rewriter, body, addArguments(body, function.getLoc()));
    function.removeArgAttrsAttr();
    function.removeResAttrsAttr();
    function.setType(rewriter.getFunctionType(body.getArgumentTypes(),
                                              body.back().getOperandTypes()));
  }
}

void Arena::enterCycle(OpBuilder &builder, func::FuncOp callee,
                       SmallVector<Value> &operands) {
  State state = create(builder, callee.getLoc());
  for (auto [argument, operand] : llvm::zip(callee.getArguments(), operands))
    if (isHandle(argument))
      operand = allocate(builder, operand, state);
  operands.append({state.contents, state.top});
}

void Arena::leaveCycle(OpBuilder &builder, func::FuncOp callee,
                       SmallVector<Value> &results) const {
  results.pop_back();
  Value contents = results.pop_back_val();
  for (auto [number, result] : llvm::enumerate(results))
    if (handleResults.contains({callee, number}))
      result = read(builder, result, contents);
}

#include "tensorad/Levels/Reverse.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Levels/JvpEngine.h"
#include "tensorad/Levels/RemoveLevels.h"
#include "tensorad/Levels/SplitEngine.h"
#include "tensorad/Levels/TransposeEngine.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::tad;

static bool hasShapeNote(Value value) {
  return llvm::any_of(value.getUsers(), llvm::IsaPred<ShapeNoteOp>);
}

void tad::noteShape(OpBuilder &builder, Value linear,
                    ArrayRef<OpFoldResult> sizes) {
  if (!hasDynamicShape(linear.getType()) || hasShapeNote(linear))
    return;
  assert(std::ssize(sizes) == cast<ShapedType>(linear.getType()).getRank() &&
         "expected a size for each dimension");
  SmallVector<Value> dynamic;
  for (auto [size, extent] :
       llvm::zip(sizes, cast<ShapedType>(linear.getType()).getShape()))
    if (ShapedType::isDynamic(extent))
      dynamic.push_back(
          getValueOrCreateConstantIndexOp(builder, linear.getLoc(), size));
  ShapeNoteOp::create(builder, linear.getLoc(), linear, dynamic);
}

std::optional<SmallVector<OpFoldResult>> tad::findNotedShape(Value linear) {
  for (Operation *user : linear.getUsers())
    if (auto note = dyn_cast<ShapeNoteOp>(user))
      return getMixedValues(note.getValue().getType().getShape(),
                            note.getSizes(), linear.getContext());
  return std::nullopt;
}

bool tad::isPlaceholder(Operation *op) {
  return isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 0;
}

Value tad::createPlaceholder(OpBuilder &builder, Location loc, Type type,
                             ArrayRef<OpFoldResult> sizes) {
  Value placeholder =
      UnrealizedConversionCastOp::create(builder, loc, type, ValueRange())
          .getResult(0);
  noteShape(builder, placeholder, sizes);
  return placeholder;
}

/// Notes the sizes of the linear `value`, and gives each op that uses only its
/// shape a `tensor.empty` of those sizes. That keeps the op out of the linear
/// computation, which is never run.
static void replaceShapeUses(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return;
  OpBuilder builder(value.getContext());
  Location loc = value.getLoc();
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(value.getUses()));
  if (!type.hasStaticShape() && !hasShapeNote(value)) {
    builder.setInsertionPointAfterValue(value);
    noteShape(builder, value, getSizes(builder, loc, value));
  }
  for (OpOperand *use : uses) {
    if (!isUsedForShapeOnly(*use))
      continue;
    builder.setInsertionPoint(use->getOwner());
    use->set(tensor::EmptyOp::create(builder, loc, type,
                                     getDynamicSizes(builder, loc, value)));
  }
}

/// Replaces each of `exits`, whose outputs are linear in its `wrt`, by the
/// transpose of that function, and erases the linear ops.
static LogicalResult transposeExits(Block &block, ArrayRef<Operation *> exits,
                                    Operation *customRule) {
  SmallVector<Value> placeholders;
  for (Operation *exit : exits)
    llvm::append_range(placeholders, cast<BackwardOp>(exit).getWrt());
  DenseSet<Operation *> isExit(llvm::from_range, exits);
  Linearity linearity(
      Dependence(block, Flow::Derivative,
                 [&](Operation *op) { return isExit.contains(op); })
          .findDependents(placeholders),
      customRule);

  SmallVector<Value> inOrder;
  block.walk<WalkOrder::PreOrder>([&](Operation *op) {
    for (Region &region : op->getRegions())
      llvm::append_range(inOrder, region.getArguments());
    llvm::append_range(inOrder, op->getResults());
  });
  for (Value value : inOrder)
    if (linearity.contains(value))
      replaceShapeUses(value);

  MLIRContext *context = block.getParentOp()->getContext();
  if (failed(SplitEngine(linearity, context).split(block)))
    return failure();
  SmallVector<Operation *> linearOps;
  for (Operation &op : block)
    if (!isExit.contains(&op) && linearity.isLinear(&op))
      linearOps.push_back(&op);

  for (Operation *exit : exits) {
    auto backward = cast<BackwardOp>(exit);
    TransposeEngine engine(linearity, context);
    engine.setInsertionPoint(exit);
    for (auto [position, output] : llvm::enumerate(backward.getOutputs())) {
      Value seed = backward.getSeeds().empty()
                       ? createConstantLike(engine, exit->getLoc(), output, 1)
                       : backward.getSeeds()[position];
      if (failed(engine.accumulate(exit, output, seed)))
        return failure();
    }
    if (failed(engine.transpose(linearOps)))
      return failure();
    exit->replaceAllUsesWith(
        llvm::map_to_vector(backward.getWrt(), [&](Value placeholder) {
          return engine.getCotangentOrZero(placeholder);
        }));
    exit->erase();
  }
  for (Operation *op : llvm::reverse(linearOps))
    op->erase();
  // Notes are left on the tangents that turned out to be constant.
  block.walk([](ShapeNoteOp note) { note.erase(); });
  return success();
}

LogicalResult tad::removeReverseLevel(const Level &level, Path &path,
                                      LevelRemover &remover) {
  assert(level.kind == LevelKind::Reverse && "expected a reverse level");
  MLIRContext *context = level.entries.front()->getContext();
  if (failed(JvpEngine(path, remover, context).run(level)))
    return failure();
  return transposeExits(*level.block, level.exits, /*customRule=*/nullptr);
}

FailureOr<SmallVector<Value>>
tad::transposeFunction(OpBuilder &builder, Operation *user,
                       func::FuncOp function, ValueRange residuals,
                       ArrayRef<SmallVector<OpFoldResult>> sizes,
                       ArrayRef<Value> cotangents) {
  if (function.isExternal())
    return user->emitError("this mode needs the transpose of the rule @")
           << function.getName()
           << ", which is external; give the call a rule for each mode";
  if (failed(checkInlinable(user, function)))
    return failure();

  // Inline the function into a temporary block, as if between a watch and a
  // backward, transpose it there, and splice what is left into the caller.
  Location loc = user->getLoc();
  TypeRange linearTypes =
      function.getArgumentTypes().drop_front(residuals.size());
  auto holder = scf::ExecuteRegionOp::create(builder, loc, linearTypes);
  Block &block = holder.getRegion().emplaceBlock();
  OpBuilder inside = OpBuilder::atBlockEnd(&block);
  SmallVector<Value> arguments(residuals), outputs, seeds;
  for (auto [type, shape] : llvm::zip_equal(linearTypes, sizes))
    arguments.push_back(createPlaceholder(inside, loc, type, shape));
  for (auto [output, cotangent] :
       llvm::zip_equal(inlineBody(inside, function, arguments), cotangents)) {
    if (!cotangent)
      continue;
    outputs.push_back(output);
    seeds.push_back(cotangent);
  }
  auto exit = BackwardOp::create(
      inside, loc, linearTypes, outputs, seeds,
      ValueRange(arguments).drop_front(residuals.size()), /*level=*/0);
  auto yield = scf::YieldOp::create(inside, loc, exit.getResults());

  Level level = {&block, /*number=*/0, LevelKind::Reverse, {}, {exit}};
  if (failed(expandPath(level)) ||
      failed(transposeExits(block, level.exits, user)))
    return failure();
  SmallVector<Value> results = yield.getOperands();
  yield.erase();
  holder->getBlock()->getOperations().splice(holder->getIterator(),
                                             block.getOperations());
  holder.erase();
  return results;
}

#include "PruningGenericBuilder.h"
#include "tensorad/Dialect/Simplify.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::tad;

PruningGenericBuilder::PruningGenericBuilder(OpBuilder &outer, Location loc,
                                             ArrayRef<OpFoldResult> loopSizes)
    : GenericBuilderBase(outer, loc, loopSizes),
      holder(scf::ExecuteRegionOp::create(outer, loc, TypeRange())),
      eraser(outer.getContext(), outer.getListener()) {
  startBody(holder.getRegion());
}

PruningGenericBuilder::~PruningGenericBuilder() { eraser.eraseOp(holder); }

Value PruningGenericBuilder::read(Indexed input) {
  if (!isa<RankedTensorType>(input.value.getType()))
    return input.value;
  for (const Operand &known : inputs)
    if (known.value == input.value && known.map == input.map)
      return known.element;
  return addInput(input);
}

IRMapping PruningGenericBuilder::copyBody(linalg::LinalgOp op) {
  IRMapping copies;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    Indexed source{operand->get(), op.getMatchingIndexingMap(operand)};
    // The running element of an output has a tangent of its own, so it cannot
    // share an argument with an input that reads the same tensor.
    copies.map(op.getMatchingBlockArgument(operand),
               op.isDpsInit(operand) ? addInput(source) : read(source));
  }
  for (Operation &scalar : op.getBlock()->without_terminator())
    if (!isa<cf::AssertOp>(scalar))
      clone(scalar, copies);
  return copies;
}

void PruningGenericBuilder::terminateAndPrune(ValueRange yielded) {
  setInsertionPointToEnd(&getBody());
  linalg::YieldOp::create(*this, loc, yielded);
  eraseDeadOps(eraser, getBody());
  llvm::erase_if(inputs,
                 [](Operand &input) { return input.element.use_empty(); });
}

linalg::GenericOp
PruningGenericBuilder::build(ArrayRef<utils::IteratorType> iterators) {
  for (int64_t loop : findLoopsWithoutSize())
    addSizeInput(loop);
  return createOp(iterators);
}

linalg::GenericOp
PruningGenericBuilder::finish(ValueRange yielded,
                              ArrayRef<utils::IteratorType> iterators) {
  assert(yielded.size() == outputs.size() &&
         "expected a value for each result");
  terminateAndPrune(yielded);
  return build(iterators);
}

Value PruningGenericBuilder::finish(Value yielded) {
  return finish(yielded, inferIteratorTypes()).getResult(0);
}

ValueRange PruningGenericBuilder::tabulate(ValueRange yielded,
                                           SmallVectorImpl<int64_t> &loops) {
  assert(outputs.empty() && loops.empty() && "both are chosen here");
  terminateAndPrune(yielded);
  llvm::SmallBitVector unused(sizes.size(), true);
  for (const Operand &input : inputs)
    unused &= getUnusedDimsBitVector(input.map);
  getBody().walk([&](linalg::IndexOp index) { unused.reset(index.getDim()); });

  llvm::append_range(loops, (~unused).set_bits());
  for (Operand &input : inputs)
    input.map = compressDims(input.map, unused);
  getBody().walk([&](linalg::IndexOp index) {
    index.setDim(llvm::find(loops, int64_t(index.getDim())) - loops.begin());
  });
  sizes = llvm::map_to_vector(loops, [&](int64_t loop) { return sizes[loop]; });
  for (Value value : yielded)
    write(indexInOrder(createEmpty(outer, loc, sizes, value.getType())));
  return build(inferIteratorTypes()).getResults();
}

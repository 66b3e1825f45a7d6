#include "PruningGenericBuilder.h"
#include "tensorad/Dialect/Simplify.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;
using namespace mlir::tad;

PruningGenericBuilder::PruningGenericBuilder(OpBuilder &outer, Location loc,
                                             ArrayRef<OpFoldResult> loopSizes)
    : OpBuilder(outer.getContext()), outer(outer), loc(loc),
      loopSizes(loopSizes),
      holder(scf::ExecuteRegionOp::create(outer, loc, TypeRange())) {
  createBlock(&holder.getRegion());
}

PruningGenericBuilder::~PruningGenericBuilder() { holder.erase(); }

Value PruningGenericBuilder::read(Indexed input) {
  if (!isa<RankedTensorType>(input.value.getType()))
    return input.value;
  for (const Operand &known : inputs)
    if (known.value == input.value && known.map == input.map)
      return known.element;
  return addInput(input);
}

Value PruningGenericBuilder::addInput(Indexed input) {
  inputs.push_back(
      {input, getBody().addArgument(getElementTypeOrSelf(input.value), loc)});
  return inputs.back().element;
}

Value PruningGenericBuilder::write(Indexed output) {
  outputs.push_back(
      {output, getBody().addArgument(getElementTypeOrSelf(output.value), loc)});
  return outputs.back().element;
}

IRMapping PruningGenericBuilder::copyBody(linalg::LinalgOp op) {
  IRMapping copies;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs()) {
    Indexed source{operand->get(), op.getMatchingIndexingMap(operand)};
    // A running value differs from an input that reads the same tensor.
    copies.map(op.getMatchingBlockArgument(operand),
               op.isDpsInit(operand) ? addInput(source) : read(source));
  }
  for (Operation &scalar : op.getBlock()->without_terminator())
    if (!isa<cf::AssertOp>(scalar))
      clone(scalar, copies);
  return copies;
}

void PruningGenericBuilder::terminate(ValueRange yielded) {
  setInsertionPointToEnd(&getBody());
  linalg::YieldOp::create(*this, loc, yielded);
  eraseDeadOps(getBody());
  llvm::erase_if(inputs,
                 [](Operand &input) { return input.element.use_empty(); });
}

linalg::GenericOp
PruningGenericBuilder::build(ArrayRef<utils::IteratorType> iterators) {
  // A loop takes its trip count from an operand that it alone indexes.
  for (auto [loop, size] : llvm::enumerate(loopSizes)) {
    auto bounds = [index = getAffineDimExpr(loop)](const Operand &operand) {
      return llvm::is_contained(operand.map.getResults(), index);
    };
    if (llvm::none_of(inputs, bounds) && llvm::none_of(outputs, bounds))
      read(indexBy(createEmpty(outer, loc, size, getF32Type()),
                   loopSizes.size(), int64_t(loop)));
  }
  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (const Operand &operand : llvm::concat<Operand>(inputs, outputs)) {
    values.push_back(operand.value);
    maps.push_back(operand.map);
  }
  ValueRange inits = ValueRange(values).take_back(outputs.size());
  return linalg::GenericOp::create(
      outer, loc, inits.getTypes(),
      ValueRange(values).take_front(inputs.size()), inits, maps, iterators,
      [&](OpBuilder &builder, Location, ValueRange elements) {
        for (auto [operand, element] :
             llvm::zip(llvm::concat<Operand>(inputs, outputs), elements))
          operand.element.replaceAllUsesWith(element);
        Block *body = builder.getBlock();
        body->getOperations().splice(body->end(), getBody().getOperations());
      });
}

linalg::GenericOp
PruningGenericBuilder::finish(ValueRange yielded,
                              ArrayRef<utils::IteratorType> iterators) {
  terminate(yielded);
  return build(iterators);
}

Value PruningGenericBuilder::finish(Value yielded) {
  return finish(yielded, getIteratorsFor(outputs.front().map)).getResult(0);
}

ValueRange PruningGenericBuilder::tabulate(ValueRange yielded,
                                           SmallVectorImpl<int64_t> &loops) {
  terminate(yielded);
  llvm::SmallBitVector unused(loopSizes.size(), true);
  for (const Operand &input : inputs)
    unused &= getUnusedDimsBitVector(input.map);
  getBody().walk([&](linalg::IndexOp index) { unused.reset(index.getDim()); });

  llvm::append_range(loops, (~unused).set_bits());
  for (Operand &input : inputs)
    input.map = compressDims(input.map, unused);
  getBody().walk([&](linalg::IndexOp index) {
    index.setDim(llvm::find(loops, int64_t(index.getDim())) - loops.begin());
  });
  loopSizes =
      llvm::map_to_vector(loops, [&](int64_t loop) { return loopSizes[loop]; });
  for (Value value : yielded)
    write(indexInOrder(createEmpty(outer, loc, loopSizes, value.getType())));
  return build(getIteratorsFor(outputs.front().map)).getResults();
}

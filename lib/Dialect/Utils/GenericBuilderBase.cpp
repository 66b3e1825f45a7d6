#include "GenericBuilderBase.h"

using namespace mlir;
using namespace mlir::tad;

void GenericBuilderBase::startBody(Region &region) {
  assert(!body && "the body has already been started");
  body = createBlock(&region);
}

GenericBuilderBase::Operand GenericBuilderBase::createOperand(Indexed operand) {
  assert(operand.map.getNumDims() == sizes.size() &&
         "an indexing map has a dimension for each loop");
  return {operand,
          getBody().addArgument(getElementTypeOrSelf(operand.value), loc)};
}

Value GenericBuilderBase::addInput(Indexed input) {
  return inputs.emplace_back(createOperand(input)).element;
}

Value GenericBuilderBase::addOutput(Indexed output) {
  return outputs.emplace_back(createOperand(output)).element;
}

SmallVector<int64_t> GenericBuilderBase::findLoopsWithoutSize() const {
  llvm::SmallBitVector lacksSize(sizes.size(), true);
  for (const Operand &operand : llvm::concat<const Operand>(inputs, outputs))
    for (AffineExpr index : operand.map.getResults())
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        lacksSize.reset(loop.getPosition());
  return llvm::to_vector_of<int64_t>(lacksSize.set_bits());
}

void GenericBuilderBase::addSizeInput(ArrayRef<int64_t> loops) {
  SmallVector<OpFoldResult> shape =
      llvm::map_to_vector(loops, [&](int64_t loop) { return sizes[loop]; });
  addInput(indexBy(createEmpty(outer, loc, shape, getF32Type()), sizes.size(),
                   loops));
}

SmallVector<utils::IteratorType>
GenericBuilderBase::inferIteratorTypes() const {
  SmallVector<utils::IteratorType> iterators(sizes.size(),
                                             utils::IteratorType::parallel);
  for (const Operand &output : outputs)
    for (auto [iterator, forOutput] :
         llvm::zip_equal(iterators, getIteratorsFor(output.map)))
      if (forOutput == utils::IteratorType::reduction)
        iterator = forOutput;
  return iterators;
}

linalg::GenericOp
GenericBuilderBase::createOp(ArrayRef<utils::IteratorType> iterators) {
  assert(getBody().mightHaveTerminator() && "the body yields nothing");
  assert(iterators.size() == sizes.size() && "expected a type for each loop");
  assert(findLoopsWithoutSize().empty() && "a loop has no trip count");
  SmallVector<Value> values;
  SmallVector<AffineMap> maps;
  for (const Operand &operand : llvm::concat<Operand>(inputs, outputs)) {
    values.push_back(operand.value);
    maps.push_back(operand.map);
  }
  auto moveBody = [&](OpBuilder &builder, Location, ValueRange elements) {
    for (auto [operand, element] :
         llvm::zip(llvm::concat<Operand>(inputs, outputs), elements))
      operand.element.replaceAllUsesWith(element);
    Block *block = builder.getBlock();
    block->getOperations().splice(block->end(), getBody().getOperations());
  };
  ValueRange inits = ValueRange(values).take_back(outputs.size());
  return linalg::GenericOp::create(outer, loc, inits.getTypes(),
                                   ValueRange(values).take_front(inputs.size()),
                                   inits, maps, iterators, moveBody);
}

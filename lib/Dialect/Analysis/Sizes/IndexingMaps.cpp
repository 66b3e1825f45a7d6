#include "IndexingMaps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::tad;

std::optional<unsigned> IndexedDim::getLoop() const {
  auto loop = dyn_cast<AffineDimExpr>(index);
  return loop ? std::optional(loop.getPosition()) : std::nullopt;
}

SmallVector<IndexedDim, 8> tad::getIndexedDims(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  assert((structured || op->hasTrait<OpTrait::Elementwise>()) &&
         "expected an op with indexing maps");
  SmallVector<IndexedDim, 8> dims;
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map;
    if (structured)
      map = structured.getMatchingIndexingMap(&operand);
    else if (auto type = dyn_cast<RankedTensorType>(operand.get().getType()))
      map = AffineMap::getMultiDimIdentityMap(type.getRank(), op->getContext());
    for (int64_t dim = 0; map && dim < map.getNumResults(); ++dim)
      dims.push_back({&operand, dim, map.getResult(dim)});
  }
  return dims;
}

SmallVector<IndexedDim, 8> tad::getDimsOfLoop(Operation *op, unsigned loop) {
  SmallVector<IndexedDim, 8> dims = getIndexedDims(op);
  llvm::erase_if(dims, [&](IndexedDim dim) { return dim.getLoop() != loop; });
  return dims;
}

std::optional<SymbolicExpr> tad::evaluateIndex(AffineExpr index) {
  bool hasSymbols = false;
  auto expr = SymbolicExpr::evaluate(index, [&](AffineExpr leaf) {
    auto loop = dyn_cast<AffineDimExpr>(leaf);
    hasSymbols |= !loop;
    return Variable{nullptr, loop ? loop.getPosition() : 0};
  });
  return expr && !hasSymbols && expr->wrap().isLinear() ? expr : std::nullopt;
}

std::optional<SmallVector<int64_t>> tad::getLinearForm(AffineExpr index,
                                                       unsigned numLoops) {
  SmallVector<int64_t> form(numLoops + 1);
  // Nearly every index is a plain loop.
  if (auto loop = dyn_cast<AffineDimExpr>(index)) {
    form[loop.getPosition()] = 1;
    return form;
  }
  std::optional<SymbolicExpr> expr = evaluateIndex(index);
  if (!expr)
    return std::nullopt;
  for (const auto &[coefficient, variables] : expr->getTerms())
    form[variables.front().dim] = int64_t(coefficient);
  form.back() = int64_t(expr->getConstantTerm());
  return form;
}

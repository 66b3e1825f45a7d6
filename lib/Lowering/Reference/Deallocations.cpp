#include "Deallocations.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using bufferization::DeallocOp;

static void lowerClone(bufferization::CloneOp op) {
  auto type = dyn_cast<MemRefType>(op.getType());
  if (!type || !type.getLayout().isIdentity())
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  SmallVector<Value> sizes;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      sizes.push_back(memref::DimOp::create(b, op.getInput(), dim));
  Value copy = memref::AllocOp::create(b, type, sizes);
  memref::CopyOp::create(b, op.getInput(), copy);
  op.replaceAllUsesWith(copy);
  op.erase();
}

void tad::expandReallocs(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  memref::populateExpandReallocPatterns(patterns, /*emitDeallocs=*/false);
  walkAndApplyPatterns(module, std::move(patterns));
}

LogicalResult tad::lowerDeallocations(ModuleOp module) {
  SmallVector<Operation *> deallocs;
  bufferization::DeallocHelperMap helpers;
  simplifyDeallocations(module);
  module.walk(lowerClone);
  module.walk([&](DeallocOp op) { deallocs.push_back(op); });
  for (Operation *op : deallocs) {
    Operation *scope = SymbolTable::getNearestSymbolTable(op);
    if (cast<DeallocOp>(op).getMemrefs().size() <= 1 || helpers.contains(scope))
      continue;
    OpBuilder b(op->getContext());
    SymbolTable table(scope);
    helpers[scope] = bufferization::buildDeallocationLibraryFunction(
        b, scope->getLoc(), table);
  }
  RewritePatternSet patterns(module.getContext());
  bufferization::populateBufferizationDeallocLoweringPattern(patterns, helpers);
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal(
      [](Operation *op) { return !isa<DeallocOp>(op); });
  return applyPartialConversion(deallocs, target, std::move(patterns));
}

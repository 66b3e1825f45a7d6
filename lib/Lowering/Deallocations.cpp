#include "Deallocations.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using bufferization::DeallocOp;

/// Drops each buffer of `op` that is not owned, and frees by itself each that
/// shares no origin with another operand.
static void splitOffBuffers(DeallocOp op, const BufferViewFlowAnalysis &flow) {
  SmallVector<Value> buffers, conditions;
  for (auto [buffer, isOwned] :
       llvm::zip_equal(op.getMemrefs(), op.getConditions())) {
    if (matchPattern(isOwned, m_Zero()))
      continue;
    buffers.push_back(buffer);
    conditions.push_back(isOwned);
  }

  // A callee returns buffers of its own. Any other op might return any buffer.
  DenseMap<Value, unsigned> numUses;
  DenseMap<Value, SmallVector<Value, 2>> origins;
  bool anyIsUnknown = false;
  for (Value buffer : llvm::concat<Value>(buffers, op.getRetained())) {
    origins[buffer].clear();
    for (Value origin : flow.resolveReverse(buffer)) {
      if (!flow.mayBeTerminalBuffer(origin))
        continue;
      origins[buffer].push_back(origin);
      ++numUses[origin];
      auto argument = dyn_cast<BlockArgument>(origin);
      anyIsUnknown |=
          argument
              ? !isa<FunctionOpInterface>(argument.getOwner()->getParentOp())
              : !isa<memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp,
                     bufferization::CloneOp, CallOpInterface>(
                    origin.getDefiningOp());
    }
  }
  OpBuilder builder(op);
  builder.setInsertionPointAfter(op);
  op.getMemrefsMutable().clear();
  op.getConditionsMutable().clear();
  for (auto [buffer, isOwned] : llvm::zip_equal(buffers, conditions)) {
    if (!anyIsUnknown && llvm::all_of(origins[buffer], [&](Value origin) {
          return numUses[origin] == 1 &&
                 origin.getDefiningOp<memref::AllocOp>();
        })) {
      DeallocOp::create(builder, op.getLoc(), buffer, isOwned, ValueRange());
      continue;
    }
    op.getMemrefsMutable().append(buffer);
    op.getConditionsMutable().append(isOwned);
  }
}

/// Spares each op the comparisons of pointers that are known to differ.
static void simplifyDeallocations(ModuleOp module) {
  BufferViewFlowAnalysis flow(module);
  SmallVector<DeallocOp> ops;
  module.walk([&](DeallocOp op) { ops.push_back(op); });
  for (DeallocOp op : ops)
    splitOffBuffers(op, flow);
}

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

#include "FusionPass.h"

#include "Generics.h"
#include "Lowering/CPU/Fallback/Support.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/RegionKindInterface.h"

namespace mlir::tad::cpu {

void FusionPass::runOnOperation() {
  rewrite(getOperation());
  if (!isVerified)
    markAllAnalysesPreserved();
}

SmallVector<Block *> getStraightLineBlocks(ModuleOp module) {
  SmallVector<Block *> blocks;
  module.walk([&](Block *block) {
    if (block->getParent()->hasOneBlock() &&
        isa<func::FuncOp, scf::ForOp, scf::WhileOp, scf::IfOp,
            scf::IndexSwitchOp, scf::ExecuteRegionOp>(block->getParentOp()) &&
        !block->getParentOp()->getParentOfType<linalg::LinalgOp>())
      blocks.push_back(block);
  });
  return blocks;
}

bool isKernelTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding())
    return false;
  Type element = tensor.getElementType();
  // `--tad-cpu-prepare` makes integers signless.
  return isKernelElementType(element) && element.isSignlessIntOrIndexOrFloat();
}

bool isKernel(linalg::GenericOp op) {
  // In a graph region, such as a module's, an op may be its own producer.
  return op && !mayBeGraphRegion(*op->getParentRegion()) &&
         llvm::all_of(op->getOperandTypes(), isKernelTensor) &&
         hasKernelForm(op);
}

bool isPrepared(linalg::GenericOp op) {
  return isKernel(op) && llvm::none_of(op->getOperandTypes(), [](Type type) {
           return llvm::is_contained(cast<ShapedType>(type).getShape(), 1);
         });
}

} // namespace mlir::tad::cpu

#include "tensorad/Dialect/Ops.h"
#include "tensorad/Lowering/ToLinalg.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::tad {
#define GEN_PASS_DEF_LOWERTOSAPASS
#include "tensorad/Lowering/ToLinalg.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;

static bool isTosa(Operation *op) {
  return op->getName().getDialectNamespace() == "tosa";
}

static bool holdsTosa(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return isTosa(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
struct LowerTosa : tad::impl::LowerTosaPassBase<LowerTosa> {
  LogicalResult lower(func::FuncOp function) {
    // Not upstream's pipeline, which canonicalizes: see `simplify`.
    OpPassManager passes(func::FuncOp::getOperationName());
    passes.addPass(createTosaToSCFPass());
    passes.addPass(tosa::createTosaOptionalDecompositionsPass());
    passes.addPass(tosa::createTosaToLinalgNamed());
    passes.addPass(tosa::createTosaToLinalg());
    passes.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
    passes.addPass(createTosaToTensorPass());
    if (failed(runPipeline(passes, function)))
      return failure();
    // The shapes that the lowered ops took as operands.
    function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
      if (isTosa(op) && isOpTriviallyDead(op))
        op->erase();
    });
    return success();
  }

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (holdsTosa(function) && failed(lower(function)))
        return signalPassFailure();
  }
};
} // namespace

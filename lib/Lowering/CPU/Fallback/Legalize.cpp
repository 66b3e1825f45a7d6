// Rewrites what the tuned back end does not know, but has an equivalent for, so
// that it needs no fallback.

#include "Legalize.h"
#include "Dialect/IR/Compatibility.h"

#include "Dialect/Analysis/Walk.h"
#include "Support.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Transforms/Lifting.h"
#include "tensorad/Lowering/CPU/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPULEGALIZEPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// Whether `type` has an encoding that bufferization would ignore. That of a
/// sparse tensor is the only one that says how its elements are stored.
static bool hasIgnoredEncoding(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getEncoding() &&
         tensor.getEncoding().getDialect().getNamespace() != "sparse_tensor";
}

/// `tensor<4xf32, "any">` becomes `tensor<4xf32>`.
static void dropEncodings(ModuleOp module) {
  auto givesEncoding = [](Operation *op) {
    auto function = dyn_cast<func::FuncOp>(op);
    return llvm::any_of(function ? TypeRange(function.getArgumentTypes())
                                 : TypeRange(op->getResultTypes()),
                        hasIgnoredEncoding);
  };
  if (!anyNested(module, givesEncoding))
    return;
  AttrTypeReplacer replacer;
  replacer.addReplacement([](RankedTensorType type) -> Type {
    return hasIgnoredEncoding(type) ? type.dropEncoding() : type;
  });
  replacer.addReplacement(
      [&](compat::DenseTypedElementsAttr elements) -> Attribute {
        return elements.reshape(
            cast<ShapedType>(replacer.replace(elements.getType())));
      });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// The processor has one memory, and a tensor in another space could not be
/// passed to a call. If there is such a tensor, `memref<4xf32, 1>` becomes
/// `memref<4xf32>`.
static void dropMemorySpaces(ModuleOp module) {
  auto hasSpace = [](Type type) {
    auto memref = dyn_cast<BaseMemRefType>(type);
    return memref && memref.getMemorySpace();
  };
  bool found = false;
  module.walk([&](Operation *op) {
    if (auto alloc = dyn_cast<bufferization::AllocTensorOp>(op))
      found |= alloc.removeMemorySpaceAttr() != nullptr;
    else if (isa<bufferization::ToTensorOp, bufferization::ToBufferOp>(op))
      found |= hasSpace(op->getOperand(0).getType()) ||
               hasSpace(op->getResult(0).getType());
  });
  if (!found)
    return;
  AttrTypeReplacer replacer;
  replacer.addReplacement([](MemRefType type) -> Type {
    return MemRefType::get(type.getShape(), type.getElementType(),
                           type.getLayout());
  });
  replacer.addReplacement([](UnrankedMemRefType type) -> Type {
    return UnrankedMemRefType::get(type.getElementType(), Attribute());
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// What stands for a poison tensor, which no bufferization knows.
static Value createUndefined(OpBuilder &b, Location loc, TensorType type) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  if (!ranked)
    ranked = RankedTensorType::get({0}, type.getElementType());
  SmallVector<Value> sizes(ranked.getNumDynamicDims(),
                           arith::ConstantIndexOp::create(b, loc, 0));
  Value empty = tensor::EmptyOp::create(b, loc, ranked, sizes);
  return ranked == type ? empty : tensor::CastOp::create(b, loc, type, empty);
}

static void replacePoisonTensors(ModuleOp module) {
  module.walk([](ub::PoisonOp op) {
    auto type = dyn_cast<TensorType>(op.getType());
    if (!type)
      return;
    IRRewriter rewriter(op);
    rewriter.replaceOp(op, createUndefined(rewriter, op.getLoc(), type));
  });
}

/// Turns `cf` branches into `scf` ops, in the functions that hold tensors.
static LogicalResult liftBranches(ModuleOp module) {
  WalkResult lifted = module.walk([](func::FuncOp function) -> WalkResult {
    if (!involvesTensors(function))
      return success();
    // An `llvm.func` that has been inlined brings its own branches.
    if (llvm::hasNItemsOrMore(function.getBody(), 2))
      liftLLVMOps(function);
    return liftControlFlow(function);
  });
  return failure(lifted.wasInterrupted());
}

void decomposeTensorLoops(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  module.walk([&](Operation *op) {
    if (!isa<scf::ForallOp, scf::ParallelOp, affine::AffineForOp,
             affine::AffineIfOp, affine::AffineParallelOp>(op) ||
        !involvesTensors(op))
      return;
    rewriter.setInsertionPoint(op);
    (void)decomposeLoop(rewriter, op);
  });
}

namespace {
struct Legalize : impl::CpuLegalizePassBase<Legalize> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    dropEncodings(module);
    dropMemorySpaces(module);
    if (failed(liftBranches(module)))
      return signalPassFailure();
    decomposeTensorLoops(module);
    replacePoisonTensors(module);
  }
};
} // namespace

} // namespace mlir::tad::cpu

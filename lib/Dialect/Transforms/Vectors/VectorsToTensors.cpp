// A vector is a small tensor. As one it has every rule, can be batched and fits
// on a tape, so vectors need none of those:
//
//   %v = vector.transfer_read %x[%i]         %v = tensor.extract_slice %x[%i]
//   %w = arith.mulf %v, %v             ->    %w = arith.mulf %v, %v
//   %s = vector.reduction <add>, %w          %s = linalg.generic ins(%w)
//
// Ops are converted in order. A bridge stands for each vector that is gone
// until its users have been converted too.

#include "Bridges.h"
#include "TensorBuilder.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Numerical/SpecialFunction.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Transforms/Lifting.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::tad {
#define GEN_PASS_DEF_VECTORSTOTENSORSPASS
#include "tensorad/Dialect/Transforms/Lifting.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;

TensorBuilder::TensorBuilder(Operation *op)
    : ImplicitLocOpBuilder(op->getLoc(), op) {
  if (auto masking = dyn_cast<vector::MaskOp>(op))
    enclosingMask = masking.getMask();
}

/// The tensor that a bridge made `vector` of, or null.
static Value findBridgedTensor(Value vector) {
  auto read = vector.getDefiningOp<vector::TransferReadOp>();
  return isBridge(read) ? read.getBase() : Value();
}

Value TensorBuilder::getTensor(Value value) {
  // Poison in a lane that nobody reads would still reach a sum of cotangents.
  if (value.getDefiningOp<ub::PoisonOp>() &&
      value.getType().isIntOrIndexOrFloat())
    return createScalar(*this, getLoc(), value.getType(), 0);
  if (!hasTensorForm(value.getType()))
    return value;
  if (Value tensor = findBridgedTensor(value))
    return tensor;
  return createTensorFromVector(*this, getLoc(), value);
}

Value TensorBuilder::getMask(Value ownMask) {
  Value outer = enclosingMask ? getTensor(enclosingMask) : Value();
  Value own = ownMask ? getTensor(ownMask) : Value();
  if (outer && own)
    return arith::AndIOp::create(*this, outer, own);
  return outer ? outer : own;
}

/// Whether `op` means the same on tensors as on vectors.
static bool takesTensorsToo(Operation *op) {
  return isa<scf::ForOp, scf::WhileOp, scf::IfOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, CheckpointOp, ChainMulOp, DetachOp>(op) ||
         isSpecialFunction(op) ||
         (isa_and_nonnull<arith::ArithDialect, math::MathDialect>(
              op->getDialect()) &&
          op->hasTrait<OpTrait::Tensorizable>());
}

/// Gives `op` tensors for its vectors, in place. Returns whether it had any.
static bool retype(Operation *op) {
  bool changed = false;
  auto retypeOperands = [&](Operation *user) {
    for (OpOperand &operand : user->getOpOperands())
      if (hasTensorForm(operand.get().getType()))
        operand.set(TensorBuilder(user).getTensor(operand.get()));
  };
  auto retypeValues = [&](ValueRange values) {
    for (Value value : values) {
      if (!hasTensorForm(value.getType()))
        continue;
      changed = true;
      value.setType(getTensorForm(value.getType()));
      OpBuilder builder(op);
      builder.setInsertionPointAfterValue(value);
      Value vector = createVectorFromTensor(builder, value.getLoc(), value);
      value.replaceAllUsesExcept(vector, vector.getDefiningOp());
    }
  };
  retypeOperands(op);
  retypeValues(op->getResults());
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      retypeValues(block.getArguments());
      retypeOperands(block.getTerminator());
    }
  }
  return changed;
}

/// Whether `op` has a vector, and each of them has a form on tensors.
static bool isOnFixedVectors(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  return llvm::any_of(types, hasTensorForm) &&
         llvm::all_of(types, [](Type type) {
           return hasTensorForm(type) ||
                  (!isa<VectorType, BaseMemRefType>(type) &&
                   !isa<VectorType>(getElementTypeOrSelf(type)));
         });
}

/// Replaces `op` with ops on tensors, if it has such a form.
static bool convert(Operation *op) {
  if (takesTensorsToo(op))
    return llvm::all_of(op->getRegions(),
                        [](Region &region) {
                          return llvm::hasNItemsOrLess(region, 1);
                        }) &&
           retype(op);
  // A bridge stays, unless it leads straight back from another.
  auto write = dyn_cast<vector::TransferWriteOp>(op);
  if (isBridge(op) && !(write && findBridgedTensor(write.getVector())))
    return false;
  auto masking = dyn_cast<vector::MaskOp>(op);
  Operation *inner = masking ? masking.getMaskableOp() : op;
  if (!inner || !isOnFixedVectors(inner))
    return false;

  TensorBuilder b(op);
  SmallVector<Value> results = convertAccess(b, inner);
  if (results.empty())
    results = convertReduction(b, inner);
  if (results.empty())
    results = convertLanes(b, inner);
  if (results.empty())
    return false;
  if (masking && masking.hasPassthru())
    results[0] = arith::SelectOp::create(b, b.getMask(), results[0],
                                         b.getTensor(masking.getPassthru()));
  for (auto [old, result] : llvm::zip_equal(op->getResults(), results))
    old.replaceAllUsesWith(isa<VectorType>(old.getType())
                               ? createVectorFromTensor(b, b.getLoc(), result)
                               : result);
  op->erase();
  return true;
}

bool tad::convertVectorsToTensors(Block &block) {
  bool changed = unpackVectorElements(block);
  // Each op comes after those that it uses, and a loop before its body. The
  // bridges that converting a terminator adds to a body come last.
  SmallVector<Operation *> ops;
  block.walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    // The body of a `linalg` op is for scalars.
    return isa<vector::MaskOp, linalg::LinalgOp>(op) ? WalkResult::skip()
                                                     : WalkResult::advance();
  });
  for (Operation *op : ops)
    changed |= convert(op);
  if (!changed)
    return false;
  block.walk([](vector::TransferWriteOp write) {
    if (isBridge(write))
      convert(write);
  });
  block.walk([](vector::TransferReadOp read) {
    if (isBridge(read) && read->use_empty())
      read.erase();
  });
  return true;
}

namespace {
struct VectorsToTensors
    : tad::impl::VectorsToTensorsPassBase<VectorsToTensors> {
  void runOnOperation() override {
    getOperation().walk([](FunctionOpInterface function) {
      for (Block &block : function.getFunctionBody())
        convertVectorsToTensors(block);
    });
  }
};
} // namespace

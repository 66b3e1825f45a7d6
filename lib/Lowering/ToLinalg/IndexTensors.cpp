#include "IndexTensors.h"
#include "Tapes/Versions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

static bool isView(Operation *op) {
  return isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
             tensor::ExtractSliceOp>(op);
}

/// Whether `tensor` is only ever read element by element.
static bool isOnlyRead(Value tensor) {
  return llvm::all_of(tensor.getUses(), [](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto generic = dyn_cast<linalg::GenericOp>(user))
      return generic.isDpsInput(&use);
    return isView(user) ? isOnlyRead(user->getResult(0))
                        : isa<tensor::DimOp, tensor::ExtractOp>(user);
  });
}

/// Makes `element` an integer, and gives its users an index.
static void retypeElement(RewriterBase &rewriter, Value element) {
  element.setType(rewriter.getI64Type());
  rewriter.setInsertionPointAfterValue(element);
  auto index = arith::IndexCastOp::create(rewriter, element.getLoc(),
                                          rewriter.getIndexType(), element);
  rewriter.replaceAllUsesExcept(element, index, index);
}

/// Makes `tensor` and its views tensors of `i64`.
static void retypeTensor(RewriterBase &rewriter, Value tensor) {
  tensor.setType(
      cast<ShapedType>(tensor.getType()).clone(rewriter.getI64Type()));
  for (OpOperand &use : tensor.getUses()) {
    Operation *user = use.getOwner();
    if (auto generic = dyn_cast<linalg::GenericOp>(user))
      retypeElement(rewriter, generic.getMatchingBlockArgument(&use));
    else if (auto read = dyn_cast<tensor::ExtractOp>(user))
      retypeElement(rewriter, read);
    else if (isView(user))
      retypeTensor(rewriter, user->getResult(0));
  }
}

void tad::storeIndicesAsIntegers(RewriterBase &rewriter,
                                 linalg::GenericOp generic) {
  for (OpResult result : generic.getResults()) {
    OpOperand *init = generic.getTiedOpOperand(result);
    auto empty = init->get().getDefiningOp<tensor::EmptyOp>();
    if (!empty || !empty->hasOneUse() ||
        !empty.getType().getElementType().isIndex() || !isOnlyRead(result))
      continue;
    retypeTensor(rewriter, empty);
    retypeTensor(rewriter, result);
    OpOperand *yielded = generic.getMatchingYieldValue(init);
    rewriter.setInsertionPoint(yielded->getOwner());
    yielded->set(arith::IndexCastOp::create(
        rewriter, generic.getLoc(), rewriter.getI64Type(), yielded->get()));
  }
}

void tad::recordIndicesAsIntegers(RewriterBase &rewriter, TapeOp op) {
  // An unwritten tape may stand just before its cast, which a walk visits next.
  if (isa<arith::IndexCastOp>(op->getNextNode()) &&
      llvm::is_contained(op->getUsers(), op->getNextNode()))
    return;
  if (op.getType().getRank() != 1 || !op.getType().getElementType().isIndex())
    return;
  TapeVersions tape = followTape(
      llvm::to_vector(llvm::make_pointer_range(op->getUses())), /*last=*/{});
  auto recordsScalar = [](Operation *write) {
    auto record = dyn_cast<RecordOp>(write);
    return record && record.getValue().getType().isIndex();
  };
  Type integer = rewriter.getI64Type();
  // A forward function returns the tape as integers.
  auto isCastToIntegers = [&](Operation *reader) {
    return isa<arith::IndexCastOp>(reader) &&
           getElementTypeOrSelf(reader->getResult(0)) == integer;
  };
  auto isReader = [&](Operation *reader) {
    return isa<tensor::DimOp, tensor::ExtractOp>(reader) ||
           isCastToIntegers(reader);
  };
  if (!tape.isAlone || !llvm::all_of(tape.writes, recordsScalar) ||
      !llvm::all_of(tape.readers, isReader))
    return;
  tape.values.insert(op);
  for (Value version : tape.values)
    version.setType(cast<ShapedType>(version.getType()).clone(integer));
  for (Operation *write : tape.writes) {
    OpOperand &value = cast<RecordOp>(write).getValueMutable();
    rewriter.setInsertionPoint(write);
    value.set(arith::IndexCastOp::create(rewriter, write->getLoc(), integer,
                                         value.get()));
  }
  for (Operation *reader : tape.readers) {
    if (auto read = dyn_cast<tensor::ExtractOp>(reader))
      retypeElement(rewriter, read);
    else if (isCastToIntegers(reader))
      rewriter.replaceOp(reader, reader->getOperand(0));
  }
}

// `llvm.alloca` of a number or of an array of numbers. A pointer into it is a
// view of rank 0 of a flat buffer.

#include "Contents.h"
#include "Lifter.h"
#include "tensorad/Dialect/Builders.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad::buffers {

/// The innermost type of nested arrays, and how many of it they hold.
static std::pair<Type, int64_t> flatten(Type type) {
  int64_t count = 1;
  while (auto array = dyn_cast<LLVM::LLVMArrayType>(type)) {
    count *= int64_t(array.getNumElements());
    type = array.getElementType();
  }
  return {type, count};
}

static OpFoldResult toIndex(ImplicitLocOpBuilder &b, Value integer) {
  if (std::optional<int64_t> constant = getConstantIntValue(integer))
    return b.getIndexAttr(*constant);
  return arith::IndexCastOp::create(b, b.getIndexType(), integer).getResult();
}

bool Lifter::liftPointerOp(Operation *op) {
  auto pointsTo = [&](Value pointer, Type element) {
    return isLifted(pointer) &&
           getView(pointer).getBuffer()->type.getElementType() == element;
  };
  return llvm::TypeSwitch<Operation *, bool>(op)
      // Front ends store these in a variable that has no initializer.
      .Case<LLVM::UndefOp, LLVM::PoisonOp, ub::PoisonOp>([&](auto undefined) {
        Type type = undefined.getType();
        if (type.isIntOrIndexOrFloat())
          bind(op->getResult(0), createScalar(b, b.getLoc(), type, 0));
        return type.isIntOrIndexOrFloat();
      })
      .Case([&](LLVM::AllocaOp alloca) {
        auto [element, count] = flatten(alloca.getElemType());
        Origin origin = op->getResult(0).getAsOpaquePointer();
        if (!element.isIntOrFloat() || facts.memory.contains(origin))
          return false;
        OpFoldResult size =
            multiply(b, toIndex(b, lookUp(alloca.getArraySize())),
                     b.getIndexAttr(count));
        auto type = MemRefType::get(decomposeMixedValues(size).first, element);
        View view = allocate(origin, type, size, nullptr);
        view.dims.clear();
        bind(alloca.getResult(), view);
        return true;
      })
      .Case([&](LLVM::GEPOp gep) {
        if (!pointsTo(gep.getBase(), flatten(gep.getElemType()).first) ||
            !isa<LLVM::LLVMPointerType>(gep.getType()))
          return false;
        View view = getView(gep.getBase());
        Type stepped = gep.getElemType();
        for (auto index : gep.getIndices()) {
          auto value = dyn_cast<Value>(index);
          OpFoldResult steps =
              value ? toIndex(b, lookUp(value))
                    : b.getIndexAttr(cast<IntegerAttr>(index).getInt());
          view.offsets[0] = add(
              b, multiply(b, steps, b.getIndexAttr(flatten(stepped).second)),
              view.offsets[0]);
          if (auto array = dyn_cast<LLVM::LLVMArrayType>(stepped))
            stepped = array.getElementType();
        }
        bind(gep.getResult(), view);
        return true;
      })
      .Case([&](LLVM::LoadOp load) {
        if (!pointsTo(load.getAddr(), load.getType()) || load.getVolatile_())
          return false;
        View view = getView(load.getAddr());
        bind(load.getResult(), extractElement(b, view, getContents(view), {}));
        return true;
      })
      .Case([&](LLVM::StoreOp store) {
        if (!pointsTo(store.getAddr(), store.getValue().getType()) ||
            store.getVolatile_())
          return false;
        View view = getView(store.getAddr());
        setContents(view, insertElement(b, view, getContents(view), {},
                                        lookUp(store.getValue())));
        return true;
      })
      .Case<LLVM::LifetimeStartOp, LLVM::LifetimeEndOp>(
          [&](auto marker) { return isLifted(marker.getPtr()); })
      .Default([](Operation *) { return false; });
}

} // namespace mlir::tad::buffers

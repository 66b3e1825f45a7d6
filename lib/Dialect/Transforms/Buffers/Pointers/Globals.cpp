// The LLVM dialect's globals of numbers. As those of `memref`, each is read on
// entry and written back on exit.

#include "Dialect/Transforms/Buffers/Contents.h"
#include "Dialect/Transforms/Buffers/Lifter.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"

namespace mlir::tad::buffers {

static Value getElementAddress(ImplicitLocOpBuilder &b, Value pointer,
                               Type element, Value index) {
  Value number = arith::IndexCastOp::create(b, b.getI64Type(), index);
  return LLVM::GEPOp::create(b, pointer.getType(), element, pointer,
                             ValueRange(number));
}

Value Lifter::readMemory(Value pointer, OpFoldResult count, Type element) {
  return createLoopNest(
      b, b.getLoc(), count, createEmpty(b, b.getLoc(), count, element),
      [&](OpBuilder &inner, Location loc, ValueRange point,
          ValueRange tensors) -> SmallVector<Value> {
        ImplicitLocOpBuilder body(loc, inner);
        Value read = LLVM::LoadOp::create(
            body, element, getElementAddress(body, pointer, element, point[0]));
        return {tensor::InsertOp::create(body, read, tensors[0], point)};
      })[0];
}

void Lifter::readGlobal(LLVM::GlobalOp global) {
  auto [element, count] = flatten(global.getType());
  Origin origin = global.getOperation();
  facts.optional.insert(origin);
  if (global.getConstant() || !element.isIntOrFloat() || count == 0 ||
      facts.memory.contains(origin))
    return;
  Value contents = readMemory(LLVM::AddressOfOp::create(b, global),
                              b.getIndexAttr(count), element);
  View view = allocate(origin, MemRefType::get(count, element), contents);
  view.dims.clear();
  globals->insert({global, view});
}

void Lifter::writeGlobal(LLVM::GlobalOp global, View view, bool isWritten) {
  // A table may be large, and is best read where it is.
  if (!isWritten) {
    if (!facts.changed)
      obstruct(view, global, "is only read");
    return;
  }
  Buffer *buffer = view.getBuffer();
  view = View::getWhole(b, buffer, buffer->sizes);
  Value contents = getContents(view);
  Value pointer = LLVM::AddressOfOp::create(b, global);
  createLoopNest(
      b, b.getLoc(), buffer->sizes, {},
      [&](OpBuilder &inner, Location loc, ValueRange point, ValueRange) {
        ImplicitLocOpBuilder body(loc, inner);
        Value element = extractElement(body, view, contents, point);
        LLVM::StoreOp::create(
            body, element,
            getElementAddress(body, pointer, element.getType(), point[0]));
        return SmallVector<Value>();
      });
}

} // namespace mlir::tad::buffers

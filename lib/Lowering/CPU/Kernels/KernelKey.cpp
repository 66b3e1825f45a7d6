#include "KernelKey.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::tad::cpu {

namespace {
/// Serializes a nest, with each SSA value replaced by the number of its first
/// appearance.
class KeyBuilder {
public:
  KernelKey build(const LoopNest &nest) && {
    for (const Loop &loop : nest.loops) {
      add(loop.size);
      key.AddBoolean(loop.overlaps);
    }
    for (ArrayRef<Access> accesses :
         {ArrayRef(nest.inputs), ArrayRef(nest.outputs),
          ArrayRef(nest.linalgIndices)}) {
      key.AddInteger(accesses.size());
      for (const Access &access : accesses)
        add(access);
    }
    for (auto [captured, value] : nest.capturedScalars) {
      addNumber(captured);
      add(value);
    }
    for (const auto &[captured, table] : nest.capturedTensors) {
      addNumber(captured);
      add(table);
    }
    add(*nest.body);
    return std::move(key);
  }

private:
  void addNumber(Value value) {
    key.AddInteger(numbers.try_emplace(value, numbers.size()).first->second);
    key.AddPointer(value.getType().getAsOpaquePointer());
  }

  void add(Value value) {
    key.AddBoolean(value != nullptr);
    if (!value)
      return;
    auto constant = value.getDefiningOp<arith::ConstantOp>();
    key.AddBoolean(constant != nullptr);
    if (constant)
      key.AddPointer(constant.getValue().getAsOpaquePointer());
    else
      addNumber(value);
  }

  void add(const Index &index) {
    key.AddInteger(index.getConstantTerm());
    key.AddInteger(index.getTerms().size());
    for (const auto &[coefficient, symbols] : index.getTerms()) {
      key.AddInteger(int64_t(coefficient));
      key.AddInteger(symbols.size());
      for (Variable symbol : symbols)
        add(symbol.value);
    }
  }

  void add(const Access &access) {
    key.AddPointer(access.type.getAsOpaquePointer());
    add(access.pointer);
    add(access.splat);
    add(access.offset);
    for (const Index &stride : access.strides)
      add(stride);
  }

  void add(Block &block) {
    for (Value argument : block.getArguments())
      addNumber(argument);
    for (Operation &op : block) {
      key.AddPointer(op.getName().getAsOpaquePointer());
      key.AddPointer(op.getAttrDictionary().getAsOpaquePointer());
      // A `cf.assert` prints its location, so that is a part of its code.
      if (!isMemoryEffectFree(&op))
        key.AddPointer(op.getLoc().getAsOpaquePointer());
      for (Value operand : op.getOperands())
        addNumber(operand);
      for (Value result : op.getResults())
        addNumber(result);
      for (Region &region : op.getRegions())
        for (Block &nested : region)
          add(nested);
    }
  }

  KernelKey key;
  DenseMap<Value, unsigned> numbers;
};
} // namespace

KernelKey getKernelKey(const LoopNest &nest) {
  return KeyBuilder().build(nest);
}

} // namespace mlir::tad::cpu

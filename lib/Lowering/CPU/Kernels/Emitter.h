// A builder for index arithmetic, loops, and scalar or vector memory accesses.

#ifndef TENSORAD_LIB_LOWERING_CPU_KERNELS_EMITTER_H
#define TENSORAD_LIB_LOWERING_CPU_KERNELS_EMITTER_H

#include "Index.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace mlir::tad::cpu {

using Values = SmallVector<Value>;

/// How many elements an operation handles at once, and which of them count.
struct Lanes {
  /// One stands for scalar code.
  int64_t width = 1;
  /// Null when all of them do.
  Value mask = nullptr;
};

/// The place of the first lane, and the distance from one lane to the next.
/// Both count elements.
struct Address {
  Type type;
  Value pointer;
  Index offset = 0;
  Index stride = 1;
};

constexpr int64_t bufferAlignment = 64;

class Emitter : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  Value materialize(const Index &index);
  Index min(const Index &lhs, const Index &rhs);
  Index max(const Index &lhs, const Index &rhs);
  /// The quotient of a non-negative `index`, rounded down.
  Index divide(const Index &index, int64_t divisor);
  Value compare(arith::CmpIPredicate predicate, const Index &lhs,
                const Index &rhs);

  /// A loop that carries values. One that runs once leaves only its body.
  Values loop(const Index &from, const Index &to, int64_t step,
              ValueRange carried, function_ref<Values(Index, ValueRange)> body);
  void loop(const Index &from, const Index &to, int64_t step,
            function_ref<void(Index)> body);
  /// A nest of loops from zero to `sizes`.
  void loops(ArrayRef<Index> sizes, function_ref<void(ArrayRef<Index>)> body);
  Values branch(Value condition, function_ref<Values()> thenBody,
                function_ref<Values()> elseBody);
  void when(Value condition, function_ref<void()> body);

  Value constant(TypedAttr value);
  /// `value` in every lane, unless it is a vector already.
  Value broadcast(Value value, int64_t width);
  /// The vector 0, step, 2 * step, ... of integers of `type`.
  Value iota(Type type, int64_t width, int64_t step = 1);
  /// The first `count` of `width` lanes.
  Lanes firstLanes(const Index &count, int64_t width);

  Type getPointerType();
  Value advance(const Address &address);
  /// Lanes that are masked off read as zero.
  Value load(const Address &address, Lanes lanes = {});
  Value gather(Type type, Value pointer, Value offsets, Lanes lanes);
  void store(Value value, const Address &address, Lanes lanes = {});

  /// Calls `aligned_alloc`, which `declareAllocator` must have declared.
  Value allocate(const Index &bytes);
  Operation *free(Value pointer);
  /// For the entry block of a function only.
  Value allocateOnStack(int64_t bytes);

private:
  Value getLaneOffsets(const Index &stride, int64_t width);
  Value getPointers(Type type, Value pointer, Value offsets);
  Value getMask(Lanes lanes);
  Value fromStorage(Value value, Type type);
};

/// Makes each store under a constant mask two plain stores, which may overlap.
/// Only AVX-512 stores quickly under a mask.
void splitMaskedStores(Operation *root);

/// Declares `aligned_alloc` and `free` in `module`.
void declareAllocator(ModuleOp module);

/// `element`, or a vector of `width` of them.
Type getLaneType(Type element, int64_t width);

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_KERNELS_EMITTER_H

// Rewrites a function on tensors as one on memory, in a single walk.
//
// Each live tensor is bound to a view, and each buffer knows the tensors that
// are bound to it. An op writes in place when its destination dies there and is
// the only one. A buffer is freed when its last tensor dies, unless that leaves
// a region as the whole of it: then the buffer is handed over. Anything else
// that leaves a region is copied.

#ifndef TENSORAD_LIB_LOWERING_CPU_BUFFERS_BUFFERIZER_H
#define TENSORAD_LIB_LOWERING_CPU_BUFFERS_BUFFERIZER_H

#include "Arena.h"
#include "Lowering/CPU/Kernels/KernelGenerator.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tad::cpu {

/// What the functions of a module share.
struct ModuleState {
  SymbolTable symbols;
  KernelGenerator kernels;
  DenseMap<Attribute, StringAttr> constants;

  ModuleState(ModuleOp module, Target target)
      : symbols(module), kernels(symbols, target) {}
};

class Bufferizer {
public:
  Bufferizer(ModuleState &module, func::FuncOp function)
      : module(module), function(function),
        b(function.getLoc(), function.getContext()) {}

  /// Only a function that the module does not call may write to an argument.
  void run(bool acceptsDonations);

  /// Whether `op`, which has a tensor or holds an op that has, can be lowered.
  static bool canLower(Operation *op);

private:
  /// Says which live views of a buffer may stay while it is overwritten.
  using Exemption = function_ref<bool(Value)>;

  /// The state at the end of a block, before anything is freed there.
  struct Exit {
    Block *block;
    Operation *terminator;
    /// A view for each tensor operand of the terminator.
    SmallVector<std::optional<View>, 0> views;
    /// The buffers that no tensor outlives the terminator in.
    SetVector<Buffer *> dying;
  };

  // Bufferizer.cpp: liveness and ownership.
  Exit lowerBlock(Block &block, ArrayRef<Value> inherited = {});
  void lowerOp(Operation *op);
  const View &getView(Value tensor) const { return views.at(tensor); }
  void bind(Value tensor, View view);
  /// Returns the buffer of `tensor`, if that is left without views.
  Buffer *unbind(Value tensor);
  bool diesAt(Value tensor, Operation *op) const;
  bool isOnlyReadOnce(Value tensor) const { return reads.lookup(tensor) <= 1; }
  /// Tries to make `tensor` the only view of a buffer that `user` may write.
  bool claim(Value tensor, Operation *user, Exemption isExempt = nullptr);
  /// A view that `tensor`'s one user may write, with the same elements.
  View acquire(Value tensor, bool needsWhole);
  View allocate(Type type, ArrayRef<Index> sizes);
  View duplicate(const View &view);
  Index getIndex(OpFoldResult index) const;
  Indices getIndices(ArrayRef<OpFoldResult> indices) const;
  Indices getSizes(Type type, ValueRange dynamicSizes) const;

  // Elements.cpp
  Value getPointer(Address address);
  Value getElement(const View &view, ArrayRef<Index> position);
  void store(Value element, const Address &address);
  void copy(const View &from, const View &to);

  // TensorOps.cpp
  void lower(arith::ConstantOp op);
  void lower(tensor::EmptyOp op);
  void lower(tensor::SplatOp op);
  void lower(tensor::FromElementsOp op);
  void lower(tensor::DimOp op);
  void lower(tensor::CastOp op);
  void lower(tensor::ExtractOp op);
  void lower(tensor::InsertOp op);
  void lower(tensor::ExtractSliceOp op);
  void lower(tensor::InsertSliceOp op);
  void lower(tensor::ExpandShapeOp op);
  void lower(tensor::CollapseShapeOp op);
  void lower(tensor::ReshapeOp op);
  /// A view of the global that holds the constant `elements`.
  View getGlobal(TypedAttr elements);
  Box getBox(OffsetSizeAndStrideOpInterface op) const;
  View getSlice(tensor::InsertSliceOp op, const View &dest) const;
  /// A new buffer that holds the destination of `op` outside its slice.
  View surroundSlice(tensor::InsertSliceOp op);

  // GenericOps.cpp
  class GenericLowering;
  void lower(linalg::GenericOp op);

  // ControlFlow.cpp
  void lower(scf::ForOp op);
  void lower(scf::WhileOp op);
  void lower(scf::IfOp op) { lowerBranches(op); }
  void lower(scf::IndexSwitchOp op) { lowerBranches(op); }
  void lowerBranches(Operation *op);
  /// Takes a whole buffer for `view` out of `exit`, or makes one.
  View takeWhole(Exit &exit, const View &view, Buffer::Rights needed);
  void releaseDying(Exit &exit);
  /// Ends a block. The operands in `skipped` stay where they are.
  Values leave(Exit &exit, const BitVector &skipped = {});
  void pack(const View &view, Type type, Values &packed);
  /// Binds `value` to the front of `packed`, and returns the rest.
  ValueRange unpack(Value value, ValueRange packed);
  Block *addBlock(Region &region, ValueRange originals);
  void enter(ValueRange originals, ValueRange packed);
  void acquireInits(ValueRange inits, ValueRange holders);
  void packInit(Value init, View view, Values &packed);

  // Calls.cpp
  void lower(func::CallOp op);
  func::FuncOp getCallee(func::CallOp op) const;
  /// Copies a strided, broadcast or uniform `tensor` where it is defined, if
  /// calls would otherwise copy it several times, as those in a loop do.
  void makeContiguousForCalls(Value tensor);

  // Functions.cpp
  View fromMemRef(Value memref, Buffer::Rights rights);
  Value toMemRef(const View &view, Type type);

  ModuleState &module;
  func::FuncOp function;
  Emitter b;
  Arena arena;
  IRMapping scalars;
  /// Dead tensors keep their views, for the sake of their sizes.
  DenseMap<Value, View> views;
  /// The last reader of each tensor that the current block may overwrite.
  DenseMap<Value, Operation *> lastReaders;
  /// The op being lowered, and how often it reads each of those tensors.
  Operation *current = nullptr;
  llvm::SmallMapVector<Value, unsigned, 4> reads;
};

/// The types with which a function takes or returns values of `types`.
SmallVector<Type> getBoundaryTypes(TypeRange types);
FunctionType getBoundaryType(FunctionType type);

/// Gives external functions their signatures on memrefs, and replaces each
/// `tad.forwards_to` declaration with its target. All calls must be lowered.
void lowerDeclarations(ModuleOp module, SymbolTable &symbols);

inline bool isTensor(Value value) { return isa<TensorType>(value.getType()); }

} // namespace mlir::tad::cpu

#endif // TENSORAD_LIB_LOWERING_CPU_BUFFERS_BUFFERIZER_H

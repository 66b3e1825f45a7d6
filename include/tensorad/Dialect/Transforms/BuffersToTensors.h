// Lifts buffers to values, so that the engines never see memory.
//
// A function on memrefs means this function on tensors: it takes each buffer's
// contents on entry, and returns its own results and then the final contents of
// each memref argument that a store can reach, in order. Two memref arguments
// are taken not to overlap. A global is read on entry and written on exit.
//
// No function here changes a callee. It is inlined, or else a private copy of
// it is added to the module.

#ifndef TENSORAD_DIALECT_TRANSFORMS_BUFFERSTOTENSORS_H
#define TENSORAD_DIALECT_TRANSFORMS_BUFFERSTOTENSORS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tad {

/// Adds the dialects that lifting builds ops of. A pass that calls a function
/// of this header must list them among its dependent dialects.
void registerBufferLiftingDialects(DialectRegistry &registry);

/// The tensor type of what a ranked memref holds. Any other type is unchanged.
Type getContentsType(Type type);

/// The function on tensors that a function on memrefs means.
struct TensorFunction {
  /// Its arguments and own results have the `getContentsType` of the original's
  /// and are in the same positions.
  func::FuncOp function;
  /// The arguments whose final contents follow its own results, ascending.
  SmallVector<unsigned> written;
};

/// Adds a private function after `function`, which stays as it is. An argument
/// that cannot be followed is an error at the op that prevents it. A local
/// buffer that cannot, such as one that is printed, stays memory.
FailureOr<TensorFunction> addTensorFunction(func::FuncOp function);
/// With `liftsPointers`, an `!llvm.ptr` argument counts as a `memref<?xT>` that
/// starts where it points. T is what the function loads or stores through it.
FailureOr<TensorFunction> addTensorFunction(func::FuncOp function,
                                            bool liftsPointers);

/// The op that keeps a buffer in memory, as an error to report there.
struct BufferObstacle {
  Location loc;
  std::string message;
};
/// By the location of each op that writes to such a buffer.
using BufferObstacles = DenseMap<Location, BufferObstacle>;

/// Lifts in place the buffers that `function` allocates, and the globals
/// that it uses. Its signature and effects stay, so its memref
/// arguments and results stay memory, as does a buffer that cannot be followed.
///
/// Removing a derivative level does this by itself.
BufferObstacles liftLocalBuffers(func::FuncOp function);

/// If `function` leads to a recursion that has buffers, lifts those as well as
/// its own. Reverse mode can keep a tensor for each call, but no memref.
void liftBuffersOfRecursions(func::FuncOp function);

/// Whether a result of `function` depends on one of the arguments `wrt` through
/// what is stored in a memref argument. Then no derivative can be taken unless
/// the arguments are lifted. Changes nothing.
bool derivativePassesThroughArgument(func::FuncOp function,
                                     ArrayRef<unsigned> wrt);

/// A tensor of what `buffer` holds here. Later stores do not change it.
Value createBufferRead(OpBuilder &builder, Location loc, Value buffer);

/// Stores `contents` in `buffer`, which has its shape.
void createBufferWrite(OpBuilder &builder, Location loc, Value contents,
                       Value buffer);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_TRANSFORMS_BUFFERSTOTENSORS_H

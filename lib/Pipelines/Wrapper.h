// Each mode of `--tad-derive` is a call of the function between level ops.

#ifndef TENSORAD_LIB_PIPELINES_WRAPPER_H
#define TENSORAD_LIB_PIPELINES_WRAPPER_H

#include "tensorad/Dialect/Transforms/BuffersToTensors.h"
#include "tensorad/Pipelines/Derive.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::tad {

struct WrapperFunction {
  func::FuncOp function;
  /// For each argument of the primal, its position among those of `function`.
  SmallVector<unsigned> arguments;
};

/// Adds a function that calls `primal` inside the levels that `options` ask
/// for, under the first of `names`. For `DeriveMode::Split` it is the joint
/// function, which is yet to be cut.
FailureOr<WrapperFunction> addWrapper(func::FuncOp primal,
                                      const DeriveOptions &options,
                                      ArrayRef<StringAttr> names);

using TypeFilter = bool (*)(Type);

/// Builds a function around calls of `primal`. Its signature follows from the
/// arguments that are added and the values that are returned.
class Wrapper : public OpBuilder {
public:
  /// The results whose types pass `isActive` get tangents or cotangents.
  Wrapper(func::FuncOp primal, ArrayRef<unsigned> wrt, TypeFilter isActive)
      : OpBuilder(primal.getContext()), primal(primal), wrt(wrt),
        isActive(isActive), loc(primal.getLoc()),
        function(func::FuncOp::create(loc, "", getFunctionType({}, {}))) {
    setInsertionPointToEnd(function->addEntryBlock());
  }

  SmallVector<Value> buildGrad(bool withValue);
  SmallVector<Value> buildJvp();
  SmallVector<Value> buildVjp();
  /// The joint function of a split pair; see Split/Joint.h.
  SmallVector<Value> buildJoint(StringRef backwardName);
  SmallVector<Value> buildJacobian();
  SmallVector<Value> buildHessian();
  SmallVector<Value> buildVmap();
  /// For these two, `primal` is the function on tensors of one that takes
  /// `types`, and stores to its arguments `written`.
  SmallVector<Value> buildJvpWithShadows(TypeRange types,
                                         ArrayRef<unsigned> written);
  SmallVector<Value> buildVjpWithShadows(TypeRange types,
                                         ArrayRef<unsigned> written);

  /// `results`, which end in the gradients, with the rows and values of each
  /// that `sparse` lists in its place.
  SmallVector<Value> unpackRows(ValueRange results, ArrayRef<unsigned> sparse);

  /// Puts the function at the end of the module.
  func::FuncOp finish(StringRef name, ValueRange results);

private:
  struct Buffers;

  Value addArgument(Type type) {
    return function->front().addArgument(type, loc);
  }
  SmallVector<Value> addArguments(TypeRange types) {
    return llvm::map_to_vector(types,
                               [&](Type type) { return addArgument(type); });
  }
  SmallVector<Value> call(ValueRange arguments) {
    return func::CallOp::create(*this, loc, primal, arguments).getResults();
  }
  SmallVector<Value> filterActive(ValueRange results) const {
    return llvm::filter_to_vector(
        results, [&](Value result) { return isActive(result.getType()); });
  }
  Buffers addArgumentsWithShadows(TypeRange types);
  SmallVector<Value> callWatched(SmallVector<Value> arguments, int64_t level);
  SmallVector<Value> pullBackBases(ValueRange arguments, int64_t lowestLevel);
  ValueRange backward(ValueRange outputs, ValueRange seeds, int64_t level);
  Value enterBatch(Type example, Value batch, int64_t level);
  Value leaveBatch(Type batch, Value example, int64_t axis, int64_t level);
  Value enterBasis(Value like, int64_t level);
  Value leaveBasis(Value example, Value like, bool isLikeFirst, int64_t level);

  func::FuncOp primal;
  ArrayRef<unsigned> wrt;
  TypeFilter isActive;
  Location loc;
  OwningOpRef<func::FuncOp> function;
  SmallVector<Value> watched;
};

} // namespace mlir::tad

#endif // TENSORAD_LIB_PIPELINES_WRAPPER_H

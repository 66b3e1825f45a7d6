// Rules of `tad.custom_call`. Its primal result is always the custom call
// again, so the rule also holds for the derivatives that are taken later.

#include "CustomCalls.h"
#include "Rules/Families.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Levels/RemoveLevels.h"
#include "tensorad/Levels/Reverse.h"

using namespace mlir;
using namespace mlir::tad;

SmallVector<Value> tad::callRule(OpBuilder &builder, Operation *user,
                                 FlatSymbolRefAttr name, ValueRange arguments) {
  func::FuncOp rule = lookUpFunction(user, name);
  if (rule.getBody().hasOneBlock() && !holdsLevels(rule))
    return inlineBody(builder, rule, arguments);
  return func::CallOp::create(builder, user->getLoc(), rule, arguments)
      .getResults();
}

static LogicalResult jvpCustomCall(CustomCallOp op, JvpEngine &engine) {
  if (auto reason = op->getAttrOfType<StringAttr>("no_rule"))
    return op.emitError("a derivative passes through a call that has none: ")
           << reason.getValue();
  SmallVector<Value> results = filterDifferentiable(op.getResults());
  SmallVector<Value> inputs = filterDifferentiable(op.getArguments());
  auto getTangents = [&] {
    return llvm::map_to_vector(
        inputs, [&](Value input) { return engine.getTangentOrZero(input); });
  };
  bool usesBackward =
      engine.isLinearizing() ? op.getBackward().has_value() : !op.getJvp();
  SmallVector<Value> residuals;
  if (usesBackward) {
    residuals = callRule(engine, op, op.getForwardAttr(), op.getArguments());
    residuals.erase(residuals.begin(), residuals.begin() + op.getNumResults());
  } else {
    llvm::append_range(residuals, op.getArguments());
    llvm::append_range(residuals, op.getResults());
  }

  FailureOr<SmallVector<Value>> tangents;
  if (engine.isLinearizing()) {
    tangents = SmallVector<Value>(
        LinearCallOp::create(
            engine, op.getLoc(), ValueRange(results).getTypes(),
            (usesBackward ? op.getBackwardAttr() : op.getJvpAttr()).getValue(),
            residuals, getTangents(), usesBackward)
            .getResults());
  } else if (usesBackward) {
    tangents = transposeFunction(
        engine, op, lookUpFunction(op, op.getBackwardAttr()), residuals,
        llvm::map_to_vector(
            results, [&](Value v) { return getSizes(engine, op.getLoc(), v); }),
        llvm::map_to_vector(inputs,
                            [&](Value v) { return engine.getTangent(v); }));
  } else {
    llvm::append_range(residuals, getTangents());
    tangents = callRule(engine, op, op.getJvpAttr(), residuals);
  }
  if (failed(tangents))
    return failure();
  for (auto [result, tangent] : llvm::zip(results, *tangents))
    engine.setTangent(result, tangent);
  return success();
}

static LogicalResult transposeLinearCall(LinearCallOp op,
                                         TransposeEngine &engine) {
  SmallVector<Value> arguments = engine.getPrimals(op.getResiduals());
  FailureOr<SmallVector<Value>> cotangents;
  if (op.getAdjoint()) {
    for (Value result : op.getResults())
      arguments.push_back(engine.getCotangentOrZero(result));
    cotangents = callRule(engine, op, op.getCalleeAttr(), arguments);
  } else {
    cotangents = transposeFunction(
        engine, op, lookUpFunction(op, op.getCalleeAttr()), arguments,
        llvm::map_to_vector(op.getTangents(),
                            [&](Value v) { return engine.getSizes(v); }),
        llvm::map_to_vector(op.getResults(),
                            [&](Value v) { return engine.getCotangent(v); }));
  }
  if (failed(cotangents))
    return failure();
  for (auto [tangent, cotangent] : llvm::zip(op.getTangents(), *cotangents))
    if (failed(engine.accumulate(op, tangent, cotangent)))
      return failure();
  return success();
}

LogicalResult tad::batchFunction(Operation *user, FlatSymbolRefAttr &name,
                                 BatchEngine &engine,
                                 ArrayRef<unsigned> uniform) {
  if (!name)
    return success();
  func::FuncOp function = lookUpFunction(user, name);
  auto batchTypes = [&](TypeRange types) {
    return llvm::map_to_vector(
        types, [&](Type type) -> Type { return engine.getBatchedType(type); });
  };
  SmallVector<Type> inputs = batchTypes(function.getArgumentTypes());
  for (unsigned position : uniform)
    inputs[position] = function.getArgumentTypes()[position];
  FunctionType type =
      engine.getFunctionType(inputs, batchTypes(function.getResultTypes()));
  auto buildBody = [&](OpBuilder &builder, ValueRange batches) {
    Location loc = user->getLoc();
    SmallVector<Value> examples, results;
    for (auto [batch, example] :
         llvm::zip(batches, function.getArgumentTypes()))
      examples.push_back(batch.getType() == example
                             ? batch
                             : BatchOp::create(builder, loc, example, batch,
                                               /*axis=*/0, /*level=*/0));
    auto call = func::CallOp::create(builder, loc, function, examples);
    for (auto [example, batch] :
         llvm::zip(call.getResults(), type.getResults()))
      results.push_back(UnbatchOp::create(builder, loc, batch, example,
                                          /*size=*/nullptr,
                                          /*axis=*/0, /*level=*/0));
    return results;
  };
  FailureOr<func::FuncOp> variant = engine.getRemover().getVariant(
      function, "_batched", TypeAttr::get(type), type, buildBody);
  if (failed(variant))
    return engine.abort();
  name = SymbolRefAttr::get(*variant);
  return success();
}

/// A custom call of the batched function, with the batched rules.
static LogicalResult batchCustomCall(CustomCallOp op, BatchEngine &engine) {
  // Its backward function might have no argument to tell the batch's size.
  if (getTangentTypes(op.getResultTypes()).empty())
    return engine.batchInLoop(op);
  // The batched functions take every argument, and every residual, as a batch.
  if (!llvm::all_of(op.getOperandTypes(), BatchEngine::isBatchable))
    return engine.batchInLoop(op);
  if (op.getForward() &&
      !llvm::all_of(lookUpFunction(op, op.getForwardAttr()).getResultTypes(),
                    BatchEngine::isBatchable))
    return engine.batchInLoop(op);
  std::array names = {op.getCalleeAttr(), op.getJvpAttr(), op.getForwardAttr(),
                      op.getBackwardAttr()};
  for (FlatSymbolRefAttr &name : names)
    if (failed(batchFunction(op, name, engine)))
      return failure();
  auto [callee, jvp, forward, backward] = names;
  auto batched = CustomCallOp::create(
      engine, op.getLoc(), lookUpFunction(op, callee).getResultTypes(), callee,
      llvm::map_to_vector(op.getArguments(),
                          [&](Value v) { return engine.getBatched(v); }),
      jvp, forward, backward);
  batched->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  for (auto [result, rows] : llvm::zip(op.getResults(), batched.getResults()))
    engine.setBatched(result, rows);
  return success();
}

void tad::addCustomCallRules(RuleSet &rules) {
  rules.add<CustomCallOp, jvpCustomCall, batchCustomCall>();
  rules.add<LinearCallOp, transposeLinearCall>();
}

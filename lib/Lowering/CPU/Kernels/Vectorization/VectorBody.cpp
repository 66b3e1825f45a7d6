#include "VectorBody.h"

#include "Lowering/CPU/Bodies.h"
#include "tensorad/Dialect/Calls.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::tad::cpu {

using Step = Steps::Step;

Steps::Steps(const LoopNest &nest, std::optional<unsigned> loop,
             ArrayRef<Value> trueInAllLanes)
    : nest(nest), loop(loop) {
  if (!loop)
    return;
  for (BlockArgument argument : nest.body->getArguments()) {
    unsigned number = argument.getArgNumber();
    if (number >= nest.inputs.size() || nest.inputs[number].dependsOn(*loop))
      steps[argument] = std::nullopt;
  }
  nest.body->walk([&](Operation *op) {
    for (OpResult result : op->getResults())
      steps[result] =
          llvm::is_contained(trueInAllLanes, result) ? 0 : compute(result);
  });
}

Step Steps::getAddressStep(tensor::ExtractOp extract) const {
  const Access &table = nest.capturedTensors.find(extract.getTensor())->second;
  Index total;
  for (auto [index, stride] : llvm::zip(extract.getIndices(), table.strides)) {
    Step step = (*this)[index];
    if (!step && stride != 0)
      return std::nullopt;
    total += stride * step.value_or(0);
  }
  return total.getConstant();
}

/// The step of a sum, difference or constant multiple of indices.
static Step getLinearStep(Operation *op, const Steps &steps) {
  if (!isa<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op) ||
      !op->getResult(0).getType().isIndex())
    return std::nullopt;
  Step lhs = steps[op->getOperand(0)];
  Step rhs = steps[op->getOperand(1)];
  if (!lhs || !rhs)
    return std::nullopt;
  if (!isa<arith::MulIOp>(op))
    return isa<arith::AddIOp>(op) ? *lhs + *rhs : *lhs - *rhs;
  Step factor = getConstantIntValue(op->getOperand(1));
  return factor ? (Index(*lhs) * *factor).getConstant() : std::nullopt;
}

Step Steps::compute(OpResult result) const {
  auto isUniform = [&](Value value) { return (*this)[value] == 0; };
  auto uniformIf = [](bool holds) { return holds ? Step(0) : std::nullopt; };
  unsigned number = result.getResultNumber();
  return TypeSwitch<Operation *, Step>(result.getOwner())
      .Case([&](linalg::IndexOp op) {
        return nest.linalgIndices[op.getDim()].strides[*loop].getConstant();
      })
      .Case([&](tensor::ExtractOp op) {
        return uniformIf(getAddressStep(op) == 0);
      })
      .Case([&](scf::IfOp op) {
        return uniformIf(isUniform(op.getCondition()) &&
                         isUniform(op.thenYield().getOperand(number)) &&
                         isUniform(op.elseYield().getOperand(number)));
      })
      .Default([&](Operation *op) {
        return llvm::all_of(op->getOperands(), isUniform)
                   ? 0
                   : getLinearStep(op, *this);
      });
}

namespace {
class BodyEmitter {
public:
  BodyEmitter(Emitter &b, const LoopNest &nest, const Steps &steps,
              ArrayRef<Index> position, ArrayRef<Value> arguments, Lanes lanes)
      : b(b), nest(nest), steps(steps), position(position), lanes(lanes) {
    for (auto [captured, value] : nest.capturedScalars)
      values.map(captured, value);
    values.map(nest.body->getArguments(), arguments);
  }

  Values emitAll(ArrayRef<Value> trueInAllLanes = {}) {
    for (Value test : trueInAllLanes)
      values.map(test, b.constant(b.getBoolAttr(true)));
    emit(*nest.body);
    return llvm::map_to_vector(nest.body->getTerminator()->getOperands(),
                               [&](Value value) { return getVector(value); });
  }

  /// Whether each comparison of a loop's index with a bound holds in all lanes.
  /// Null if there is none. The comparisons are put in `tests`.
  Value emitBoundsTests(Values &tests) {
    auto isKnown = [&](Value value) {
      return value.getType().isIndex() && values.contains(value) &&
             steps[value];
    };
    Value holds;
    for (Operation &op : nest.body->without_terminator()) {
      if (!llvm::all_of(op.getOperands(), isKnown))
        continue;
      if (isa<linalg::IndexOp, arith::ConstantOp, arith::AddIOp, arith::SubIOp>(
              op))
        emit(op);
      auto test = dyn_cast<arith::CmpIOp>(op);
      if (!test || test.getPredicate() != arith::CmpIPredicate::ult ||
          steps[test.getLhs()] == 0 || steps[test.getRhs()] != 0)
        continue;
      tests.push_back(test);
      // Below a bound under 2^63, the lanes between the ends cannot wrap
      // around.
      Index first = Index::of(values.lookup(test.getLhs()));
      Index bound = Index::of(values.lookup(test.getRhs()));
      int64_t span = steps[test.getLhs()].value_or(0) * (lanes.width - 1);
      for (Value part :
           {b.compare(arith::CmpIPredicate::ult, first, bound),
            b.compare(arith::CmpIPredicate::ult, first + span, bound),
            b.compare(arith::CmpIPredicate::sge, bound, 0)})
        holds = holds ? b.createOrFold<arith::AndIOp>(holds, part) : part;
    }
    return holds;
  }

private:
  void emit(Block &block) {
    for (Operation &op : block.without_terminator())
      if (op.getNumResults() == 0 || !values.contains(op.getResult(0)))
        emit(op);
  }

  void emit(Operation &op) {
    TypeSwitch<Operation *>(&op)
        .Case<linalg::IndexOp, tensor::ExtractOp, scf::IfOp, cf::AssertOp>(
            [&](auto op) { emit(op); })
        .Default([&](Operation *op) { emitElementwise(op); });
  }

  Value getVector(Value value) {
    Value vector = b.broadcast(values.lookup(value), lanes.width);
    int64_t step = steps[value].value_or(0);
    if (step == 0)
      return vector;
    return arith::AddIOp::create(b, vector,
                                 b.iota(value.getType(), lanes.width, step));
  }

  Value getActive(Value condition) {
    return lanes.mask ? arith::AndIOp::create(b, lanes.mask, condition)
                      : condition;
  }

  Value negate(Value condition) {
    Value always = b.broadcast(b.constant(b.getBoolAttr(true)), lanes.width);
    return arith::XOrIOp::create(b, condition, always);
  }

  Value any(Value condition) {
    return vector::ReductionOp::create(b, vector::CombiningKind::OR, condition);
  }

  void emit(linalg::IndexOp op) {
    const Access &counter = nest.linalgIndices[op.getDim()];
    values.map(op.getResult(), b.materialize(counter.at(position).offset));
  }

  void emit(tensor::ExtractOp op) {
    const Access &table = nest.capturedTensors.find(op.getTensor())->second;
    values.map(op.getResult(), table.splat ? table.splat : read(table, op));
  }

  Value read(const Access &table, tensor::ExtractOp op) {
    Step step = steps.getAddressStep(op);
    Address address{table.type, table.pointer, table.offset, step.value_or(1)};
    Value offsets;
    for (auto [index, stride] : llvm::zip(op.getIndices(), table.strides)) {
      if (stride == 0)
        continue;
      if (step || steps[index] == 0) {
        address.offset += Index::symbol(values.lookup(index)) * stride;
        continue;
      }
      Value scale = b.broadcast(b.materialize(stride), lanes.width);
      Value term = b.createOrFold<arith::MulIOp>(getVector(index), scale);
      offsets = offsets ? arith::AddIOp::create(b, offsets, term) : term;
    }
    if (offsets)
      return b.gather(table.type, b.advance(address), offsets, lanes);
    return b.load(address, step == 0 ? Lanes() : lanes);
  }

  void emit(cf::AssertOp op) {
    Value holds = values.lookup(op.getArg());
    if (steps[op.getArg()] != 0) {
      Value fails = any(getActive(negate(holds)));
      holds = arith::XOrIOp::create(b, fails, b.constant(b.getBoolAttr(true)));
    }
    b.clone(*op)->setOperand(0, holds);
  }

  Values emitBranch(scf::IfOp op, Region &region) {
    if (region.empty())
      return {};
    emit(region.front());
    Values results;
    for (auto [result, yielded] : llvm::zip_equal(
             op.getResults(), region.front().getTerminator()->getOperands()))
      results.push_back(steps[result] ? values.lookup(yielded)
                                      : getVector(yielded));
    return results;
  }

  /// Runs a branch for the lanes that take it. Uniform operations have no
  /// mask, so a branch that could fail is skipped when there are none.
  Values emitPredicated(scf::IfOp op, Region &region, Value condition) {
    llvm::SaveAndRestore restore(lanes.mask, getActive(condition));
    bool cannotFail = llvm::all_of(region.getOps(), [](Operation &inner) {
      return isHarmless(&inner) && !isa<tensor::ExtractOp, scf::IfOp>(inner);
    });
    if (cannotFail)
      return emitBranch(op, region);
    auto getZeros = [&] {
      return llvm::map_to_vector(op.getResultTypes(), [&](Type type) {
        return b.constant(b.getZeroAttr(getLaneType(type, lanes.width)));
      });
    };
    return b.branch(
        any(lanes.mask), [&] { return emitBranch(op, region); }, getZeros);
  }

  void emit(scf::IfOp op) {
    Value condition = values.lookup(op.getCondition());
    if (steps[op.getCondition()] == 0) {
      values.map(op.getResults(),
                 b.branch(
                     condition,
                     [&] { return emitBranch(op, op.getThenRegion()); },
                     [&] { return emitBranch(op, op.getElseRegion()); }));
      return;
    }
    Values thens = emitPredicated(op, op.getThenRegion(), condition);
    Values elses = emitPredicated(op, op.getElseRegion(), negate(condition));
    for (auto [result, ifTrue, ifFalse] :
         llvm::zip_equal(op.getResults(), thens, elses))
      values.map(result,
                 arith::SelectOp::create(b, condition, ifTrue, ifFalse));
  }

  void emitElementwise(Operation *op) {
    if (steps[op->getResult(0)]) {
      b.clone(*op, values);
      return;
    }
    Values operands = llvm::map_to_vector(
        op->getOperands(), [&](Value value) { return getVector(value); });
    // A lane that is masked off must not divide by zero.
    if (lanes.mask && mayTrapOnDivisor(op))
      operands[1] = arith::SelectOp::create(
          b, lanes.mask, operands[1],
          b.constant(b.getOneAttr(operands[1].getType())));
    Operation *vectorized = b.clone(*op, values);
    vectorized->setOperands(operands);
    for (Value result : vectorized->getResults())
      result.setType(getLaneType(result.getType(), lanes.width));
  }

  Emitter &b;
  const LoopNest &nest;
  const Steps &steps;
  ArrayRef<Index> position;
  Lanes lanes;
  IRMapping values;
};
} // namespace

Values emitBody(Emitter &b, const LoopNest &nest, const Steps &steps,
                ArrayRef<Index> position, ArrayRef<Value> arguments,
                Lanes lanes) {
  BodyEmitter general(b, nest, steps, position, arguments, lanes);
  Values tests;
  Value isInterior = lanes.mask ? nullptr : general.emitBoundsTests(tests);
  if (!isInterior)
    return general.emitAll();
  // Away from the border, a stencil needs no masks.
  return b.branch(
      isInterior,
      [&] {
        return BodyEmitter(b, nest, steps.assuming(tests), position, arguments,
                           lanes)
            .emitAll(tests);
      },
      [&] { return general.emitAll(); });
}

} // namespace mlir::tad::cpu

#include "VectorBody.h"

#include "tensorad/Dialect/Calls.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <cassert>
#include <cmath>

namespace mlir::tad::cpu {

/// Whether any two elements of `tensor` are known to be that near in memory.
static bool spansLessThan2To31(const Access &tensor, RankedTensorType type) {
  double span = 0;
  for (auto [size, stride] : llvm::zip(type.getShape(), tensor.strides)) {
    if (ShapedType::isDynamic(size) || !stride.isConstant())
      return false;
    span += static_cast<double>(size) *
            std::abs(static_cast<double>(stride.getConstantTerm()));
  }
  return span < 0x1p31;
}

namespace {
class BodyEmitter {
public:
  BodyEmitter(Emitter &b, const LoopNest &nest, const Uniformity &uniformity,
              ArrayRef<Index> position, ArrayRef<Value> arguments, Lanes lanes)
      : b(b), nest(nest), uniformity(uniformity), position(position),
        lanes(lanes) {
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

  /// Finds the bounds tests of the body, `arith.cmpi ult` of a linear index and
  /// a uniform bound, and appends them to `tests`. Returns a scalar that is
  /// true if they all hold in every lane, or null if there are none.
  Value emitInBoundsTest(Values &tests) {
    auto isLinearIndex = [&](Value value) {
      return value.getType().isIndex() && values.contains(value) &&
             !uniformity.isVarying(value);
    };
    Value holds;
    for (Operation &op : nest.body->without_terminator()) {
      if (!llvm::all_of(op.getOperands(), isLinearIndex))
        continue;
      if (isa<linalg::IndexOp, arith::ConstantOp, arith::AddIOp, arith::SubIOp>(
              op))
        emit(op);
      auto test = dyn_cast<arith::CmpIOp>(op);
      if (!test || test.getPredicate() != arith::CmpIPredicate::ult ||
          uniformity.isUniform(test.getLhs()) ||
          !uniformity.isUniform(test.getRhs()))
        continue;
      tests.push_back(test);
      // It is enough to test the first and the last lane. If the bound is under
      // 2^63, those between them cannot have wrapped around.
      Index first = Index::of(values.lookup(test.getLhs()));
      Index bound = Index::of(values.lookup(test.getRhs()));
      int64_t span =
          uniformity.getStride(test.getLhs()).value_or(0) * (lanes.width - 1);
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
    // `emitInBoundsTest` has already emitted some of the index arithmetic.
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

  /// All lanes of `value`, even if it is held as a scalar.
  Value getVector(Value value) {
    Value vector = b.broadcast(values.lookup(value), lanes.width);
    int64_t laneStride = uniformity.getStride(value).value_or(0);
    if (laneStride == 0)
      return vector;
    return arith::AddIOp::create(
        b, vector, b.iota(value.getType(), lanes.width, laneStride));
  }

  Value restrictToActive(Value condition) {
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
    const Access &index = nest.linalgIndices[op.getDim()];
    values.map(op.getResult(), b.materialize(index.at(position).offset));
  }

  void emit(tensor::ExtractOp op) {
    const Access &source = nest.getCapturedTensor(op.getTensor());
    values.map(op.getResult(), source.splat ? source.splat : read(source, op));
  }

  /// A scalar load, a vector load or a gather, by the stride of the address.
  Value read(const Access &source, tensor::ExtractOp op) {
    Uniformity::Stride laneStride = uniformity.getAddressStride(op);
    Address address{source.type, source.pointer, source.offset,
                    laneStride.value_or(1)};
    Value offsets;
    for (auto [index, stride] : llvm::zip(op.getIndices(), source.strides)) {
      if (stride == 0)
        continue;
      if (laneStride || uniformity.isUniform(index)) {
        address.offset += Index::symbol(values.lookup(index)) * stride;
        continue;
      }
      Value scale = b.broadcast(b.materialize(stride), lanes.width);
      Value term = b.createOrFold<arith::MulIOp>(getVector(index), scale);
      offsets = offsets ? arith::AddIOp::create(b, offsets, term) : term;
    }
    if (!offsets)
      return b.load(address, laneStride == 0 ? Lanes() : lanes);
    // An x86 gather takes twice as many lanes with 32-bit offsets.
    if (spansLessThan2To31(source, op.getTensor().getType()))
      offsets = arith::IndexCastOp::create(
          b, getLaneType(b.getI32Type(), lanes.width), offsets);
    return b.gather(source.type, b.advance(address), offsets, lanes);
  }

  void emit(cf::AssertOp op) {
    Value holds = values.lookup(op.getArg());
    if (!uniformity.isUniform(op.getArg())) {
      Value fails = any(restrictToActive(negate(holds)));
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
      results.push_back(uniformity.isVarying(result) ? getVector(yielded)
                                                     : values.lookup(yielded));
    return results;
  }

  /// Emits `region` under the mask `condition`. Its uniform ops are scalar and
  /// have no mask, so a region that could trap or read out of bounds is also
  /// skipped when no lane takes it.
  Values emitPredicated(scf::IfOp op, Region &region, Value condition) {
    llvm::SaveAndRestore restore(lanes.mask, restrictToActive(condition));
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
    if (uniformity.isUniform(op.getCondition())) {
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
    if (!uniformity.isVarying(op->getResult(0))) {
      b.clone(*op, values);
      return;
    }
    Values operands = llvm::map_to_vector(
        op->getOperands(), [&](Value value) { return getVector(value); });
    if (isa<complex::CreateOp, complex::ReOp, complex::ImOp>(op)) {
      values.map(op->getResult(0),
                 isa<complex::CreateOp>(op)
                     ? b.joinParts(operands[0], operands[1])
                     : b.getPart(operands[0], isa<complex::ImOp>(op)));
      return;
    }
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
  const Uniformity &uniformity;
  ArrayRef<Index> position;
  Lanes lanes;
  /// Maps a varying value to a vector, and any other to its first lane.
  IRMapping values;
};
} // namespace

Values emitBody(Emitter &b, const LoopNest &nest, const Uniformity &uniformity,
                ArrayRef<Index> position, ArrayRef<Value> arguments,
                Lanes lanes) {
  assert(arguments.size() == nest.body->getNumArguments() &&
         "expected a value for each block argument");
  BodyEmitter general(b, nest, uniformity, position, arguments, lanes);
  Values tests;
  Value isInterior = lanes.mask ? nullptr : general.emitInBoundsTest(tests);
  if (!isInterior)
    return general.emitAll();
  // Version the body: away from the border of a stencil or a padding, every
  // bounds test is true, and the loads under them need no masks.
  return b.branch(
      isInterior,
      [&] {
        return BodyEmitter(b, nest, uniformity.assuming(tests), position,
                           arguments, lanes)
            .emitAll(tests);
      },
      [&] { return general.emitAll(); });
}

} // namespace mlir::tad::cpu

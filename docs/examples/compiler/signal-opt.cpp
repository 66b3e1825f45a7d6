// A compiler with ops and a type of its own. A rule or two for each op give it
// forward mode, reverse mode, derivatives of any order and vmap.

#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Rules/Expr.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/ADT/TypeSwitch.h"

#include "SignalDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "SignalTypes.h.inc"
#define GET_OP_CLASSES
#include "SignalOps.h.inc"

using namespace mlir;
using namespace sig;

// The dialect.

#include "SignalDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "SignalTypes.cpp.inc"
#define GET_OP_CLASSES
#include "SignalOps.cpp.inc"

void SignalDialect::initialize() {
  addTypes<StereoType>();
  addOperations<
#define GET_OP_LIST
#include "SignalOps.cpp.inc"
      >();
}

// The rules of the ops on floats.

static LogicalResult transposeDelay(DelayOp op, tad::TransposeEngine &engine) {
  Value advanced = DelayOp::create(engine, op.getLoc(), engine.getCotangent(op),
                                   -op.getSteps());
  return engine.accumulate(op, op.getInput(), advanced);
}

static void addRules(MLIRContext *context, SignalDialect *) {
  tad::RuleSet rules(context);
  tad::addSlope<SoftplusOp>(rules, [](tad::Expr x, tad::Expr y) {
    return tad::apply<math::ExpOp>(x - y);
  });
  rules.add<DelayOp, tad::jvpLinear, transposeDelay>();
}

// The tangents of `!signal.stereo`, and the rules of its ops.

using tad::Dual, tad::Expr, tad::TransposeEngine;

namespace {
struct StereoTangents
    : tad::TangentTypeInterface::ExternalModel<StereoTangents, StereoType> {
  Value createZero(Type, OpBuilder &builder, Location loc,
                   ArrayRef<OpFoldResult>) const {
    return SilenceOp::create(builder, loc);
  }
  Value createAdd(Type, OpBuilder &builder, Location loc, Value lhs,
                  Value rhs) const {
    return MixOp::create(builder, loc, lhs, rhs);
  }
  Value createScale(Type, OpBuilder &builder, Location loc, Value value,
                    Value factor) const {
    factor = convertScalarToDtype(builder, loc, factor, builder.getF64Type(),
                                  /*isUnsignedCast=*/false);
    return GainOp::create(builder, loc, value, factor);
  }
};
} // namespace

static LogicalResult transposeJoin(JoinOp op, TransposeEngine &engine) {
  auto parts = SplitOp::create(engine, op.getLoc(), engine.getCotangent(op));
  return failure(
      failed(engine.accumulate(op, op.getLeft(), parts.getLeft())) ||
      failed(engine.accumulate(op, op.getRight(), parts.getRight())));
}

static LogicalResult transposeSplit(SplitOp op, TransposeEngine &engine) {
  Value left = engine.getCotangentOrZero(op.getLeft());
  Value right = engine.getCotangentOrZero(op.getRight());
  return engine.accumulate(op, op.getInput(),
                           JoinOp::create(engine, op.getLoc(), left, right));
}

static LogicalResult transposeMix(MixOp op, TransposeEngine &engine) {
  Value cotangent = engine.getCotangent(op);
  return failure(failed(engine.accumulate(op, op.getLhs(), cotangent)) ||
                 failed(engine.accumulate(op, op.getRhs(), cotangent)));
}

/// A JVP applies `signal.gain` to a tangent in either operand.
static LogicalResult transposeGain(GainOp op, TransposeEngine &engine) {
  Value cotangent = engine.getCotangent(op);
  if (engine.isLinear(op.getInput()))
    return engine.accumulate(op, op.getInput(),
                             GainOp::create(engine, op.getLoc(), cotangent,
                                            engine.getPrimal(op.getFactor())));
  return engine.accumulate(op, op.getFactor(),
                           DotOp::create(engine, op.getLoc(), cotangent,
                                         engine.getPrimal(op.getInput())));
}

/// It puts the tangent on the left, which is all that the transpose handles.
static Expr dot(Expr tangent, Expr primal) {
  return tangent.isNull() ? tangent : tangent.make<DotOp>(tangent, primal);
}

static LogicalResult transposeDot(DotOp op, TransposeEngine &engine) {
  return engine.accumulate(op, op.getLhs(),
                           GainOp::create(engine, op.getLoc(),
                                          engine.getPrimal(op.getRhs()),
                                          engine.getCotangent(op)));
}

static void addStereoRules(MLIRContext *context, SignalDialect *) {
  StereoType::attachInterface<StereoTangents>(*context);

  tad::RuleSet rules(context);
  rules.add<JoinOp, tad::jvpLinear, transposeJoin>();
  rules.add<SplitOp, tad::jvpLinear, transposeSplit>();
  rules.add<MixOp, tad::jvpLinear, transposeMix>();

  tad::addTangent<GainOp>(rules, [](Dual input, Dual factor, Expr) {
    Expr byInput = chain(input.d, factor);
    return byInput + chain(input, factor.d);
  });
  rules.add<GainOp, transposeGain>();

  tad::addTangent<DotOp>(rules, [](Dual lhs, Dual rhs, Expr) {
    Expr byLhs = dot(lhs.d, rhs);
    return byLhs + dot(rhs.d, lhs);
  });
  rules.add<DotOp, transposeDot>();
}

// The lowering to upstream's dialects.

/// max(x, 0) + log(1 + exp(-|x|)), which cannot overflow.
static Value lower(OpBuilder &builder, SoftplusOp op) {
  tad::Expr x(builder, op.getLoc(), op.getInput());
  tad::Expr tail = tad::apply<math::ExpOp>(-tad::apply<math::AbsFOp>(x));
  return x.make<arith::MaximumFOp>(x, x.constant(0)) +
         tad::apply<math::Log1pOp>(tail);
}

/// Pads one end with zeros, and cuts as much off the other.
static Value lower(OpBuilder &builder, DelayOp op) {
  Location loc = op.getLoc();
  OpFoldResult before = builder.getIndexAttr(std::max(op.getSteps(), 0));
  OpFoldResult after = builder.getIndexAttr(std::max(-op.getSteps(), 0));
  OpFoldResult stride = builder.getIndexAttr(1);
  Value zero =
      tad::createScalar(builder, loc, op.getType().getElementType(), 0);
  Value padded = tensor::PadOp::create(builder, loc, Type(), op.getInput(),
                                       before, after, zero);
  return tensor::ExtractSliceOp::create(
      builder, loc, padded, after,
      tensor::getMixedSize(builder, loc, op.getInput(), 0), stride);
}

/// What replaces the results of `op`. A stereo value is already a complex
/// number, whose real part is the left sample.
static SmallVector<Value> lowerAny(OpBuilder &builder, Operation *op) {
  Location loc = op->getLoc();
  Type type = op->getResult(0).getType();
  SmallVector<Value> x = op->getOperands();
  if (isa<SplitOp>(op))
    return {complex::ReOp::create(builder, loc, x[0]),
            complex::ImOp::create(builder, loc, x[0])};
  return {TypeSwitch<Operation *, Value>(op)
              .Case<SoftplusOp, DelayOp>(
                  [&](auto op) { return lower(builder, op); })
              .Case([&](JoinOp) {
                return complex::CreateOp::create(builder, loc, type, x[0],
                                                 x[1]);
              })
              .Case([&](SilenceOp) {
                return tad::createZeroTangent(builder, loc, type, {});
              })
              .Case([&](MixOp) {
                return complex::AddOp::create(builder, loc, x[0], x[1]);
              })
              // In this product zero wins, as `createScale` asks.
              .Case([&](GainOp) {
                return tad::createScaledTangent(builder, loc, x[0], x[1]);
              })
              .Case([&](DotOp) {
                Value conjugate = complex::ConjOp::create(builder, loc, x[1]);
                Value product =
                    complex::MulOp::create(builder, loc, x[0], conjugate);
                return complex::ReOp::create(builder, loc, product);
              })};
}

namespace {
struct LowerSignal : PassWrapper<LowerSignal, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerSignal)

  StringRef getArgument() const final { return "lower-signal"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.insert<complex::ComplexDialect, math::MathDialect, tad::TadDialect,
                    tensor::TensorDialect>();
  }

  void runOnOperation() final {
    IRRewriter rewriter(&getContext());
    // This reaches the types of signatures, of loops and of tapes too.
    AttrTypeReplacer types;
    types.addReplacement(
        [&](StereoType) { return ComplexType::get(rewriter.getF64Type()); });
    types.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                       /*replaceLocs=*/false,
                                       /*replaceTypes=*/true);
    getOperation().walk([&](Operation *op) {
      if (!isa_and_present<SignalDialect>(op->getDialect()))
        return;
      rewriter.setInsertionPoint(op);
      rewriter.replaceOp(op, lowerAny(rewriter, op));
    });
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<SignalDialect>();
  registry.addExtension(addRules);
  registry.addExtension(addStereoRules);
  tad::registerTensorAD(registry);

  PassRegistration<LowerSignal>();
  tad::registerTensorADPasses();
  return asMainReturnCode(MlirOptMain(argc, argv, "signal-opt\n", registry));
}

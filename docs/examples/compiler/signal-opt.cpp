// A compiler with a dialect of its own. Three rules give it forward mode,
// reverse mode, derivatives of any order and vmap.

#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Rules/Expr.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

#include "SignalDialect.h.inc"
#define GET_OP_CLASSES
#include "SignalOps.h.inc"

using namespace mlir;
using namespace sig;

// The dialect.

#include "SignalDialect.cpp.inc"
#define GET_OP_CLASSES
#include "SignalOps.cpp.inc"

void SignalDialect::initialize() { addOperations<SoftplusOp, DelayOp>(); }

// The rules.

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

namespace {
struct LowerSignal : PassWrapper<LowerSignal, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerSignal)

  StringRef getArgument() const final { return "lower-signal"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.insert<math::MathDialect, tensor::TensorDialect>();
  }

  template <typename Op>
  void lowerAll() {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](Op op) {
      rewriter.setInsertionPoint(op);
      rewriter.replaceOp(op, lower(rewriter, op));
    });
  }

  void runOnOperation() final {
    lowerAll<SoftplusOp>();
    lowerAll<DelayOp>();
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<SignalDialect>();
  registry.addExtension(addRules);
  tad::registerTensorAD(registry);

  PassRegistration<LowerSignal>();
  tad::registerTensorADPasses();
  return asMainReturnCode(MlirOptMain(argc, argv, "signal-opt\n", registry));
}

// A host compiler for what the example compiler does not show: a type without
// tangents, and the builtin types' own models.

#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Rules/RuleSet.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/ADT/TypeSwitch.h"

#include "ProbeDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "ProbeTypes.h.inc"
#define GET_OP_CLASSES
#include "ProbeOps.h.inc"

using namespace mlir;
using namespace probe;

#include "ProbeDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "ProbeTypes.cpp.inc"
#define GET_OP_CLASSES
#include "ProbeOps.cpp.inc"

void ProbeDialect::initialize() {
  addTypes<BoxType>();
  addOperations<
#define GET_OP_LIST
#include "ProbeOps.cpp.inc"
      >();
}

// The rules.

static void jvpUnbox(UnboxOp op, tad::JvpEngine &engine) {
  engine.setTangent(
      op, UnboxOp::create(engine, op.getLoc(), engine.getTangent(op.getBox())));
}

/// `probe.box` and `probe.unbox` transpose each other.
template <typename Inverse>
static LogicalResult transposeByInverse(Operation *op,
                                        tad::TransposeEngine &engine) {
  return engine.accumulate(
      op, op->getOperand(0),
      Inverse::create(engine, op->getLoc(),
                      engine.getCotangent(op->getResult(0))));
}

static void addRules(MLIRContext *context, ProbeDialect *) {
  tad::RuleSet rules(context);
  rules.add<BoxOp, tad::jvpLinear, transposeByInverse<UnboxOp>>();
  rules.add<UnboxOp, jvpUnbox, transposeByInverse<BoxOp>>();
  rules.add<WeighOp, tad::jvpLinear>();
}

// The lowering: a box becomes its number.

/// What replaces the result of `op`, whose types are lowered already.
static Value lower(OpBuilder &b, Operation *op) {
  Location loc = op->getLoc();
  SmallVector<Value> x = op->getOperands();
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](WeighOp) {
        return arith::MulFOp::create(b, loc, x[0],
                                     complex::ReOp::create(b, loc, x[1]));
      })
      .Case([&](AddOp) { return tad::createTangentSum(b, loc, x[0], x[1]); })
      .Case(
          [&](ScaleOp) { return tad::createScaledTangent(b, loc, x[0], x[1]); })
      .Case([&](ConjOp) { return tad::createConjugate(b, loc, x[0]); })
      .Default([&](Operation *) { return x[0]; });
}

namespace {
struct LowerProbe : PassWrapper<LowerProbe, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerProbe)

  StringRef getArgument() const final { return "lower-probe"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.insert<tad::TadDialect>();
  }

  void runOnOperation() final {
    IRRewriter rewriter(&getContext());
    AttrTypeReplacer types;
    types.addReplacement([&](BoxType) { return rewriter.getF64Type(); });
    types.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                       /*replaceLocs=*/false,
                                       /*replaceTypes=*/true);
    getOperation().walk([&](Operation *op) {
      if (!isa<ProbeDialect>(op->getDialect()))
        return;
      rewriter.setInsertionPoint(op);
      rewriter.replaceOp(op, lower(rewriter, op));
    });
  }
};

/// Makes each function return twice the zero of each argument that has
/// tangents. It does not load the `tad` dialect, which a host need not do.
struct ReturnZeros : PassWrapper<ReturnZeros, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReturnZeros)

  StringRef getArgument() const final { return "return-zeros"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.insert<complex::ComplexDialect, linalg::LinalgDialect>();
  }

  void runOnOperation() final {
    func::FuncOp function = getOperation();
    if (getContext().getLoadedDialect<tad::TadDialect>()) {
      function.emitError("expected a context without the tad dialect");
      return signalPassFailure();
    }
    Operation *exit = function.front().getTerminator();
    OpBuilder builder(exit);
    Location loc = function.getLoc();
    exit->setOperands(llvm::map_to_vector(
        tad::filterDifferentiable(function.getArguments()), [&](Value like) {
          Value zero = tad::createZerosLike(builder, loc, like);
          return tad::createSum(builder, loc, zero, zero);
        }));
    function.setType(builder.getFunctionType(function.getArgumentTypes(),
                                             exit->getOperandTypes()));
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry
      .insert<ProbeDialect, complex::ComplexDialect, vector::VectorDialect>();
  registry.addExtension(addRules);
  tad::registerTensorAD(registry);

  PassRegistration<LowerProbe>();
  PassRegistration<ReturnZeros>();
  tad::registerTensorADPasses();
  return asMainReturnCode(MlirOptMain(argc, argv, "probe-opt\n", registry));
}

// A host compiler whose type `!geo.point` has tangents.

#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Rules/Expr.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/ADT/TypeSwitch.h"

#include "GeoDialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "GeoTypes.h.inc"
#define GET_OP_CLASSES
#include "GeoOps.h.inc"

using namespace mlir;
using namespace geo;

#include "GeoDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "GeoTypes.cpp.inc"
#define GET_OP_CLASSES
#include "GeoOps.cpp.inc"

void GeoDialect::initialize() {
  addTypes<PointType, BoxType>();
  addOperations<
#define GET_OP_LIST
#include "GeoOps.cpp.inc"
      >();
}

// The tangents and the rules.

namespace {
struct PointTangents
    : tad::TangentTypeInterface::ExternalModel<PointTangents, PointType> {
  Value createZero(Type, OpBuilder &builder, Location loc,
                   ArrayRef<OpFoldResult>) const {
    return OriginOp::create(builder, loc);
  }
  Value createAdd(Type, OpBuilder &builder, Location loc, Value lhs,
                  Value rhs) const {
    return AddOp::create(builder, loc, lhs, rhs);
  }
  Value createScale(Type, OpBuilder &builder, Location loc, Value value,
                    Value factor) const {
    return ScaleOp::create(builder, loc, value, factor);
  }
};
} // namespace

using tad::Dual, tad::Expr, tad::TransposeEngine;

static LogicalResult transposePoint(PointOp op, TransposeEngine &engine) {
  auto parts = SplitOp::create(engine, op.getLoc(), engine.getCotangent(op));
  return failure(failed(engine.accumulate(op, op.getX(), parts.getX())) ||
                 failed(engine.accumulate(op, op.getY(), parts.getY())));
}

static LogicalResult transposeSplit(SplitOp op, TransposeEngine &engine) {
  Value x = engine.getCotangentOrZero(op.getX());
  Value y = engine.getCotangentOrZero(op.getY());
  return engine.accumulate(op, op.getPoint(),
                           PointOp::create(engine, op.getLoc(), x, y));
}

static LogicalResult transposeAdd(AddOp op, TransposeEngine &engine) {
  Value cotangent = engine.getCotangent(op);
  return failure(failed(engine.accumulate(op, op.getLhs(), cotangent)) ||
                 failed(engine.accumulate(op, op.getRhs(), cotangent)));
}

static LogicalResult transposeScale(ScaleOp op, TransposeEngine &engine) {
  Value cotangent = engine.getCotangent(op);
  if (engine.isLinear(op.getValue()))
    return engine.accumulate(op, op.getValue(),
                             ScaleOp::create(engine, op.getLoc(), cotangent,
                                             engine.getPrimal(op.getFactor())));
  return engine.accumulate(op, op.getFactor(),
                           DotOp::create(engine, op.getLoc(), cotangent,
                                         engine.getPrimal(op.getValue())));
}

static Expr dot(Expr tangent, Expr point) {
  return tangent.isNull() ? tangent : tangent.make<DotOp>(tangent, point);
}

// `dot` puts the tangent on the left.
static LogicalResult transposeDot(DotOp op, TransposeEngine &engine) {
  return engine.accumulate(op, op.getLhs(),
                           ScaleOp::create(engine, op.getLoc(),
                                           engine.getPrimal(op.getRhs()),
                                           engine.getCotangent(op)));
}

static void jvpUnbox(UnboxOp op, tad::JvpEngine &engine) {
  engine.setTangent(
      op, UnboxOp::create(engine, op.getLoc(), engine.getTangent(op.getBox())));
}

/// `geo.box` and `geo.unbox` transpose each other.
template <typename Inverse>
static LogicalResult transposeByInverse(Operation *op,
                                        TransposeEngine &engine) {
  return engine.accumulate(
      op, op->getOperand(0),
      Inverse::create(engine, op->getLoc(),
                      engine.getCotangent(op->getResult(0))));
}

static void addRules(MLIRContext *context, GeoDialect *) {
  PointType::attachInterface<PointTangents>(*context);

  tad::RuleSet rules(context);
  rules.add<PointOp, tad::jvpLinear, transposePoint>();
  rules.add<SplitOp, tad::jvpLinear, transposeSplit>();
  rules.add<AddOp, tad::jvpLinear, transposeAdd>();
  tad::addTangent<ScaleOp>(rules, [](Dual point, Dual factor, Expr) {
    Expr byPoint = chain(point.d, factor);
    return byPoint + chain(point, factor.d);
  });
  rules.add<ScaleOp, transposeScale>();
  tad::addTangent<DotOp>(rules, [](Dual a, Dual b, Expr) {
    Expr byLhs = dot(a.d, b);
    return byLhs + dot(b.d, a);
  });
  rules.add<DotOp, transposeDot>();

  rules.add<BoxOp, tad::jvpLinear, transposeByInverse<UnboxOp>>();
  rules.add<UnboxOp, jvpUnbox, transposeByInverse<BoxOp>>();
  rules.add<WeighOp, tad::jvpLinear>();
}

// The lowering: a point becomes a complex number, and a box its number.

/// What replaces the results of `op`, whose types are lowered already.
static SmallVector<Value> lower(OpBuilder &b, Operation *op) {
  Location loc = op->getLoc();
  Type type = op->getResult(0).getType();
  SmallVector<Value> x = op->getOperands();
  auto re = [&](Value z) -> Value { return complex::ReOp::create(b, loc, z); };
  auto im = [&](Value z) -> Value { return complex::ImOp::create(b, loc, z); };
  if (isa<SplitOp>(op))
    return {re(x[0]), im(x[0])};
  return {TypeSwitch<Operation *, Value>(op)
              .Case([&](PointOp) {
                return complex::CreateOp::create(b, loc, type, x[0], x[1]);
              })
              .Case([&](DotOp) {
                return re(complex::MulOp::create(
                    b, loc, x[0], tad::createConjugate(b, loc, x[1])));
              })
              .Case([&](WeighOp) {
                return arith::MulFOp::create(b, loc, x[0], re(x[1]));
              })
              .Case([&](OriginOp) {
                return tad::createZeroTangent(b, loc, type, {});
              })
              .Case([&](AddOp) {
                return tad::createTangentSum(b, loc, x[0], x[1]);
              })
              .Case([&](ScaleOp) {
                return tad::createScaledTangent(b, loc, x[0], x[1]);
              })
              .Case([&](ConjOp) { return tad::createConjugate(b, loc, x[0]); })
              .Default([&](Operation *) { return x[0]; })};
}

namespace {
struct LowerGeo : PassWrapper<LowerGeo, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerGeo)

  StringRef getArgument() const final { return "lower-geo"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.insert<tad::TadDialect>();
  }

  void runOnOperation() final {
    IRRewriter rewriter(&getContext());
    Type real = rewriter.getF64Type();
    AttrTypeReplacer types;
    types.addReplacement([&](PointType) { return ComplexType::get(real); });
    types.addReplacement([&](BoxType) { return real; });
    types.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                       /*replaceLocs=*/false,
                                       /*replaceTypes=*/true);
    getOperation().walk([&](Operation *op) {
      if (!isa<GeoDialect>(op->getDialect()))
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
  registry.insert<GeoDialect, complex::ComplexDialect, vector::VectorDialect>();
  registry.addExtension(addRules);
  tad::registerTensorAD(registry);

  PassRegistration<LowerGeo>();
  PassRegistration<ReturnZeros>();
  tad::registerTensorADPasses();
  return asMainReturnCode(MlirOptMain(argc, argv, "geo-opt\n", registry));
}

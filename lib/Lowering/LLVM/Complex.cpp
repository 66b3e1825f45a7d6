// Lowers `complex` arithmetic. Upstream's formulas for the elementary functions
// cancel near the axes and near the unit circle, so those go to libm.
//
// Reproducer: Arith/complex-functions.mlir

#include "Dialect/Utils/Numbers.h"
#include "Dialect/Workarounds/Arith.h"
#include "LoopsToLLVM.h"

#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tad {

/// The functions of libm that are called: `ccos` for `complex.cos`, and so on.
static constexpr StringRef calledFunctions[] = {"ccos",  "cexp", "clog", "csin",
                                                "csqrt", "ctan", "ctanh"};

bool isComplexLibmName(StringRef name) {
  return llvm::is_contained(calledFunctions, name);
}

/// The real part of log(1 + z), for z = x + iy. `far` is that of clog(1 + z),
/// which loses its digits when 1 + x is rounded. For a small z this is
/// log1p(2x + x^2 + y^2) / 2.
static Value refineNearZero(ImplicitLocOpBuilder &b, Value x, Value y,
                            Value far) {
  Value half = arith::ConstantOp::create(b, b.getF64FloatAttr(0.5));
  Value xx = arith::MulFOp::create(b, x, x);
  Value norm = math::FmaOp::create(b, y, y, xx);
  Value twice = arith::AddFOp::create(b, x, x);
  Value log = math::Log1pOp::create(b, arith::AddFOp::create(b, twice, norm));
  Value near = arith::MulFOp::create(b, half, log);
  Value isNear =
      arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, norm, half);
  return arith::SelectOp::create(b, isNear, near, far);
}

/// Every type is computed as a `double complex`, which C passes and returns as
/// two doubles on x86-64 and AArch64 alike.
static LogicalResult callLibm(Operation *op, StringRef name, Symbols &symbols) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value z = op->getOperand(0);
  Type wide = b.getF64Type();
  Value x = convertNumber(b, complex::ReOp::create(b, z), wide);
  Value y = convertNumber(b, complex::ImOp::create(b, z), wide);
  bool addsOne = isa<complex::Log1pOp>(op);
  Value shifted = x;
  if (addsOne)
    shifted = arith::AddFOp::create(
        b, x, arith::ConstantOp::create(b, b.getF64FloatAttr(1)));
  FailureOr<Value> pair = symbols.call(
      b, b.getLoc(), name, {shifted, y},
      LLVM::LLVMStructType::getLiteral(b.getContext(), {wide, wide}),
      /*pure=*/true);
  if (failed(pair))
    return failure();
  Value real = LLVM::ExtractValueOp::create(b, *pair, ArrayRef<int64_t>{0});
  Value imag = LLVM::ExtractValueOp::create(b, *pair, ArrayRef<int64_t>{1});
  if (addsOne)
    real = refineNearZero(b, x, y, real);
  Type element = cast<ComplexType>(z.getType()).getElementType();
  real = convertNumber(b, real, element);
  imag = convertNumber(b, imag, element);
  op->replaceAllUsesWith(complex::CreateOp::create(b, z.getType(), real, imag));
  op->erase();
  return success();
}

LogicalResult lowerComplex(ModuleOp module, Symbols &symbols) {
  SmallVector<Operation *> others;
  WalkResult walked = module.walk([&](Operation *op) -> WalkResult {
    if (!isa_and_present<complex::ComplexDialect>(op->getDialect()))
      return success();
    std::string name = isa<complex::Log1pOp>(op)
                           ? "clog"
                           : ("c" + op->getName().stripDialect()).str();
    if (isComplexLibmName(name))
      return callLibm(op, name, symbols);
    if (auto bitcast = dyn_cast<complex::BitcastOp>(op))
      workarounds::expandComplexBitcast(bitcast);
    else
      others.push_back(op);
    return success();
  });
  if (walked.wasInterrupted() || others.empty())
    return failure(walked.wasInterrupted());

  RewritePatternSet patterns(module.getContext());
  populateComplexToStandardConversionPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target.addLegalDialect<arith::ArithDialect, math::MathDialect>();
  target.addLegalOp<complex::CreateOp, complex::ImOp, complex::ReOp>();
  ConversionConfig config;
  config.foldingMode = DialectConversionFoldingMode::Never;
  return applyPartialConversion(others, target, std::move(patterns), config);
}

} // namespace mlir::tad

// Lowers `math` ops to libm. Upstream's lowerings lose the accuracy of `expm1`
// and `log1p`, and miss some ops and the narrow floats.
//
// Reproducer: Arith/expm1.mlir

#include "Dialect/Utils/Numbers.h"
#include "LoopsToLLVM.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/FloatingPointMode.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad {

/// The functions that are called for the `math` op of the same name.
static constexpr StringRef calledFunctions[] = {
    "acos", "acosh", "asin",  "asinh", "atan", "atan2", "atanh", "cbrt",
    "cos",  "cosh",  "erf",   "erfc",  "exp",  "exp2",  "expm1", "log",
    "log2", "log10", "log1p", "sin",   "sinh", "tan",   "tanh"};

/// The functions that LLVM may call for an instruction, or in place of another.
static constexpr StringRef impliedFunctions[] = {
    "ceil",     "copysign",  "exp10",     "fabs", "floor",
    "fma",      "fmax",      "fmaximum",  "fmin", "fmod",
    "fminimum", "ldexp",     "nearbyint", "pow",  "rint",
    "round",    "roundeven", "sincos",    "sqrt", "trunc"};

bool isLibmName(StringRef name) {
  auto isListed = [](StringRef base) {
    return llvm::is_contained(calledFunctions, base) ||
           llvm::is_contained(impliedFunctions, base);
  };
  return isListed(name) || isComplexLibmName(name) ||
         (name.consume_back("f") && isListed(name));
}

namespace {
class MathLowering {
public:
  MathLowering(Operation *op, Symbols &symbols)
      : b(op->getLoc(), op), op(op), symbols(symbols) {}

  /// The values that replace the op, or none if it stays as it is.
  SmallVector<Value> lower();
  bool hasFailed() const { return failedToCall; }

private:
  Value apply(StringRef function);
  Value applyToScalars(StringRef function, ArrayRef<Value> operands);
  Value classify(llvm::FPClassTest test);

  ImplicitLocOpBuilder b;
  Operation *op;
  Symbols &symbols;
  bool failedToCall = false;
};
} // namespace

Value MathLowering::applyToScalars(StringRef function,
                                   ArrayRef<Value> operands) {
  auto type = cast<FloatType>(operands.front().getType());
  // An `f32` would round a large integer exponent, which could change its
  // parity and so the sign of the result.
  bool wide = type.getWidth() > 32 || isa<math::FPowIOp>(op);
  FloatType computed = wide ? b.getF64Type() : b.getF32Type();
  SmallVector<Value> arguments =
      llvm::map_to_vector(operands, [&](Value operand) {
        return convertNumber(b, operand, computed);
      });
  FailureOr<Value> result =
      symbols.call(b, b.getLoc(), (function + (wide ? "" : "f")).str(),
                   arguments, computed, /*pure=*/true);
  failedToCall |= failed(result);
  return convertNumber(b, result.value_or(arguments.front()), type);
}

Value MathLowering::apply(StringRef function) {
  auto type = dyn_cast<VectorType>(op->getOperand(0).getType());
  if (!type)
    return applyToScalars(function, llvm::to_vector(op->getOperands()));
  SmallVector<Operation *> lanes;
  for (Value operand : op->getOperands())
    lanes.push_back(vector::ToElementsOp::create(b, operand));
  SmallVector<Value> results;
  for (int64_t i = 0; i < type.getNumElements() && !failedToCall; ++i)
    results.push_back(applyToScalars(
        function, llvm::map_to_vector(lanes, [&](Operation *all) -> Value {
          return all->getResult(i);
        })));
  return failedToCall ? op->getOperand(0)
                      : vector::FromElementsOp::create(b, type, results);
}

Value MathLowering::classify(llvm::FPClassTest test) {
  return LLVM::IsFPClass::create(b, op->getResult(0).getType(),
                                 op->getOperand(0), test);
}

SmallVector<Value> MathLowering::lower() {
  using Values = SmallVector<Value>;
  StringRef name = op->getName().stripDialect();
  if (llvm::is_contained(calledFunctions, name))
    return {apply(name)};
  return llvm::TypeSwitch<Operation *, Values>(op)
      .Case<math::PowFOp, math::FPowIOp>(
          [&](auto) { return Values{apply("pow")}; })
      .Case([&](math::SincosOp) { return Values{apply("sin"), apply("cos")}; })
      .Case([&](math::IsInfOp) { return Values{classify(llvm::fcInf)}; })
      .Case([&](math::IsNormalOp) { return Values{classify(llvm::fcNormal)}; })
      .Case([&](math::ClampFOp clamp) {
        Value below =
            arith::MinimumFOp::create(b, clamp.getValue(), clamp.getMax());
        return Values{arith::MaximumFOp::create(b, below, clamp.getMin())};
      })
      .Default(Values{});
}

/// Whether `type` is a scalar, or a vector that can be unrolled into scalars.
static bool hasKnownLanes(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? !vector.isScalable() : !isa<ShapedType>(type);
}

LogicalResult lowerMathToLibm(ModuleOp module, Symbols &symbols) {
  WalkResult walked = module.walk([&](Operation *op) {
    if (!isa_and_present<math::MathDialect>(op->getDialect()) ||
        !llvm::all_of(op->getOperandTypes(), hasKnownLanes))
      return WalkResult::advance();
    MathLowering lowering(op, symbols);
    SmallVector<Value> results = lowering.lower();
    if (!results.empty()) {
      op->replaceAllUsesWith(results);
      op->erase();
    }
    return WalkResult(failure(lowering.hasFailed()));
  });
  return failure(walked.wasInterrupted());
}

} // namespace mlir::tad

// `--tad-cpu-math`: implements each transcendental function as a polynomial or
// a call of SLEEF. The choice never depends on the width of the vector, because
// fusion may compute a value twice, at different widths, and the derivative of
// a maximum compares the two for equality.

#include "ChainProducts.h"
#include "Lowering/CPU/Kernels/Emitter.h"
#include "Lowering/CPU/LongFunctions.h"
#include "Lowering/CPU/TargetPass.h"
#include "Lowering/Numerical/Special/Special.h"
#include "Polynomials.h"
#include "SharedCalls.h"
#include "Sleef.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Lowering/CPU/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#include <limits>

namespace mlir::tad {
#define GEN_PASS_DEF_CPUMATHPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {
namespace {

/// Emits the replacement of one `math` op.
class MathEmitter {
public:
  MathEmitter(Operation *op, const SleefFunction &function,
              const Target &target, SymbolTable &symbols)
      : b(op->getLoc(), op), op(op), function(function), target(target),
        symbols(symbols), operands(op->getOperands()),
        width(getNumLanes(operands[0])) {}

  Value emit() {
    Type type = op->getResult(0).getType();
    if (getElementTypeOrSelf(type).getIntOrFloatBitWidth() >= 32)
      return emitF32OrF64();
    // Narrower floats are computed in `f32`.
    for (Value &operand : operands)
      operand =
          arith::ExtFOp::create(b, getLaneType(b.getF32Type(), width), operand);
    return arith::TruncFOp::create(b, type, emitF32OrF64());
  }

private:
  Value emitF32OrF64() {
    Value x = operands[0];
    if (target.hasFma()) {
      if (isa<math::ExpOp>(op))
        return emitExp(b, x);
      if (isa<math::Log1pOp>(op))
        return emitLog1p(b, x);
      if (isa<math::TanhOp>(op))
        return emitTanh(b, x);
      if (isa<math::SinOp, math::CosOp>(op))
        return withSlowPath(exceeds(x, sinCosLimit),
                            emitSinOrCos(b, x, isa<math::CosOp>(op)),
                            [&] { return emitSleefCall(); });
    }
    Value fast = emitSleefCall();
    // A `math` op that this pass leaves is later lowered to a call of libm.
    auto leaveToLibm = [&] {
      return b
          .create(b.getLoc(), op->getName().getIdentifier(), operands,
                  x.getType())
          ->getResult(0);
    };
    if (function.maxArgument != 0)
      return withSlowPath(exceeds(x, function.maxArgument), fast, leaveToLibm);
    if (!function.overflowsEarly || !getElementTypeOrSelf(x).isF64())
      return fast;
    // Recompute infinite results, except those of a zero base: pow(0, -1) is
    // rightly infinite, and too common for the slow path.
    Value isInfinite = exceeds(fast, std::numeric_limits<double>::max());
    return withSlowPath(arith::AndIOp::create(b, isInfinite, exceeds(x, 0)),
                        fast, leaveToLibm);
  }

  Value emitSleefCall() {
    return callSleef(b, symbols, target, function, operands);
  }

  /// Whether |x| > limit, which is false for a NaN.
  Value exceeds(Value x, double limit) {
    Value magnitude = math::AbsFOp::create(b, x);
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, magnitude,
                                 emitFloat(b, x.getType(), limit));
  }

  /// `select(needsSlow, slow(), fast)`, where `slow` runs only if some lane
  /// needs it. No lane's result then depends on the other lanes.
  Value withSlowPath(Value needsSlow, Value fast, function_ref<Value()> slow) {
    Value isAnySlow = width == 1 ? needsSlow
                                 : vector::ReductionOp::create(
                                       b, vector::CombiningKind::OR, needsSlow);
    // With this hint, LLVM spills registers for the call only on the slow path.
    isAnySlow =
        LLVM::ExpectOp::create(b, isAnySlow, b.constant(b.getBoolAttr(false)));
    return b.branch(
        isAnySlow,
        [&] {
          return Values{arith::SelectOp::create(b, needsSlow, slow(), fast)};
        },
        [&] { return Values{fast}; })[0];
  }

  Emitter b;
  Operation *op;
  const SleefFunction &function;
  const Target &target;
  SymbolTable &symbols;
  Values operands;
  int64_t width;
};

} // namespace

/// Whether `type` is a float of 16 to 64 bits, or a vector of them of the shape
/// that kernels use.
static bool isSupported(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (vector && (vector.getRank() != 1 || vector.isScalable() ||
                 vector.getNumElements() < 2 ||
                 !llvm::isPowerOf2_64(vector.getNumElements())))
    return false;
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(
      vector ? vector.getElementType() : type);
}

/// Rewrites a power with the constant exponent 2, 3 or 4 as products. Returns
/// null for any other.
static Value expandSmallPower(Operation *op) {
  APFloat real(0.0);
  APInt integer;
  double exponent = 0;
  if (matchPattern(op->getOperand(1), m_ConstantFloat(&real)))
    exponent = real.convertToDouble();
  else if (matchPattern(op->getOperand(1), m_ConstantInt(&integer)))
    exponent = integer.signedRoundToDouble();
  if (exponent != 2 && exponent != 3 && exponent != 4)
    return nullptr;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value x = op->getOperand(0);
  Value square = arith::MulFOp::create(b, x, x);
  return exponent == 2
             ? square
             : arith::MulFOp::create(b, square, exponent == 3 ? x : square);
}

namespace {
struct Math : TargetPass<impl::CpuMathPassBase<Math>> {
  using TargetPass::TargetPass;

  void runForTarget(ModuleOp module, Target target) override {
    expandSpecialFunctions(module, target.hasFma());
    SymbolTableCollection tables;
    SymbolTable &symbols = tables.getSymbolTable(module);
    shareScalarTranscendentals(module, symbols, target.explain);
    splitLongFunctions(module, symbols, target.explain);
    // `--tad-cpu-bufferize` lowers `tad.chain_mul`, unless it has left the
    // module unchanged.
    lowerChainProducts(module);
    module.walk([&](Operation *op) {
      if (!isa_and_present<math::MathDialect>(op->getDialect()) ||
          !isSupported(op->getResult(0).getType()))
        return;
      const SleefFunction *function = lookupSleefFunction(op);
      Value result =
          isa<math::PowFOp, math::FPowIOp>(op) ? expandSmallPower(op) : nullptr;
      if (!result && function && target.isa != Target::Isa::Other) {
        SymbolTable &nearest =
            tables.getSymbolTable(SymbolTable::getNearestSymbolTable(op));
        result = MathEmitter(op, *function, target, nearest).emit();
      }
      if (result) {
        op->getResult(0).replaceAllUsesWith(result);
        op->erase();
      }
    });
  }
};
} // namespace

} // namespace mlir::tad::cpu

// Chooses the one implementation of each transcendental function.

#include "ChainProducts.h"
#include "Lowering/CPU/Kernels/Emitter.h"
#include "Lowering/CPU/LongFunctions.h"
#include "Lowering/CPU/TargetPass.h"
#include "Polynomials.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Lowering/CPU/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUMATHPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {
namespace {

struct Function {
  /// The name in the `math` dialect, and in SLEEF if that differs.
  StringRef name;
  StringRef sleefName = name;
  StringRef accuracy = "u10";
  /// SLEEF overflows early beyond this magnitude, so libm takes over there.
  double limit = 0;
  /// SLEEF gives infinity in place of the very largest doubles.
  bool overflowsEarly = false;
};

constexpr Function functions[] = {
    {"acos"},
    {"acosh", "acosh", "u10", 1e19},
    {"asin"},
    {"asinh", "asinh", "u10", 1e19},
    {"atan"},
    {"atan2"},
    {"atanh"},
    {"cbrt"},
    {"cos"},
    {"cosh", "cosh", "u10", 88},
    {"erf"},
    {"erfc", "erfc", "u15"},
    {.name = "exp", .overflowsEarly = true},
    {"exp2"},
    {"expm1"},
    {"log"},
    {"log10"},
    {"log1p", "log1p", "u10", 1e38},
    {"log2"},
    {.name = "powf", .sleefName = "pow", .overflowsEarly = true},
    {"sin"},
    {"sinh", "sinh", "u10", 88},
    {"tan"},
    {"tanh"},
};

class MathEmitter {
public:
  MathEmitter(Operation *op, const Function &function, const Target &target,
              SymbolTable &symbols)
      : b(op->getLoc(), op), op(op), function(function), target(target),
        symbols(symbols), operands(op->getOperands()) {
    auto vector = dyn_cast<VectorType>(operands[0].getType());
    width = vector ? vector.getNumElements() : 1;
  }

  Value emit() {
    Type type = op->getResult(0).getType();
    if (getElementTypeOrSelf(type).getIntOrFloatBitWidth() >= 32)
      return emitWide();
    for (Value &operand : operands)
      operand =
          arith::ExtFOp::create(b, getLaneType(b.getF32Type(), width), operand);
    return arith::TruncFOp::create(b, type, emitWide());
  }

private:
  Value emitWide() {
    Value x = operands[0];
    if (target.hasFma()) {
      if (isa<math::ExpOp>(op))
        return emitExp(b, x);
      if (isa<math::TanhOp>(op))
        return emitTanh(b, x);
      if (isa<math::SinOp, math::CosOp>(op))
        return replaceWhere(exceeds(x, sinCosLimit),
                            emitSinOrCos(b, x, isa<math::CosOp>(op)),
                            [&] { return callSleef(); });
    }
    Value usual = callSleef();
    auto leaveToLibm = [&] {
      return b
          .create(b.getLoc(), op->getName().getIdentifier(), operands,
                  x.getType())
          ->getResult(0);
    };
    if (function.limit != 0)
      return replaceWhere(exceeds(x, function.limit), usual, leaveToLibm);
    if (!function.overflowsEarly || !getElementTypeOrSelf(x).isF64())
      return usual;
    // A negative power of zero is rightly infinite, and is not rare.
    Value isInfinite = exceeds(usual, std::numeric_limits<double>::max());
    return replaceWhere(arith::AndIOp::create(b, isInfinite, exceeds(x, 0)),
                        usual, leaveToLibm);
  }

  Value exceeds(Value x, double limit) {
    Value magnitude = math::AbsFOp::create(b, x);
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OGT, magnitude,
                                 emitFloat(b, x.getType(), limit));
  }

  /// `usual`, but for the lanes in which `isRare` holds.
  Value replaceWhere(Value isRare, Value usual, function_ref<Value()> rare) {
    Value isAnyRare =
        width == 1
            ? isRare
            : vector::ReductionOp::create(b, vector::CombiningKind::OR, isRare);
    // The hint keeps the spills around the call out of the usual path.
    isAnyRare =
        LLVM::ExpectOp::create(b, isAnyRare, b.constant(b.getBoolAttr(false)));
    return b.branch(
        isAnyRare,
        [&] {
          return Values{arith::SelectOp::create(b, isRare, rare(), usual)};
        },
        [&] { return Values{usual}; })[0];
  }

  /// The variants that promise one result on every instruction set.
  std::string getSleefName(Type element, int64_t lanes) const {
    int64_t bytes = lanes * getByteSize(element);
    StringRef isa;
    if (lanes == 1)
      isa = target.hasFma() ? "purecfma" : "purec";
    else if (target.isa == Target::Isa::Neon)
      isa = "advsimd";
    else if (!target.hasFma())
      isa = bytes == 16 ? "sse2" : "avx";
    else if (bytes == 64)
      isa = "avx512f";
    else
      isa = bytes == 16 ? "avx2128" : "avx2";
    return llvm::formatv("Sleef_{0}_{1}{2}{3}_{4}{5}",
                         target.hasFma() ? "finz" : "cinz", function.sleefName,
                         element.isF32() ? "f" : "d", lanes, function.accuracy,
                         isa);
  }

  Value call(ValueRange arguments, int64_t lanes) {
    Type type = arguments[0].getType();
    std::string name = getSleefName(getElementTypeOrSelf(type), lanes);
    auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
    if (!callee) {
      OpBuilder detached(b.getContext());
      callee = LLVM::LLVMFuncOp::create(
          detached, b.getLoc(), name,
          LLVM::LLVMFunctionType::get(type,
                                      llvm::to_vector(arguments.getTypes())));
      constexpr auto none = LLVM::ModRefInfo::NoModRef;
      callee.setMemoryEffectsAttr(b.getAttr<LLVM::MemoryEffectsAttr>(
          none, none, none, none, none, none));
      callee.setNoUnwind(true);
      callee.setWillReturn(true);
      symbols.insert(callee);
    }
    return LLVM::CallOp::create(b, callee, arguments).getResult();
  }

  /// `count` lanes of `vector` from `first`, wrapping round at its end.
  Value takeLanes(Value vector, int64_t first, int64_t count) {
    int64_t size = cast<VectorType>(vector.getType()).getNumElements();
    if (count == size)
      return vector;
    return vector::ShuffleOp::create(
        b, vector, vector,
        llvm::map_to_vector(llvm::seq(first, first + count),
                            [&](int64_t lane) { return lane % size; }));
  }

  Value callSleef() {
    if (width == 1)
      return call(operands, 1);
    int64_t bytes = getByteSize(getElementTypeOrSelf(operands[0]));
    return callSleef(0, std::max(width, 16 / bytes),
                     target.getVectorBytes() / bytes);
  }

  Value callSleef(int64_t first, int64_t count, int64_t mostLanes) {
    if (count <= mostLanes) {
      Values parts = llvm::map_to_vector(operands, [&](Value operand) {
        return takeLanes(operand, first, count);
      });
      return takeLanes(call(parts, count), 0, std::min(count, width));
    }
    Value low = callSleef(first, count / 2, mostLanes);
    Value high = callSleef(first + (count / 2), count / 2, mostLanes);
    return vector::ShuffleOp::create(b, low, high,
                                     llvm::to_vector(llvm::seq(count)));
  }

  Emitter b;
  Operation *op;
  const Function &function;
  const Target &target;
  SymbolTable &symbols;
  Values operands;
  int64_t width;
};

} // namespace

/// Scalars, and the vectors that kernels use, of the usual floats.
static bool isSupported(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  if (vector && (vector.getRank() != 1 || vector.isScalable() ||
                 vector.getNumElements() < 2 ||
                 !llvm::isPowerOf2_64(vector.getNumElements())))
    return false;
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(
      vector ? vector.getElementType() : type);
}

/// Squares, cubes and fourth powers are products.
static Value multiplyOut(Operation *op) {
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
    SymbolTable symbols(module);
    shortenFunctions(module, symbols);
    lowerChainProducts(module); // Those that are in no kernel.
    module.walk([&](Operation *op) {
      if (!isa_and_present<math::MathDialect>(op->getDialect()) ||
          !isSupported(op->getResult(0).getType()))
        return;
      const Function *function = llvm::find_if(functions, [&](const auto &f) {
        return f.name == op->getName().stripDialect();
      });
      Value result =
          isa<math::PowFOp, math::FPowIOp>(op) ? multiplyOut(op) : nullptr;
      if (!result && function != std::end(functions) &&
          target.isa != Target::Isa::Other)
        result = MathEmitter(op, *function, target, symbols).emit();
      if (result) {
        op->getResult(0).replaceAllUsesWith(result);
        op->erase();
      }
    });
  }
};
} // namespace

} // namespace mlir::tad::cpu

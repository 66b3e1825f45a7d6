// C and Fortran front ends call libm by name. C reserves those names, so a
// declaration with the name and the type of one is that function:
//
//   %y = call @powf(%x, %p) : (f32, f32) -> f32   ->   %y = math.powf %x, %p

#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Numerical/SpecialOps.h"
#include "tensorad/Dialect/Transforms/Lifting.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

#include <cmath>

namespace mlir::tad {
#define GEN_PASS_DEF_LIFTLIBMCALLSPASS
#include "tensorad/Dialect/Transforms/Lifting.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;
using arith::CmpFPredicate;

static Value createLike(ImplicitLocOpBuilder &b, Value like, double value) {
  return createScalar(b, b.getLoc(), like.getType(), value);
}

template <typename Op>
static Value createOp(ImplicitLocOpBuilder &b, ValueRange x) {
  return Op::create(b, x.front().getType(), x);
}

static Value createExp10(ImplicitLocOpBuilder &b, ValueRange x) {
  return math::PowFOp::create(b, createLike(b, x[0], 10), x[0]);
}

static Value createFdim(ImplicitLocOpBuilder &b, ValueRange x) {
  Value isZero = arith::CmpFOp::create(b, CmpFPredicate::OLE, x[0], x[1]);
  Value difference = arith::SubFOp::create(b, x[0], x[1]);
  return arith::SelectOp::create(b, isZero, createLike(b, x[0], 0), difference);
}

/// √(x² + y²), with huge and tiny operands scaled by a power of two. That is
/// exact, and the factor has no derivative, so each order is right.
static Value createHypot(ImplicitLocOpBuilder &b, ValueRange x) {
  Value absX = math::AbsFOp::create(b, x[0]);
  Value absY = math::AbsFOp::create(b, x[1]);
  Value larger = arith::MaxNumFOp::create(b, absX, absY);
  auto compare = [&](CmpFPredicate predicate, double limit) -> Value {
    return arith::CmpFOp::create(b, predicate, larger,
                                 createLike(b, larger, limit));
  };
  // Squares neither overflow nor vanish between 2^-safe and 2^safe, and the
  // shift brings all other floats there.
  auto [safe, shift] =
      larger.getType().isF32() ? std::pair(59, 88) : std::pair(480, 716);
  Value isHuge = compare(CmpFPredicate::OGT, std::ldexp(1, safe));
  Value isTiny = compare(CmpFPredicate::OLT, std::ldexp(1, -safe));
  auto getFactor = [&](int ifTiny) -> Value {
    Value up = createLike(b, larger, std::ldexp(1, ifTiny));
    Value down = createLike(b, larger, std::ldexp(1, -ifTiny));
    Value one = createLike(b, larger, 1);
    return arith::SelectOp::create(
        b, isTiny, up, arith::SelectOp::create(b, isHuge, down, one));
  };
  Value factor = getFactor(shift);
  Value u = arith::MulFOp::create(b, x[0], factor);
  Value v = arith::MulFOp::create(b, x[1], factor);
  Value root = math::SqrtOp::create(
      b, math::FmaOp::create(b, u, u, arith::MulFOp::create(b, v, v)));
  Value length = arith::MulFOp::create(b, root, getFactor(-shift));
  // An infinite operand wins even over a NaN.
  Value isInfinite = compare(CmpFPredicate::OEQ, INFINITY);
  return arith::SelectOp::create(b, isInfinite, larger, length);
}

/// An op that takes a complex number and gives a real one.
template <typename Op>
static Value createRealOp(ImplicitLocOpBuilder &b, ValueRange z) {
  return Op::create(b, z[0]);
}

/// i z, exactly.
static Value turnLeft(ImplicitLocOpBuilder &b, Value z) {
  Value real = arith::NegFOp::create(b, complex::ImOp::create(b, z));
  return complex::CreateOp::create(b, z.getType(), real,
                                   complex::ReOp::create(b, z));
}

static Value createComplexCosh(ImplicitLocOpBuilder &b, ValueRange z) {
  return createOp<complex::CosOp>(b, turnLeft(b, z[0]));
}

static Value createComplexSinh(ImplicitLocOpBuilder &b, ValueRange z) {
  Value sine = createOp<complex::SinOp>(b, turnLeft(b, z[0]));
  return createOp<complex::NegOp>(b, turnLeft(b, sine));
}

template <typename Op>
static Value createOpOnParts(ImplicitLocOpBuilder &b, ValueRange x) {
  Type type = ComplexType::get(x[0].getType());
  Value operands[] = {complex::CreateOp::create(b, type, x[0], x[1]),
                      complex::CreateOp::create(b, type, x[2], x[3])};
  return createOp<Op>(b, operands);
}

namespace {
enum Domain { Reals, Complexes };

/// A function on doubles. Its twin on floats has an `f` after the name.
struct LibmFunction {
  StringLiteral name;
  unsigned numOperands;
  Value (*create)(ImplicitLocOpBuilder &, ValueRange);
  Domain operands = Reals, result = operands;
};
} // namespace

static constexpr LibmFunction kFunctions[] = {
    {"acos", 1, createOp<math::AcosOp>},
    {"acosh", 1, createOp<math::AcoshOp>},
    {"asin", 1, createOp<math::AsinOp>},
    {"asinh", 1, createOp<math::AsinhOp>},
    {"atan", 1, createOp<math::AtanOp>},
    {"atan2", 2, createOp<math::Atan2Op>},
    {"atanh", 1, createOp<math::AtanhOp>},
    {"cbrt", 1, createOp<math::CbrtOp>},
    {"ceil", 1, createOp<math::CeilOp>},
    {"copysign", 2, createOp<math::CopySignOp>},
    {"cos", 1, createOp<math::CosOp>},
    {"cosh", 1, createOp<math::CoshOp>},
    {"erf", 1, createOp<math::ErfOp>},
    {"erfc", 1, createOp<math::ErfcOp>},
    {"exp", 1, createOp<math::ExpOp>},
    {"exp10", 1, createExp10},
    {"exp2", 1, createOp<math::Exp2Op>},
    {"expm1", 1, createOp<math::ExpM1Op>},
    {"fabs", 1, createOp<math::AbsFOp>},
    {"fdim", 2, createFdim},
    {"floor", 1, createOp<math::FloorOp>},
    {"fma", 3, createOp<math::FmaOp>},
    {"fmax", 2, createOp<arith::MaxNumFOp>},
    {"fmaximum", 2, createOp<arith::MaximumFOp>},
    {"fmin", 2, createOp<arith::MinNumFOp>},
    {"fminimum", 2, createOp<arith::MinimumFOp>},
    {"fmod", 2, createOp<arith::RemFOp>},
    {"hypot", 2, createHypot},
    {"j0", 1, createOp<BesselJ0Op>},
    {"j1", 1, createOp<BesselJ1Op>},
    {"lgamma", 1, createOp<LgammaOp>},
    {"log", 1, createOp<math::LogOp>},
    {"log10", 1, createOp<math::Log10Op>},
    {"log1p", 1, createOp<math::Log1pOp>},
    {"log2", 1, createOp<math::Log2Op>},
    {"nearbyint", 1, createOp<math::RoundEvenOp>},
    {"pow", 2, createOp<math::PowFOp>},
    {"rint", 1, createOp<math::RoundEvenOp>},
    {"round", 1, createOp<math::RoundOp>},
    {"roundeven", 1, createOp<math::RoundEvenOp>},
    {"sin", 1, createOp<math::SinOp>},
    {"sinh", 1, createOp<math::SinhOp>},
    {"sqrt", 1, createOp<math::SqrtOp>},
    {"tan", 1, createOp<math::TanOp>},
    {"tanh", 1, createOp<math::TanhOp>},
    {"tgamma", 1, createOp<GammaOp>},
    {"trunc", 1, createOp<math::TruncOp>},
    {"y0", 1, createOp<BesselY0Op>},
    {"y1", 1, createOp<BesselY1Op>},

    {"cabs", 1, createRealOp<complex::AbsOp>, Complexes, Reals},
    {"carg", 1, createRealOp<complex::AngleOp>, Complexes, Reals},
    {"ccos", 1, createOp<complex::CosOp>, Complexes},
    {"ccosh", 1, createComplexCosh, Complexes},
    {"cexp", 1, createOp<complex::ExpOp>, Complexes},
    {"cimag", 1, createRealOp<complex::ImOp>, Complexes, Reals},
    {"clog", 1, createOp<complex::LogOp>, Complexes},
    {"conj", 1, createOp<complex::ConjOp>, Complexes},
    {"cpow", 2, createOp<complex::PowOp>, Complexes},
    {"creal", 1, createRealOp<complex::ReOp>, Complexes, Reals},
    {"csin", 1, createOp<complex::SinOp>, Complexes},
    {"csinh", 1, createComplexSinh, Complexes},
    {"csqrt", 1, createOp<complex::SqrtOp>, Complexes},
    {"ctan", 1, createOp<complex::TanOp>, Complexes},
    {"ctanh", 1, createOp<complex::TanhOp>, Complexes},
    // The compiler's helpers.
    {"__divdc3", 4, createOpOnParts<complex::DivOp>, Reals, Complexes},
    {"__muldc3", 4, createOpOnParts<complex::MulOp>, Reals, Complexes}};

/// The name of the twin on doubles of the function on floats called `name`.
static StringRef getNameOnDoubles(StringRef name) {
  if (name == "__divsc3")
    return "__divdc3";
  if (name == "__mulsc3")
    return "__muldc3";
  return name.consume_back("f") ? name : "";
}

/// clang returns a `double complex` as this, and passes it as two doubles.
static bool isPairOfDoubles(Type type) {
  auto record = dyn_cast<LLVM::LLVMStructType>(type);
  return record && record.getBody().size() == 2 &&
         llvm::all_of(record.getBody(), llvm::IsaPred<Float64Type>);
}

/// clang passes and returns a `float complex` as this.
static bool isPairOfFloats(Type type) {
  return type == VectorType::get(2, Float32Type::get(type.getContext()));
}

/// What a call of `function` with the operands and the result of `call` gives.
static Value createResult(ImplicitLocOpBuilder &b, const LibmFunction &function,
                          CallOpInterface call) {
  SmallVector<Value> operands = call.getArgOperands();
  if (operands.size() > function.numOperands) {
    for (size_t next : llvm::seq<size_t>(function.numOperands))
      operands[next] = complex::CreateOp::create(
          b, ComplexType::get(b.getF64Type()), operands[2 * next],
          operands[(2 * next) + 1]);
    operands.truncate(function.numOperands);
  }
  for (Value &operand : operands) {
    if (!isPairOfFloats(operand.getType()))
      continue;
    Value real = vector::ExtractOp::create(b, operand, 0);
    operand =
        complex::CreateOp::create(b, ComplexType::get(real.getType()), real,
                                  vector::ExtractOp::create(b, operand, 1));
  }
  Value result = function.create(b, operands);
  Type type = call->getResult(0).getType();
  if (isPairOfFloats(type)) {
    Value parts[] = {complex::ReOp::create(b, result),
                     complex::ImOp::create(b, result)};
    return vector::FromElementsOp::create(b, type, parts);
  }
  if (!isPairOfDoubles(type))
    return result;
  Value pair = LLVM::PoisonOp::create(b, type);
  pair = LLVM::InsertValueOp::create(b, pair, complex::ReOp::create(b, result),
                                     ArrayRef<int64_t>{0});
  return LLVM::InsertValueOp::create(b, pair, complex::ImOp::create(b, result),
                                     ArrayRef<int64_t>{1});
}

/// The function that has the name and the type of `call`, or null.
static const LibmFunction *findByNameAndType(CallOpInterface call) {
  auto callee = dyn_cast<SymbolRefAttr>(call.getCallableForCallee());
  if (!callee || call->getNumResults() != 1)
    return nullptr;
  StringRef name = callee.getLeafReference();
  Type result = call->getResult(0).getType();
  if (isPairOfDoubles(result))
    result = ComplexType::get(Float64Type::get(call.getContext()));
  if (isPairOfFloats(result))
    result = ComplexType::get(Float32Type::get(call.getContext()));
  auto pair = dyn_cast<ComplexType>(result);
  Type real = pair ? pair.getElementType() : result;
  if (real.isF32())
    name = getNameOnDoubles(name);
  else if (!real.isF64())
    return nullptr;
  auto getType = [&](Domain domain) -> Type {
    return domain == Complexes ? ComplexType::get(real) : real;
  };
  const auto *found = llvm::find_if(kFunctions, [&](const LibmFunction &f) {
    auto takes = [&](unsigned count, Type type) {
      return llvm::equal(call.getArgOperands().getTypes(),
                         SmallVector<Type>(count, type));
    };
    return f.name == name && result == getType(f.result) &&
           (takes(f.numOperands, getType(f.operands)) ||
            (f.operands == Complexes &&
             (real.isF64() ? takes(2 * f.numOperands, real)
                           : takes(f.numOperands, VectorType::get(2, real)))));
  });
  return found == std::end(kFunctions) ? nullptr : found;
}

void tad::liftLibmCalls(Operation *root) {
  SymbolTableCollection symbols;
  root->walk([&](CallOpInterface call) {
    const LibmFunction *function = findByNameAndType(call);
    if (!function || isa<CustomCallOp>(*call))
      return;
    auto callee = dyn_cast_if_present<FunctionOpInterface>(
        call.resolveCallableInTable(&symbols));
    if (!callee || !callee.isExternal())
      return;
    // `lgamma` also leaves the sign in this global, which the op would not.
    if (function->name == "lgamma" &&
        symbols.lookupNearestSymbolFrom(
            call, StringAttr::get(call.getContext(), "signgam")))
      return;
    ImplicitLocOpBuilder b(call.getLoc(), call);
    call->getResult(0).replaceAllUsesWith(createResult(b, *function, call));
    call.erase();
  });
}

namespace {
struct LiftLibmCalls : tad::impl::LiftLibmCallsPassBase<LiftLibmCalls> {
  void runOnOperation() override { liftLibmCalls(getOperation()); }
};
} // namespace

#include "Sleef.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

#include <cassert>

namespace mlir::tad::cpu {

constexpr SleefFunction functions[] = {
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

const SleefFunction *lookupSleefFunction(Operation *op) {
  const SleefFunction *found =
      llvm::find_if(functions, [&](const SleefFunction &function) {
        return function.name == op->getName().stripDialect();
      });
  return found == std::end(functions) ? nullptr : found;
}

namespace {
struct SleefCaller {
  /// As in `Sleef_finz_logf8_u10avx2`. The `finz` variants, with FMA, and the
  /// `cinz` ones, without, each give the same bits at every vector width.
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

  /// `count` lanes of `vector` from `first`. One that is too short is repeated.
  Value takeLanes(Value vector, int64_t first, int64_t count) {
    int64_t size = cast<VectorType>(vector.getType()).getNumElements();
    if (count == size)
      return vector;
    return vector::ShuffleOp::create(
        b, vector, vector,
        llvm::map_to_vector(llvm::seq(first, first + count),
                            [&](int64_t lane) { return lane % size; }));
  }

  /// Computes `count` lanes from `first`, at most `maxLanes` in each call.
  Value callOnLanes(int64_t first, int64_t count, int64_t maxLanes) {
    if (count <= maxLanes) {
      Values parts = llvm::map_to_vector(operands, [&](Value operand) {
        return takeLanes(operand, first, count);
      });
      return takeLanes(call(parts, count), 0, std::min(count, width));
    }
    Value low = callOnLanes(first, count / 2, maxLanes);
    Value high = callOnLanes(first + (count / 2), count / 2, maxLanes);
    return vector::ShuffleOp::create(b, low, high,
                                     llvm::to_vector(llvm::seq(count)));
  }

  Emitter &b;
  SymbolTable &symbols;
  const Target &target;
  const SleefFunction &function;
  ValueRange operands;
  int64_t width;
};
} // namespace

Value callSleef(Emitter &b, SymbolTable &symbols, const Target &target,
                const SleefFunction &function, ValueRange operands) {
  Type element = getElementTypeOrSelf(operands[0]);
  int64_t width = getNumLanes(operands[0]);
  assert((element.isF32() || element.isF64()) && "SLEEF has no such type");
  assert(llvm::isPowerOf2_64(width) && "the vector cannot be halved");
  SleefCaller caller{b, symbols, target, function, operands, width};
  if (width == 1)
    return caller.call(operands, 1);
  // SLEEF's narrowest vectors have 16 bytes.
  int64_t bytes = getByteSize(element);
  return caller.callOnLanes(0, std::max(width, 16 / bytes),
                            target.getVectorBytes() / bytes);
}

} // namespace mlir::tad::cpu

// The `strong-zeros` option, which passes, tools and the tracer share.

#ifndef TENSORAD_DIALECT_STRONGZEROS_H
#define TENSORAD_DIALECT_STRONGZEROS_H

#include "llvm/Support/CommandLine.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace mlir::tad {

/// What the product of the chain rule makes of zero times a non-finite factor.
enum class StrongZeros : uint8_t { On, Off, Check };

inline llvm::cl::ValuesClass strongZerosValues() {
  return llvm::cl::values(
      clEnumValN(StrongZeros::On, "on", "zero"),
      clEnumValN(StrongZeros::Off, "off", "NaN, as in IEEE arithmetic"),
      clEnumValN(StrongZeros::Check, "check", "zero, and a report of where"));
}

/// Makes each `tad.chain_mul` under `root` follow `mode`. `On` changes nothing.
void applyStrongZeros(Operation *root, StrongZeros mode);

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_STRONGZEROS_H

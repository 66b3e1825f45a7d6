#ifndef TENSORAD_LIB_PIPELINES_DERIVEMODES_H
#define TENSORAD_LIB_PIPELINES_DERIVEMODES_H

#include "llvm/ADT/StringRef.h"

#include <array>

namespace mlir::tad {

/// The names of the values of `DeriveMode`, in order.
inline constexpr std::array<llvm::StringLiteral, 8> kDeriveModeNames = {
    "grad",     "value_and_grad", "jvp",  "vjp",
    "jacobian", "hessian",        "vmap", "split"};

} // namespace mlir::tad

#endif // TENSORAD_LIB_PIPELINES_DERIVEMODES_H

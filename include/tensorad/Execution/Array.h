// The arrays of TensorAD::Arrays, with the MLIR types that they stand for.

#ifndef TENSORAD_EXECUTION_ARRAY_H
#define TENSORAD_EXECUTION_ARRAY_H

#include "tensorad/Arrays/Array.h"

#include "mlir/IR/BuiltinTypeInterfaces.h"
#include "llvm/ADT/APFloat.h"

#endif // TENSORAD_EXECUTION_ARRAY_H

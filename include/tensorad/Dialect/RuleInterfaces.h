// The op interfaces through which the engines reach an op's rules.

#ifndef TENSORAD_DIALECT_RULEINTERFACES_H
#define TENSORAD_DIALECT_RULEINTERFACES_H

#include "mlir/IR/OpDefinition.h"

namespace mlir::tad {
class BatchEngine;
class ExpandEngine;
class JvpEngine;
class SplitEngine;
class TransposeEngine;
} // namespace mlir::tad

#include "tensorad/Dialect/RuleInterfaces.h.inc"

#endif // TENSORAD_DIALECT_RULEINTERFACES_H

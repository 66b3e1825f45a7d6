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

namespace mlir::tad {

/// Whether the `ContentsRule` of its op says that `value` is undefined.
inline bool hasUndefinedContents(Value value) {
  auto rule = value.getDefiningOp<ContentsRule>();
  return rule && rule.isUndefined();
}

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_RULEINTERFACES_H

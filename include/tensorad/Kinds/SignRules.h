// How ops treat signs. A dialect joins negation folding by giving its ops
// `SignOpInterface`.

#ifndef TENSORAD_KINDS_SIGNRULES_H
#define TENSORAD_KINDS_SIGNRULES_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/PatternMatch.h"

#include <functional>

namespace mlir::tad {

/// An identity: given the negations of `operands`, the op computes its result,
/// or the negation of its result. For a product, `{{lhs}, true}`,
/// `{{rhs}, true}` and `{{lhs, rhs}, false}`.
struct SignRule {
  SmallVector<OpOperand *, 2> operands;
  bool negatesResult = false;
  /// False if a result that is zero may come out with the other sign.
  bool isExact = true;
  /// Replaces the op, if the identity needs another: a maximum by a minimum.
  std::function<void(RewriterBase &)> rewrite = nullptr;
};
using SignRules = SmallVector<SignRule, 0>;

/// Attaches the rules of `arith`, `math`, `tensor` and `tad` ops. Those of
/// `linalg` ops follow from their bodies.
void registerSignRules(DialectRegistry &registry);

} // namespace mlir::tad

#include "tensorad/Kinds/SignRules.h.inc"

#endif // TENSORAD_KINDS_SIGNRULES_H

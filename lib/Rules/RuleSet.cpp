#include "Families.h"
#include "tensorad/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::tad;

void tad::jvpLinear(Operation *op, JvpEngine &engine) {
  IRMapping tangents;
  for (Value operand : op->getOperands())
    if (isa<FloatType>(getElementTypeOrSelf(operand)))
      tangents.map(operand, engine.getTangentOrZero(operand));
  Operation *linear = engine.clone(*op, tangents);
  for (auto [result, tangent] :
       llvm::zip(op->getResults(), linear->getResults()))
    engine.setTangent(result, tangent);
}

void tad::registerRules(DialectRegistry &registry) {
  // The dialect loads those of the upstream ops.
  registry.addExtension(+[](MLIRContext *context, TadDialect *) {
    RuleSet rules(context);
    addArithRules(rules);
    addBranchRules(rules);
    addCallRules(rules);
    addCustomCallRules(rules);
    addEmbeddingRules(rules);
    addIndexingRules(rules);
    addLinalgRules(rules);
    addLoopFormRules(rules);
    addLoopRules(rules);
    addMathRules(rules);
    addReshapeRules(rules);
    addSliceRules(rules);
    addTapeRules(rules);
  });
}

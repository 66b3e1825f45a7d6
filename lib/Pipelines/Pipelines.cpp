#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Kinds/Passes.h"
#include "tensorad/Lowering/ToLinalg.h"

using namespace mlir;
using namespace mlir::tad;

void tad::buildAutodiffPipeline(OpPassManager &manager,
                                StrongZeros strongZeros) {
  manager.addPass(createFoldNegationPass());
  manager.addPass(createGradientKindsPass());
}

void tad::buildToLinalgPipeline(OpPassManager &manager, StrongZeros strongZeros,
                                bool keepScatterAdd) {
  buildAutodiffPipeline(manager, strongZeros);
  manager.addPass(createLowerToLinalgPass({strongZeros, keepScatterAdd}));
}

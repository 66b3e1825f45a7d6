// The lowering of `scf.index_switch` truncates the key and the cases to 32
// bits, so a key of 2^32 + 7 selects case 7. Selects at the full width first
// map the key to the position of its case:
//
//   scf.index_switch %key case 7 {...} default {...}
// ->
//   %position = arith.select (%key == 7), %c0, %c1
//   scf.index_switch %position case 0 {...} default {...}
//
// Reproducer: ControlFlow/wide-switch-key.mlir

#include "Dialect/IR/Compatibility.h"
#include "Dialect/Workarounds/ControlFlow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::tad;

void workarounds::renumberSwitchCases(RewriterBase &rewriter,
                                      scf::IndexSwitchOp op) {
#if !TENSORAD_FIXED_IN(23)
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  auto numbers = llvm::to_vector(llvm::seq<int64_t>(op.getNumCases()));
  Value key = constant(op.getNumCases());
  if (llvm::equal(op.getCases(), numbers))
    key = arith::MinUIOp::create(b, op.getArg(), key);
  else
    for (auto [label, number] : llvm::zip_equal(op.getCases(), numbers)) {
      Value matches = arith::CmpIOp::create(b, arith::CmpIPredicate::eq,
                                            op.getArg(), constant(label));
      key = arith::SelectOp::create(b, matches, constant(number), key);
    }
  op.getArgMutable().set(key);
  op.setCases(numbers);
#endif
}

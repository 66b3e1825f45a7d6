// Keeps side tables in step with the IR that a rewriter erases.

#ifndef TENSORAD_DIALECT_UTILS_ERASURELISTENER_H
#define TENSORAD_DIALECT_UTILS_ERASURELISTENER_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::tad {

/// Reports each op and value that a rewriter is about to destroy, nested ones
/// included. A table keyed by ops or values must drop them then: a new op may
/// get the same address, and would inherit the entry.
class ErasureListener : public RewriterBase::Listener {
protected:
  virtual void forgetValue(Value value) = 0;
  virtual void forgetOp(Operation *op) {}

private:
  void notifyOperationErased(Operation *op) final {
    for (Value result : op->getResults())
      forgetValue(result);
    forgetOp(op);
  }
  void notifyBlockErased(Block *block) final {
    for (Value argument : block->getArguments())
      forgetValue(argument);
  }
};

} // namespace mlir::tad

#endif // TENSORAD_DIALECT_UTILS_ERASURELISTENER_H

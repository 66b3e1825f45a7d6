// An `llvm.func` computes with the ops of its own dialect. Each of them that
// has a twin in `arith`, `math` or `cf` becomes that twin, and so has its
// rules:
//
//   %y = llvm.fmul %x, %x : f64   ->   %y = arith.mulf %x, %x : f64
//
// Flags that only allow more rewrites, such as `nsw`, are dropped.

#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Transforms/Lifting.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad {
#define GEN_PASS_DEF_LIFTLLVMOPSPASS
#include "tensorad/Dialect/Transforms/Lifting.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;

/// Ops that take the same operands, and need no attribute.
static constexpr std::pair<StringLiteral, StringLiteral> kTwins[] = {
    {"add", "arith.addi"},
    {"sub", "arith.subi"},
    {"mul", "arith.muli"},
    {"select", "arith.select"},
    {"fadd", "arith.addf"},
    {"fsub", "arith.subf"},
    {"fmul", "arith.mulf"},
    {"fdiv", "arith.divf"},
    {"frem", "arith.remf"},
    {"fneg", "arith.negf"},
    {"fpext", "arith.extf"},
    {"fptrunc", "arith.truncf"},
    {"fptosi", "arith.fptosi"},
    {"fptoui", "arith.fptoui"},
    {"sitofp", "arith.sitofp"},
    {"uitofp", "arith.uitofp"},
    {"intr.maximum", "arith.maximumf"},
    {"intr.maxnum", "arith.maxnumf"},
    {"intr.minimum", "arith.minimumf"},
    {"intr.minnum", "arith.minnumf"},
    {"intr.acos", "math.acos"},
    {"intr.asin", "math.asin"},
    {"intr.atan", "math.atan"},
    {"intr.atan2", "math.atan2"},
    {"intr.ceil", "math.ceil"},
    {"intr.copysign", "math.copysign"},
    {"intr.cos", "math.cos"},
    {"intr.cosh", "math.cosh"},
    {"intr.exp", "math.exp"},
    {"intr.exp2", "math.exp2"},
    {"intr.fabs", "math.absf"},
    {"intr.floor", "math.floor"},
    {"intr.fma", "math.fma"},
    {"intr.fmuladd", "math.fma"},
    {"intr.log", "math.log"},
    {"intr.log10", "math.log10"},
    {"intr.log2", "math.log2"},
    {"intr.pow", "math.powf"},
    {"intr.powi", "math.fpowi"},
    {"intr.round", "math.round"},
    {"intr.roundeven", "math.roundeven"},
    {"intr.sin", "math.sin"},
    {"intr.sinh", "math.sinh"},
    {"intr.sqrt", "math.sqrt"},
    {"intr.tan", "math.tan"},
    {"intr.tanh", "math.tanh"},
    {"intr.trunc", "math.trunc"}};

static Operation *createTwin(OpBuilder &builder, Operation *op) {
  const auto *twin = llvm::find_if(kTwins, [&](const auto &names) {
    return names.first == op->getName().stripDialect();
  });
  if (twin == std::end(kTwins))
    return nullptr;
  return builder.create(op->getLoc(), builder.getStringAttr(twin->second),
                        op->getOperands(), op->getResultTypes());
}

static Operation *createConstant(OpBuilder &builder, LLVM::ConstantOp op) {
  // The attribute may have another type than the result.
  auto value = dyn_cast<TypedAttr>(op.getValue());
  if (!value || !arith::ConstantOp::isBuildableWith(value, op.getType()))
    return nullptr;
  return arith::ConstantOp::create(builder, op.getLoc(), value);
}

/// The two dialects list their predicates in the same order.
template <typename Comparison, typename Predicate, typename Op>
static Operation *createComparison(OpBuilder &builder, Op op) {
  return Comparison::create(builder, op.getLoc(), Predicate(op.getPredicate()),
                            op.getLhs(), op.getRhs());
}

static Operation *createArithmetic(OpBuilder &builder, Operation *op) {
  auto isScalar = [](Type type) { return type.isSignlessIntOrFloat(); };
  if (!llvm::all_of(op->getOperandTypes(), isScalar) ||
      !llvm::all_of(op->getResultTypes(), isScalar))
    return nullptr;
  if (auto constant = dyn_cast<LLVM::ConstantOp>(op))
    return createConstant(builder, constant);
  if (auto floats = dyn_cast<LLVM::FCmpOp>(op))
    return createComparison<arith::CmpFOp, arith::CmpFPredicate>(builder,
                                                                 floats);
  if (auto integers = dyn_cast<LLVM::ICmpOp>(op))
    return createComparison<arith::CmpIOp, arith::CmpIPredicate>(builder,
                                                                 integers);
  return createTwin(builder, op);
}

/// What stands for `op`, or null.
static Operation *createLifted(OpBuilder &builder, Operation *op) {
  Location loc = op->getLoc();
  return TypeSwitch<Operation *, Operation *>(op)
      .Case([&](LLVM::BrOp jump) {
        return cf::BranchOp::create(builder, loc, jump.getDest(),
                                    jump.getDestOperands());
      })
      .Case([&](LLVM::CondBrOp branch) {
        return cf::CondBranchOp::create(
            builder, loc, branch.getCondition(), branch.getTrueDest(),
            branch.getTrueDestOperands(), branch.getFalseDest(),
            branch.getFalseDestOperands());
      })
      .Case([&](LLVM::SwitchOp choice) {
        return cf::SwitchOp::create(
            builder, loc, choice.getValue(), choice.getDefaultDestination(),
            choice.getDefaultOperands(), choice.getCaseValuesAttr(),
            choice.getCaseDestinations(),
            llvm::to_vector_of<ValueRange>(choice.getCaseOperands()));
      })
      .Default([&](Operation *) { return createArithmetic(builder, op); });
}

void tad::liftLLVMOps(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](Operation *op) {
    // The initializer of a global can hold only the dialect's own ops.
    if (!isa_and_present<LLVM::LLVMDialect>(op->getDialect()) ||
        !op->getParentOfType<FunctionOpInterface>())
      return;
    rewriter.setInsertionPoint(op);
    if (Operation *lifted = createLifted(rewriter, op))
      rewriter.replaceOp(op, lifted);
  });
}

namespace {
struct LiftLLVMOps : tad::impl::LiftLLVMOpsPassBase<LiftLLVMOps> {
  void runOnOperation() override { liftLLVMOps(getOperation()); }
};
} // namespace

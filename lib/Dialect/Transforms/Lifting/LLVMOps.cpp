// An `llvm.func` computes with the ops of its own dialect. Each of them that
// has a twin in `arith`, `math` or `cf` becomes that twin, and so has its
// rules:
//
//   %y = llvm.fmul %x, %x : f64   ->   %y = arith.mulf %x, %x : f64
//
// Flags that only allow more rewrites, such as `nsw`, are dropped, and so are
// ops that only tell an optimizer or a debugger something.

#include "Dialect/Analysis/Walk.h"
#include "Scalarize.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Transforms/Lifting.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/Mem2Reg.h"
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
    {"sdiv", "arith.divsi"},
    {"udiv", "arith.divui"},
    {"srem", "arith.remsi"},
    {"urem", "arith.remui"},
    {"shl", "arith.shli"},
    {"ashr", "arith.shrsi"},
    {"lshr", "arith.shrui"},
    {"xor", "arith.xori"},
    {"sext", "arith.extsi"},
    {"zext", "arith.extui"},
    {"trunc", "arith.trunci"},
    {"and", "arith.andi"},
    {"or", "arith.ori"},
    {"intr.smax", "arith.maxsi"},
    {"intr.smin", "arith.minsi"},
    {"intr.umax", "arith.maxui"},
    {"intr.umin", "arith.minui"},
    {"intr.abs", "math.absi"},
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
    {"intr.nearbyint", "math.roundeven"},
    {"intr.pow", "math.powf"},
    {"intr.powi", "math.fpowi"},
    {"intr.rint", "math.roundeven"},
    {"intr.round", "math.round"},
    {"intr.roundeven", "math.roundeven"},
    {"intr.sin", "math.sin"},
    {"intr.sinh", "math.sinh"},
    {"intr.sqrt", "math.sqrt"},
    {"intr.tan", "math.tan"},
    {"intr.tanh", "math.tanh"},
    {"intr.trunc", "math.trunc"}};

/// Empty if there is none.
static StringRef getTwin(Operation *op) {
  const auto *twin = llvm::find_if(kTwins, [&](const auto &names) {
    return names.first == op->getName().stripDialect();
  });
  return twin == std::end(kTwins) ? "" : twin->second;
}

static bool isElementwise(Operation *op) {
  return !getTwin(op).empty() || isa<LLVM::ICmpOp, LLVM::FCmpOp, LLVM::GEPOp,
                                     LLVM::FreezeOp, LLVM::Exp10Op>(op);
}

static Operation *createTwin(OpBuilder &builder, Operation *op) {
  StringRef twin = getTwin(op);
  if (twin.empty())
    return nullptr;
  return builder.create(op->getLoc(), builder.getStringAttr(twin),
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
  if (auto power = dyn_cast<LLVM::Exp10Op>(op))
    return math::PowFOp::create(
        builder, op->getLoc(),
        createScalar(builder, op->getLoc(), power.getType(), 10),
        power.getIn());
  return createTwin(builder, op);
}

static Operation *createSinAndCos(OpBuilder &builder, LLVM::SincosOp op) {
  if (!isa<FloatType>(op.getVal().getType()))
    return nullptr;
  ImplicitLocOpBuilder b(op.getLoc(), builder);
  Value both = LLVM::PoisonOp::create(b, op.getType());
  both = LLVM::InsertValueOp::create(
      b, both, math::SinOp::create(b, op.getVal()), ArrayRef<int64_t>{0});
  return LLVM::InsertValueOp::create(
      b, both, math::CosOp::create(b, op.getVal()), ArrayRef<int64_t>{1});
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
      .Case([&](LLVM::SelectOp choice) -> Operation * {
        // Of pointers too.
        if (!choice.getCondition().getType().isInteger(1))
          return nullptr;
        return createTwin(builder, op);
      })
      .Case([&](LLVM::SincosOp both) { return createSinAndCos(builder, both); })
      .Default([&](Operation *) { return createArithmetic(builder, op); });
}

/// Whether `op` holds a pointer or an integer that is only loaded and stored.
static bool isVariable(LLVM::AllocaOp op) {
  Type type = op.getElemType();
  return isa<LLVM::LLVMPointerType, IntegerType>(type) &&
         llvm::all_of(op->getUsers(), [&](Operation *user) {
           if (user->getParentRegion() != op->getParentRegion())
             return false;
           if (auto store = dyn_cast<LLVM::StoreOp>(user))
             return store.getValue().getType() == type;
           return isa<LLVM::LoadOp>(user) &&
                  user->getResult(0).getType() == type;
         });
}

/// At -O0, clang keeps each variable on the stack. As values, counters show the
/// lengths of loops, and pointers show their buffers.
static void promoteVariables(FunctionOpInterface function) {
  // The examples of a batch see each other's stores.
  if (function.isExternal() || anyNested(function, llvm::IsaPred<BatchOp>))
    return;
  Block &entry = function.front();
  SmallVector<PromotableAllocationOpInterface> variables;
  for (LLVM::AllocaOp op : entry.getOps<LLVM::AllocaOp>())
    if (isVariable(op))
      variables.push_back(op);
  if (variables.empty())
    return;
  auto builder = OpBuilder::atBlockBegin(&entry);
  DominanceInfo dominance(function);
  (void)tryToPromoteMemorySlots(variables, builder,
                                DataLayout::closest(function), dominance);
}

static void eraseHint(Operation *op) {
  if (isa<LLVM::AssumeOp, LLVM::NoAliasScopeDeclOp, LLVM::DbgDeclareOp,
          LLVM::DbgValueOp, LLVM::Prefetch>(op))
    op->erase();
}

static void liftFunction(FunctionOpInterface function) {
  function.walk(eraseHint);
  promoteVariables(function);
  scalarizeLLVMVectors(function, isElementwise);
  IRRewriter rewriter(function.getContext());
  function.walk([&](Operation *op) {
    if (!isa_and_present<LLVM::LLVMDialect>(op->getDialect()))
      return;
    rewriter.setInsertionPoint(op);
    // Without the flags that make poison, there is none in a float to freeze.
    if (isa<LLVM::FreezeOp>(op) &&
        isa<FloatType, LLVM::LLVMPointerType>(op->getResult(0).getType()))
      rewriter.replaceOp(op, op->getOperands());
    else if (Operation *lifted = createLifted(rewriter, op))
      rewriter.replaceOp(op, lifted);
  });
}

// The initializer of a global can hold only the dialect's own ops.
void tad::liftLLVMOps(Operation *root) { root->walk(liftFunction); }

namespace {
struct LiftLLVMOps : tad::impl::LiftLLVMOpsPassBase<LiftLLVMOps> {
  void runOnOperation() override { liftLLVMOps(getOperation()); }
};
} // namespace

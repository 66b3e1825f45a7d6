// Lowers run-time errors and warnings, and finds the parallel loops in which an
// error can occur. An error cannot leave an OpenMP region, so those stay
// serial.

#include "LoopsToLLVM.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Analysis/CallGraph.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tad {

static bool isWarning(Operation *op) {
  return op->hasAttr(TadDialect::kWarningAttrName);
}

static std::string describe(cf::AssertOp op) {
  std::string place;
  if (auto loc = op.getLoc()->findInstanceOf<FileLineColLoc>())
    place = llvm::formatv("{0}:{1}:{2}: ", loc.getFilename().getValue(),
                          loc.getLine(), loc.getColumn());
  return place + (isWarning(op) ? "warning: " : "error: ") + op.getMsg().str();
}

namespace {
class AssertLowering {
public:
  AssertLowering(Symbols &symbols, bool hosted)
      : symbols(symbols), hosted(hosted) {}
  LogicalResult lower(cf::AssertOp op);

private:
  /// What the asserts with one message at one location share.
  struct Report {
    LLVM::GlobalOp text;
    LLVM::GlobalOp wasShown;
  };
  const Report &getReport(cf::AssertOp op);
  LogicalResult report(ImplicitLocOpBuilder &b, Value text, bool fatal);

  Symbols &symbols;
  bool hosted;
  llvm::StringMap<Report> reports;
};
} // namespace

const AssertLowering::Report &AssertLowering::getReport(cf::AssertOp op) {
  std::string text = describe(op) + '\0';
  auto [entry, isNew] = reports.try_emplace(text);
  Report &report = entry->second;
  if (!isNew)
    return report;
  Builder b(op);
  std::string name = "tensorad_report" + std::to_string(reports.size());
  report.text = symbols.addGlobal(
      op.getLoc(), name, LLVM::LLVMArrayType::get(b.getI8Type(), text.size()),
      b.getStringAttr(text), /*constant=*/true);
  if (isWarning(op))
    report.wasShown =
        symbols.addGlobal(op.getLoc(), name + "_shown", b.getI8Type(),
                          b.getI8IntegerAttr(0), /*constant=*/false);
  return report;
}

LogicalResult AssertLowering::report(ImplicitLocOpBuilder &b, Value text,
                                     bool fatal) {
  Location loc = b.getLoc();
  if (hosted)
    return symbols.call(b, loc, fatal ? "tensorad_fail" : "tensorad_warn",
                        text);
  Value allStreams = LLVM::ZeroOp::create(b, text.getType());
  return success(
      succeeded(symbols.call(b, loc, "puts", text, b.getI32Type())) &&
      succeeded(symbols.call(b, loc, "fflush", allStreams, b.getI32Type())) &&
      (!fatal || succeeded(symbols.call(b, loc, "abort", {}))));
}

/// Moves the builder into a new branch that runs when `condition` is false.
static void enterUnless(ImplicitLocOpBuilder &b, Value condition) {
  Value yes = arith::ConstantIntOp::create(b, 1, 1);
  auto branch = scf::IfOp::create(b, arith::XOrIOp::create(b, condition, yes));
  b.setInsertionPointToStart(branch.thenBlock());
}

LogicalResult AssertLowering::lower(cf::AssertOp op) {
  const Report &shared = getReport(op);
  ImplicitLocOpBuilder b(op.getLoc(), op);
  enterUnless(b, op.getArg());
  if (shared.wasShown) {
    Value one = arith::ConstantIntOp::create(b, 1, 8);
    Value before =
        LLVM::AtomicRMWOp::create(b, LLVM::AtomicBinOp::xchg,
                                  LLVM::AddressOfOp::create(b, shared.wasShown),
                                  one, LLVM::AtomicOrdering::monotonic);
    enterUnless(b, arith::TruncIOp::create(b, b.getI1Type(), before));
  }
  op.erase();
  return report(b, LLVM::AddressOfOp::create(b, shared.text), !shared.wasShown);
}

LogicalResult lowerAsserts(ModuleOp module, Symbols &symbols, bool hosted) {
  AssertLowering lowering(symbols, hosted);
  WalkResult walked = module.walk(
      [&](cf::AssertOp op) { return WalkResult(lowering.lower(op)); });
  return failure(walked.wasInterrupted());
}

LogicalResult insertStackChecks(ModuleOp module, Symbols &symbols) {
  const CallGraph graph(module);
  for (auto group = llvm::scc_begin(&graph); !group.isAtEnd(); ++group) {
    if (!group.hasCycle())
      continue;
    for (const CallGraphNode *node : *group) {
      Region *body = node->getCallableRegion();
      OpBuilder b(body);
      if (failed(symbols.call(b, body->getLoc(), "tensorad_check_stack", {})))
        return failure();
    }
  }
  return success();
}

namespace {
/// Decides whether an op, or anything that it holds or calls, can fail.
class FailureAnalysis {
public:
  bool canFail(Operation *root) {
    return root
        ->walk([&](Operation *op) { return WalkResult(failure(fails(op))); })
        .wasInterrupted();
  }

private:
  bool fails(Operation *op) {
    if (isa<cf::AssertOp>(op))
      return !isWarning(op);
    auto call = dyn_cast<CallOpInterface>(op);
    if (!call)
      return isa<memref::AllocOp, memref::ReallocOp, memref::DeallocOp>(op);
    Operation *callee = call.resolveCallableInTable(&tables);
    if (!callee || llvm::is_contained({"malloc", "aligned_alloc", "free"},
                                      SymbolTable::getSymbolName(callee)))
      return true;
    // A function that is still being examined is recursive: assume the worst.
    if (auto [known, isNew] = functions.try_emplace(callee, true); !isNew)
      return known->second;
    bool result = canFail(callee);
    return functions[callee] = result;
  }

  SymbolTableCollection tables;
  DenseMap<Operation *, bool> functions;
};
} // namespace

SmallVector<Operation *> findFallibleParallelLoops(ModuleOp module) {
  FailureAnalysis analysis;
  SmallVector<Operation *> loops;
  module.walk([&](scf::ParallelOp loop) {
    if (analysis.canFail(loop))
      loops.push_back(loop);
  });
  return loops;
}

} // namespace mlir::tad

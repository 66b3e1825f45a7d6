// The pass that keeps the gradients of row lookups sparse.

#include "Sparsifier.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Kinds/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad {
#define GEN_PASS_DEF_GRADIENTKINDSPASS
#include "tensorad/Kinds/Passes.h.inc"
} // namespace mlir::tad

using namespace mlir;
using namespace mlir::tad;

/// The tables that `value` is computed from, and that must be sparse for it to
/// be.
static SmallVector<Value> getTableSources(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op)
    op = value.getParentBlock()->getParentOp();
  if (isa<ScatterAddOp, tensor::InsertSliceOp>(op))
    return cast<DestinationStyleOpInterface>(op).getDpsInits();
  if (isa<GatherOp, EmbeddingOp, SparseRowsOp, FunctionOpInterface>(op))
    return {};
  SmallVector<Value> sources = op->getOperands();
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(sources, block.back().getOperands());
  llvm::erase_if(sources, [](Value source) {
    auto type = dyn_cast<RankedTensorType>(source.getType());
    return !type || !type.getRank() || !isFloatOrTensor(type);
  });
  return sources;
}

/// The ops whose results `tad.unpack_rows` needs to be sparse.
static DenseSet<Operation *> findRequired(FunctionOpInterface function) {
  llvm::SetVector<Value> tables;
  function.walk([&](UnpackRowsOp op) { tables.insert(op.getSource()); });
  DenseSet<Operation *> required;
  for (size_t i = 0; i < tables.size(); ++i) {
    required.insert(tables[i].getDefiningOp());
    tables.insert_range(getTableSources(tables[i]));
  }
  return required;
}

/// For a remark: searches backwards from the dense `table` for the value that
/// made it so. That is an op that has a sparse operand and a dense result, or a
/// dense base to which updates are added.
static Value findCauseOfDensity(Value table) {
  auto hasUpdates = [](Value value) {
    return !matchRowSum(value).updates.empty();
  };
  llvm::SetVector<Value> tables;
  tables.insert(table);
  for (size_t i = 0; i < tables.size(); ++i) {
    RowSum sum = matchRowSum(tables[i]);
    SmallVector<Value> sources =
        getTableSources(sum.base ? sum.base : tables[i]);
    if (sum.base && llvm::any_of(sources, [&](Value source) {
          return hasUpdates(source) && matchSparse(source);
        }))
      return sum.base;
    if (!sum.updates.empty())
      return sum.base ? sum.base : tables[i];
    tables.insert_range(sources);
  }
  return table;
}

/// Replaces an unpacking of a dense value by all its rows, with a remark.
static void unpackDense(RewriterBase &rewriter, UnpackRowsOp op) {
  Value cause = findCauseOfDensity(op.getSource());
  std::string name = "an argument";
  if (cause.getDefiningOp<ChainMulOp>())
    name = "a product in a derivative";
  else if (Operation *maker = cause.getDefiningOp())
    name = ("'" + maker->getName().getStringRef() + "'").str();
  InFlightDiagnostic remark = emitRemark(op.getLoc());
  remark << "tad.unpack_rows gives every row, because " << name
         << " makes its operand dense";
  remark.attachNote(cause.getLoc()) << "the dense value comes from here";
  rewriter.setInsertionPoint(op);
  unpackEveryRow(rewriter, op);
}

/// Raises a scatter of whole rows into zeros:
///
///   %g = tad.scatter_add %values into %zeros[%ids]
///
/// becomes
///
///   %g = tad.sparse_rows %values at %ids
static void raiseToSparseRows(RewriterBase &rewriter, ScatterAddOp op) {
  RowSum sum = matchRowSum(op, [&](Operation *link) { return link == op; });
  if (sum.base || sum.updates.size() != 1 || !isFloatOrTensor(op.getType()))
    return;
  const RowUpdate &update = sum.updates.front();
  int64_t idRank = std::ssize(update.indexDims);
  if (update.getAxis() != 0 || !update.hasWholeRowsOf(op) ||
      !llvm::equal(update.indexDims, llvm::seq(idRank)) ||
      !llvm::equal(llvm::drop_begin(update.coordinates),
                   llvm::seq(idRank, op.getValues().getType().getRank())))
    return;
  rewriter.setInsertionPoint(op);
  rewriter.replaceOpWithNewOp<SparseRowsOp>(
      op, op.getType(), update.values, update.ids,
      getDynamicSizes(rewriter, op.getLoc(), op));
}

/// Visits each op after its operands and the ops in its regions, so one walk
/// carries sparsity as far as it goes.
static void keepSparse(FunctionOpInterface function) {
  DenseSet<Operation *> required = findRequired(function);
  Sparsifier sparsifier(function.getContext());
  RewriterBase &rewriter = sparsifier.getRewriter();
  bool changed = false;
  function.getFunctionBody().walk([&](Operation *op) {
    bool isRequired = required.contains(op);
    changed |=
        TypeSwitch<Operation *, bool>(op)
            .Case([&](GatherOp op) {
              return sparsifier.gatherFromCoalescedRows(op, isRequired) ||
                     sparsifier.gatherBeforeComputing(op);
            })
            .Case([&](tensor::InsertSliceOp op) {
              return rewriteSliceUpdate(rewriter, op, isRequired);
            })
            .Case<scf::ForOp, scf::WhileOp>([&](Operation *op) {
              return sinkFromLoop(rewriter, op, isRequired);
            })
            .Case<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp,
                  CheckpointOp>([&](Operation *op) {
              return sinkFromBranches(rewriter, op, isRequired);
            })
            .Case([&](UnpackRowsOp op) {
              if (matchSparse(op))
                return false;
              unpackDense(rewriter, op);
              return true;
            })
            .Default([&](Operation *op) {
              return llvm::count_if(op->getResults(), [&](OpResult result) {
                       return sparsifier.rewriteArithmetic(result, isRequired);
                     }) > 0;
            });
  });
  function.walk([&](ScatterAddOp op) {
    changed |= isZero(op.getDest());
    raiseToSparseRows(rewriter, op);
  });
  if (changed)
    simplify(function);
}

namespace {
struct GradientKinds : tad::impl::GradientKindsPassBase<GradientKinds> {
  void runOnOperation() override {
    inlineCallsOnTables(getOperation());
    getOperation().walk(keepSparse);
  }
};
} // namespace

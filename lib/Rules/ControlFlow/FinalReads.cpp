#include "FinalReads.h"
#include "Dialect/Analysis/Sizes/Prover.h"

#include "mlir/Analysis/Presburger/Simplex.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// A tensor that a nest carries, and changes only by insertions.
struct History {
  /// Adds what the loop `op`, an `scf.for` or a plain `scf.while`, does to the
  /// value that it carries at `position`. Returns its initial value, or null.
  Value addLoop(Operation *op, unsigned position);
  /// Adds the versions in `block` that lead to `version`. Returns the one that
  /// enters the block, or null if some op computes the tensor anew.
  Value addBlock(Block &block, Value version);

  DenseSet<Value> versions;
  SmallVector<Operation *> writes;
};

/// Inequalities on the counters of a read and of a later write.
class Overlap {
public:
  enum class Side : uint8_t { Read, Write };

  /// Both stand in one trip of the loop `common`, which is null if they share
  /// none, and so agree on all that is defined outside the loops in it.
  Overlap(Prover &prover, Operation *root, Operation *common)
      : prover(prover), root(root), common(common) {}

  void addCounters(Operation *access, Side side);
  void requireLaterTrip(scf::ForOp loop);
  void requireCommonElement(Operation *read, Operation *write);
  bool isPossible() const;

private:
  /// The coefficient of each variable in use, after the constant.
  using Row = SmallVector<SymbolicExpr::Integer>;

  void add(Row &row, const SymbolicExpr &expr, Side side);
  /// Requires `ofRead + ofWrite >= 0`.
  void require(const SymbolicExpr &ofRead, const SymbolicExpr &ofWrite);

  Prover &prover;
  Operation *root, *common;
  DenseMap<std::pair<Variable, unsigned>, unsigned> columns;
  SmallVector<Row> rows;
};
} // namespace

Value History::addLoop(Operation *op, unsigned position) {
  Block &body = op->getRegions().back().front();
  unsigned first = isa<scf::ForOp>(op) ? 1 : 0;
  auto repeated = dyn_cast<scf::WhileOp>(op);
  if (repeated && !llvm::equal(repeated.getConditionOp().getArgs(),
                               repeated.getBeforeArguments()))
    return {};
  if (addBlock(body, body.back().getOperand(position)) !=
      body.getArgument(first + position))
    return {};
  return cast<LoopLikeOpInterface>(op).getInits()[position];
}

Value History::addBlock(Block &block, Value version) {
  while (version && version.getParentBlock() == &block) {
    versions.insert(version);
    auto result = dyn_cast<OpResult>(version);
    if (!result)
      break;
    Operation *op = result.getOwner();
    unsigned position = result.getResultNumber();
    version = {};
    if (isa<tensor::InsertOp, tensor::InsertSliceOp>(op)) {
      writes.push_back(op);
      version = op->getOperand(1);
    } else if (isa<scf::ForOp, scf::WhileOp>(op)) {
      version = addLoop(op, position);
    } else if (isa<scf::IfOp, scf::IndexSwitchOp>(op)) {
      auto entering = llvm::map_to_vector(op->getRegions(), [&](Region &arm) {
        return addBlock(arm.front(), arm.front().back().getOperand(position));
      });
      if (llvm::all_equal(entering))
        version = entering.front();
    }
  }
  return version;
}

/// The innermost loop of the nest `root` that holds `block`, or null.
static Operation *getLoopAround(Block *block, Operation *root) {
  for (Operation *op = block->getParentOp(); op && root->isAncestor(op);
       op = op->getParentOp())
    if (isa<LoopLikeOpInterface>(op))
      return op;
  return nullptr;
}

void Overlap::add(Row &row, const SymbolicExpr &expr, Side side) {
  row[0] += expr.getConstantTerm();
  for (const SymbolicExpr::Term &term : expr.getTerms()) {
    Variable variable = term.variables.front();
    Operation *loop = getLoopAround(variable.value.getParentBlock(), root);
    bool differs = loop && !(common && loop->isAncestor(common));
    unsigned column =
        columns
            .try_emplace({variable, differs && side == Side::Write},
                         columns.size() + 1)
            .first->second;
    row.resize(std::max<size_t>(row.size(), column + 1));
    row[column] += term.coefficient;
  }
}

void Overlap::require(const SymbolicExpr &ofRead, const SymbolicExpr &ofWrite) {
  Row row(1);
  add(row, ofRead, Side::Read);
  add(row, ofWrite, Side::Write);
  rows.push_back(std::move(row));
}

void Overlap::addCounters(Operation *access, Side side) {
  for (auto loop = access->getParentOfType<scf::ForOp>();
       loop && root->isAncestor(loop);
       loop = loop->getParentOfType<scf::ForOp>()) {
    if (loop.getUnsignedCmp())
      continue;
    SymbolicExpr counter = prover.linearize(loop.getInductionVar());
    for (const SymbolicExpr &slack :
         {counter - prover.linearize(loop.getLowerBound()),
          prover.linearize(loop.getUpperBound()) - counter - 1})
      side == Side::Read ? require(slack, 0) : require(0, slack);
  }
}

void Overlap::requireLaterTrip(scf::ForOp loop) {
  SymbolicExpr counter = prover.linearize(loop.getInductionVar());
  if (!loop.getUnsignedCmp())
    require(counter * -1, counter - 1);
}

/// The first and the last position that `access` touches along `dim`, if known.
static std::optional<std::pair<SymbolicExpr, SymbolicExpr>>
getRange(Prover &prover, Operation *access, unsigned dim) {
  auto linearize = [&](OpFoldResult index) {
    auto value = dyn_cast<Value>(index);
    return value ? prover.linearize(value) : SymbolicExpr::get(index);
  };
  auto slice = dyn_cast<OffsetSizeAndStrideOpInterface>(access);
  if (!slice) {
    unsigned first = isa<tensor::InsertOp>(access) ? 2 : 1;
    SymbolicExpr index = linearize(access->getOperand(first + dim));
    return std::pair(index, index);
  }
  int64_t stride =
      getConstantIntValue(slice.getMixedStrides()[dim]).value_or(0);
  if (stride <= 0)
    return std::nullopt;
  SymbolicExpr offset = linearize(slice.getMixedOffsets()[dim]);
  return std::pair(
      offset, offset + (linearize(slice.getMixedSizes()[dim]) - 1) * stride);
}

void Overlap::requireCommonElement(Operation *read, Operation *write) {
  auto type = cast<RankedTensorType>(write->getResult(0).getType());
  for (unsigned dim : llvm::seq(unsigned(type.getRank()))) {
    auto from = getRange(prover, read, dim), to = getRange(prover, write, dim);
    if (!from || !to)
      continue;
    require(from->first * -1, to->second);
    require(from->second, to->first * -1);
  }
}

bool Overlap::isPossible() const {
  presburger::Simplex simplex(columns.size());
  for (Row row : rows) {
    row.resize(columns.size() + 1);
    std::rotate(row.begin(), row.begin() + 1, row.end());
    simplex.addInequality(row);
  }
  return !simplex.isEmpty();
}

/// Whether, within one trip of the loops around both, `write` may run after
/// `version` has been defined.
static bool mayFollow(Operation *write, Value version) {
  Operation *definition = version.getDefiningOp();
  if (Operation *around =
          version.getParentBlock()->findAncestorOpInBlock(*write))
    return !definition || definition->isBeforeInBlock(around);
  for (Operation *op = version.getParentBlock()->getParentOp();;
       op = op->getParentOp())
    if (Operation *around = op->getBlock()->findAncestorOpInBlock(*write))
      return !around->isBeforeInBlock(op);
}

/// Whether `write` may change an element of `read` after the version that it
/// reads: in the same trip, or in a later one of some loop around both.
static bool mayOverwrite(Operation *write, Operation *read, Operation *root,
                         Prover &prover) {
  Value version = read->getOperand(0);
  auto mayOverlap = [&](Operation *common, scf::ForOp advancing) {
    Overlap overlap(prover, root, common);
    overlap.addCounters(read, Overlap::Side::Read);
    overlap.addCounters(write, Overlap::Side::Write);
    overlap.requireCommonElement(read, write);
    if (advancing)
      overlap.requireLaterTrip(advancing);
    return overlap.isPossible();
  };
  Operation *loop = getLoopAround(version.getParentBlock(), root);
  while (!loop->isAncestor(write))
    loop = getLoopAround(loop->getBlock(), root);
  if (mayFollow(write, version) && mayOverlap(loop, /*advancing=*/nullptr))
    return true;
  while (loop) {
    Operation *outer = getLoopAround(loop->getBlock(), root);
    if (mayOverlap(outer, dyn_cast<scf::ForOp>(loop)))
      return true;
    loop = outer;
  }
  return false;
}

/// The reads of the nest's tensors that the linear part of `op` might repeat.
static SmallVector<Operation *> findReads(Operation *op, Operation *root,
                                          const Linearity &linearity) {
  SmallVector<Operation *> reads;
  op->walk<WalkOrder::PreOrder>([&](Operation *nested) {
    if (nested != op &&
        (isa<LoopLikeOpInterface>(nested) || linearity.isLinear(nested)))
      return WalkResult::skip();
    if (isa<tensor::ExtractOp, tensor::ExtractSliceOp>(nested) &&
        getLoopAround(nested->getOperand(0).getParentBlock(), root))
      reads.push_back(nested);
    return WalkResult::advance();
  });
  return reads;
}

FinalReads::FinalReads(Operation *op, Operation *root,
                       const Linearity &linearity) {
  // Each pair of a read and a write is a few small linear programs.
  constexpr size_t kMaxPairs = 1024;
  if (!root)
    return;
  SmallVector<Operation *> reads = findReads(op, root, linearity);
  // A single loop's tape of elements is about as long as the tensor, and to
  // keep the result alive may take a copy of that. Slices that grow take far
  // more.
  if (getLoopAround(&op->getRegions().front().front(), root) == root)
    llvm::erase_if(reads, [&](Operation *read) {
      auto slice = dyn_cast<tensor::ExtractSliceOp>(read);
      return !slice || llvm::none_of(slice.getSizes(), [&](Value size) {
        return getLoopAround(size.getParentBlock(), root);
      });
    });
  SizeTracer sizes;
  Prover prover(sizes);
  SmallVector<Value> finals;
  for (OpResult result : root->getResults()) {
    History history;
    if (reads.empty() || !isa<RankedTensorType>(result.getType()) ||
        linearity.contains(result) ||
        !history.addLoop(root, result.getResultNumber()) ||
        reads.size() * history.writes.size() > kMaxPairs)
      continue;
    llvm::erase_if(reads, [&](Operation *read) {
      if (!history.versions.contains(read->getOperand(0)) ||
          llvm::any_of(history.writes, [&](Operation *write) {
            return mayOverwrite(write, read, root, prover);
          }))
        return false;
      redirected.emplace_back(read, read->getOperand(0));
      finals.push_back(result);
      return true;
    });
  }
  for (auto [entry, final] : llvm::zip_equal(redirected, finals))
    entry.first->setOperand(0, final);
}

FinalReads::~FinalReads() {
  for (auto [read, tensor] : redirected)
    read->setOperand(0, tensor);
}

#include "FindLevels.h"
#include "tensorad/Dialect/Ops.h"

using namespace mlir;
using namespace mlir::tad;

static constexpr StringLiteral kWrongOrder = "level ordering is wrong: ";
static constexpr StringLiteral kMixup = "bad mixup of autograd level: ";

static bool isEntry(Operation *op) {
  return isa<MakeDualOp, WatchOp, BatchOp>(op);
}

static bool isExit(Operation *op) {
  return isa<UnpackDualOp, BackwardOp, UnbatchOp>(op);
}

static LevelKind getKind(Operation *op) {
  if (isa<MakeDualOp, UnpackDualOp>(op))
    return LevelKind::Forward;
  return isa<WatchOp, BackwardOp>(op) ? LevelKind::Reverse : LevelKind::Batch;
}

static int64_t getNumber(Operation *op) { return getLevel(op).value_or(-1); }

/// Such as "reverse level 2".
static std::string describe(Operation *op) {
  constexpr std::array<StringLiteral, 3> kNames = {"forward", "reverse",
                                                   "batch"};
  return (kNames[size_t(getKind(op))] + " level " + Twine(getNumber(op))).str();
}

static bool belongsTo(Operation *op, const Level &level) {
  return getNumber(op) == level.number && getKind(op) == level.kind;
}

SmallVector<Level> tad::findLevels(func::FuncOp function) {
  SmallVector<Level> levels;
  // Blocks are visited after those nested in them.
  function.walk([&](Block *block) {
    SmallVector<Level> own;
    for (Operation &op : *block) {
      if (!isEntry(&op))
        continue;
      Level *level = llvm::find_if(
          own, [&](const Level &other) { return belongsTo(&op, other); });
      if (level == own.end())
        own.push_back({block, getNumber(&op), getKind(&op), {&op}, {}});
      else
        level->entries.push_back(&op);
    }
    for (const Level &level : own)
      levels.insert(std::ranges::upper_bound(levels, level.number,
                                             std::greater(), &Level::number),
                    level);
  });
  return levels;
}

static void collectExits(Block &block, const Level &level,
                         SmallVectorImpl<Operation *> &exits) {
  if (&block != level.block && llvm::any_of(block, [&](Operation &op) {
        return isEntry(&op) && belongsTo(&op, level);
      }))
    return;
  for (Operation &op : block) {
    if (isExit(&op) && belongsTo(&op, level))
      exits.push_back(&op);
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        collectExits(nested, level, exits);
  }
}

SmallVector<Operation *> tad::findExits(const Level &level) {
  SmallVector<Operation *> exits;
  collectExits(*level.block, level, exits);
  return exits;
}

/// Adds a note at `other`, an entry, to `error`.
static LogicalResult noteEntry(InFlightDiagnostic error, Operation *other) {
  error.attachNote(other->getLoc()) << describe(other) << " is entered here";
  return error;
}

static InFlightDiagnostic emitUnstructured(Operation *op) {
  return op->emitOpError("is in another block than its level's entry, and the "
                         "branches between them cannot be lifted to scf");
}

static LogicalResult checkBackward(BackwardOp op) {
  for (Value value : op.getWrt()) {
    Operation *source = value.getDefiningOp();
    if (!isa_and_nonnull<WatchOp>(source) ||
        getNumber(source) != op.getLevel()) {
      InFlightDiagnostic error = op.emitError(kMixup)
                                 << "a value in 'wrt' is not watched at level "
                                 << op.getLevel();
      if (source && isEntry(source))
        return noteEntry(std::move(error), source);
      error.attachNote(value.getLoc()) << "the value is defined here";
      return error;
    }
    if (source->getBlock() == op->getBlock())
      continue;
    if (source->getParentRegion() == op->getParentRegion())
      return emitUnstructured(op);
    return noteEntry(
        op.emitOpError("must stand in the block of the values that it names"),
        source);
  }
  return success();
}

/// Explains why `exit` belongs to none of `levels`.
static LogicalResult reportStrayExit(Operation *exit, ArrayRef<Level> levels) {
  for (const Level &level : levels) {
    if (!belongsTo(exit, level))
      continue;
    if (level.block->getParent()->findAncestorOpInRegion(*exit))
      return emitUnstructured(exit);
    return noteEntry(exit->emitOpError("leaves ")
                         << describe(exit)
                         << ", which ended with the block that opened it",
                     level.entries.front());
  }
  for (const Level &level : levels)
    if (level.number == getNumber(exit))
      return noteEntry(exit->emitError(kMixup)
                           << "this leaves " << describe(exit)
                           << ", but that number is of another kind",
                       level.entries.front());
  return exit->emitOpError("leaves ")
         << describe(exit) << ", which its function never enters";
}

namespace {
/// A level, with the values that carry it and those that its exits depend on.
struct LevelScope {
  explicit LevelScope(const Level &level)
      : level(level), dependence(level.getDependence()),
        carriers(level.findCarriers(dependence)),
        reachingExits(dependence.findDependencies(level.getOutputs())) {}

  /// The first entry that `value`, a carrier, is computed from.
  Operation *findEntryOf(Value value) const {
    DenseSet<Value> sources = dependence.findDependencies(value);
    const auto *found = llvm::find_if(level.entries, [&](Operation *entry) {
      return sources.contains(entry->getResult(0));
    });
    assert(found != level.entries.end() &&
           "the value does not carry the level");
    return *found;
  }

  const Level &level;
  Dependence dependence;
  DenseSet<Value> carriers, reachingExits;
};
} // namespace

/// Checks that `op`, an entry or an exit in the block of the level `open`,
/// nests properly with it.
static LogicalResult checkAgainst(Operation *op, const LevelScope &open) {
  auto carrier = llvm::find_if(op->getOperands(), [&](Value operand) {
    return open.carriers.contains(operand);
  });
  if (carrier == op->getOperands().end() || getNumber(op) > open.level.number)
    return success();
  bool isSameNumber = getNumber(op) == open.level.number;
  if (isSameNumber && getKind(op) != open.level.kind) {
    Operation *other = open.findEntryOf(*carrier);
    return noteEntry(op->emitError(kMixup)
                         << describe(op) << " meets a value that carries "
                         << describe(other),
                     other);
  }
  if (isEntry(op)) {
    Operation *other = open.findEntryOf(*carrier);
    return noteEntry(op->emitError(kWrongOrder)
                         << "a value enters " << describe(op)
                         << " while it carries " << describe(other),
                     other);
  }
  if (isSameNumber || llvm::none_of(op->getResults(), [&](Value result) {
        return open.reachingExits.contains(result);
      }))
    return success();
  Operation *other = open.findEntryOf(*carrier);
  return noteEntry(op->emitError(kWrongOrder)
                       << "a value leaves " << describe(op)
                       << " on its way through " << describe(other),
                   other);
}

LogicalResult tad::checkLevels(func::FuncOp function) {
  SmallVector<Level> levels = findLevels(function);
  DenseSet<Operation *> claimed;
  for (Level &level : levels) {
    level.exits = findExits(level);
    claimed.insert_range(level.exits);
  }
  WalkResult exits = function.walk([&](Operation *op) -> WalkResult {
    if (auto backward = dyn_cast<BackwardOp>(op))
      return checkBackward(backward);
    if (isExit(op) && !claimed.contains(op))
      return reportStrayExit(op, levels);
    if (isa<LinearCallOp, ShapeNoteOp>(op))
      return op->emitOpError("is internal to reverse mode");
    return success();
  });
  if (exits.wasInterrupted())
    return failure();

  for (const Level &level : levels) {
    LevelScope open(level);
    WalkResult order = level.block->walk([&](Operation *op) -> WalkResult {
      return isEntry(op) || isExit(op) ? checkAgainst(op, open) : success();
    });
    if (order.wasInterrupted())
      return failure();
  }
  return success();
}

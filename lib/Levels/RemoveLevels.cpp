#include "tensorad/Levels/RemoveLevels.h"
#include "Dialect/Analysis/Walk.h"
#include "Dialect/Transforms/Lifting/Aggregates.h"
#include "FindLevels.h"
#include "tensorad/Dialect/AffineLowering.h"
#include "tensorad/Dialect/Calls.h"
#include "tensorad/Dialect/FastMath.h"
#include "tensorad/Dialect/Ops.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Dialect/Transforms/BuffersToTensors.h"
#include "tensorad/Dialect/Transforms/Lifting.h"
#include "tensorad/Levels/BatchEngine.h"
#include "tensorad/Levels/JvpEngine.h"
#include "tensorad/Levels/Reverse.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::holdsLevels(Operation *root) {
  return root
      ->walk([](Operation *op) {
        return getLevel(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

LogicalResult tad::checkInlinable(Operation *user, func::FuncOp function) {
  if (!function.getBody().hasOneBlock()) {
    InFlightDiagnostic error = function.front().back().emitOpError(
        "is unstructured control flow that cannot be lifted to scf, so no "
        "level can pass through it");
    if (user->getLoc() != function.getLoc())
      error.attachNote(user->getLoc()) << "the function is called here";
    return error;
  }
  if (holdsLevels(function))
    return user->emitOpError("reaches @")
           << function.getName()
           << " again from inside one of its own levels, so the nest of levels "
              "would have no end";
  return success();
}

/// A detach applies to every level of its number, so it goes after the last.
static void eraseDetachesOfRemovedLevels(func::FuncOp function,
                                         ArrayRef<Level> left) {
  function.walk([&](DetachOp op) {
    if (!op.getLevel() || llvm::any_of(left, [&](const Level &level) {
          return level.number == op.getLevel();
        }))
      return;
    op.replaceAllUsesWith(op.getInput());
    op.erase();
  });
}

LogicalResult LevelRemover::checkMemory(const Path &path) {
  if (!path.getMemoryLinks().empty()) {
    auto [writer, reader] = path.getMemoryLinks().front();
    auto call = dyn_cast<func::CallOp>(writer);
    StringRef advice = isa<LLVM::StoreOp>(writer)
                           ? "; a pointer is followed only into an array of "
                             "one type of number, "
                             "and not through memory or realloc"
                           : "";
    if (!call)
      return emitMissingRule(writer)
             << ", by way of memory that '" << reader->getName() << "' reads"
             << advice;
    return call.emitOpError("calls @")
           << call.getCallee() << ", which may write a derivative to memory "
           << "that '" << reader->getName() << "' reads";
  }
  for (auto [writer, reader] : path.getUnknownLinks()) {
    // A reader that is on the path needs no warning: either it has a rule,
    // which defines its derivative, or the engine reports it as an error.
    if (path.contains(reader) || !warnedWriters.insert(writer->getLoc()).second)
      continue;
    InFlightDiagnostic warning =
        emitWarning(writer->getLoc(), "'")
        << writer->getName()
        << "' may store a value that has a derivative, and '"
        << reader->getName()
        << "' may read it back as a constant; if that is right, or cannot "
           "happen, pass the value through tad.detach";
    warning.attachNote(reader->getLoc())
        << "the result of this '" << reader->getName()
        << "' is taken to have no derivative";
  }
  return success();
}

static FailureOr<Path> findPath(Level &level) {
  level.exits = findExits(level);
  FailureOr<Path> path = expandPath(level);
  // Run CSE first. A value that is computed twice would get two derivatives,
  // which no later pass could merge once their cotangents differ.
  if (succeeded(path) && mergeDuplicates(level.entries.front()->getParentOp()))
    path = expandPath(level);
  return path;
}

/// Whether a derivative is lost on `path` unless buffers are lifted.
static bool passesThroughBuffers(const Level &level, const Path &path) {
  auto isOnBuffers = [&](Operation *op) {
    return isa<bufferization::ToBufferOp, memref::AllocaScopeOp>(op) &&
           path.contains(op);
  };
  return !path.getMemoryLinks().empty() ||
         (level.kind != LevelKind::Batch &&
          anyNested(level.block->getParentOp(), isOnBuffers));
}

/// Reports the op that keeps in memory a buffer which a derivative on `path`
/// passes through.
static LogicalResult checkObstacles(const Path &path,
                                    const BufferObstacles &obstacles) {
  for (auto [writer, reader] : path.getMemoryLinks()) {
    auto found = obstacles.find(writer->getLoc());
    if (found == obstacles.end() || found->second.loc == writer->getLoc())
      continue;
    InFlightDiagnostic error =
        emitError(found->second.loc, found->second.message);
    error.attachNote(writer->getLoc())
        << "a value that has a derivative is stored in the buffer here";
    return error;
  }
  return success();
}

static LogicalResult removeLevel(Level &level, Path &path,
                                 LevelRemover &remover) {
  if (failed(remover.checkMemory(path)))
    return failure();
  MLIRContext *context = level.entries.front()->getContext();
  if (level.kind != LevelKind::Batch)
    for (Operation &op : *level.block)
      dropFastMath(&op);
  switch (level.kind) {
  case LevelKind::Forward:
    return JvpEngine(path, remover, context).run(level);
  case LevelKind::Reverse:
    return removeReverseLevel(level, path, remover);
  case LevelKind::Batch:
    return BatchEngine(path, remover, context).run(level);
  }
  llvm_unreachable("unknown kind of level");
}

/// Simplifying may inline a block, and so merge two levels of one number.
static bool haveDistinctNumbers(ArrayRef<Level> levels) {
  return std::ranges::adjacent_find(levels, {}, &Level::number) == levels.end();
}

LogicalResult LevelRemover::removeOwnLevels(func::FuncOp function) {
  if (failed(checkLevels(function)))
    return failure();
  if (only.value_or(LevelKind::Reverse) == LevelKind::Reverse &&
      llvm::any_of(findLevels(function), [](const Level &level) {
        return level.kind == LevelKind::Reverse;
      }))
    liftBuffersOfRecursions(function);
  SmallVector<Level> levels = findLevels(function);
  eraseDetachesOfRemovedLevels(function, levels);
  // Set once the buffers have been lifted for the next level.
  std::optional<BufferObstacles> obstacles;
  while (!levels.empty()) {
    Level *next = llvm::find_if(levels, [&](const Level &level) {
      return level.kind == only.value_or(level.kind);
    });
    if (next == levels.end() || next->number != levels.front().number)
      break;
    FailureOr<Path> path = findPath(*next);
    if (failed(path))
      return failure();
    if (!obstacles && passesThroughBuffers(*next, *path)) {
      obstacles = liftLocalBuffers(function);
      levels = findLevels(function);
      continue;
    }
    if ((obstacles && failed(checkObstacles(*path, *obstacles))) ||
        failed(removeLevel(*next, *path, *this)) ||
        failed(lowerMisplacedAffineOps(function)))
      return failure();
    obstacles.reset();
    levels = findLevels(function);
    eraseDetachesOfRemovedLevels(function, levels);
    if (haveDistinctNumbers(levels)) {
      simplify(function);
      levels = findLevels(function);
    }
  }
  return success();
}

LogicalResult LevelRemover::run(func::FuncOp function) {
  if (!visited.insert(function).second || !holdsLevels(function))
    return success();
  SetVector<Operation *> named;
  named.insert(function);
  for (size_t next = 0; next < named.size(); ++next) {
    // `SymbolTable::getSymbolUses` gives up at an unknown op with a region.
    named[next]->walk([&](Operation *user) {
      user->getAttrDictionary().walk([&](FlatSymbolRefAttr name) {
        if (func::FuncOp callee = lookUpFunction(function, name))
          named.insert(callee);
      });
    });
  }
  for (Operation *reached : named) {
    liftLibmCalls(reached);
    liftLLVMOps(reached);
    if (failed(liftControlFlow(reached)))
      return failure();
  }
  for (Operation *reached : named)
    inlineCallsOnAggregates(cast<func::FuncOp>(reached));
  for (Operation *reached : named)
    if (failed(splitAggregates(cast<func::FuncOp>(reached))))
      return failure();
  for (Operation *callee : llvm::drop_begin(named)) {
    if (failed(run(cast<func::FuncOp>(callee))))
      return failure();
    // Its levels count as higher, and are for a pass of another kind.
    if (only && holdsLevels(callee))
      return checkLevels(function);
  }
  return removeOwnLevels(function);
}

FailureOr<func::FuncOp> LevelRemover::getVariant(
    func::FuncOp original, StringRef suffix, Attribute key, FunctionType type,
    function_ref<SmallVector<Value>(OpBuilder &, ValueRange)> buildBody) {
  auto [entry, isNew] = variants.try_emplace({original, key});
  if (!isNew)
    return entry->second;
  auto variant = func::FuncOp::create(
      original.getLoc(), (original.getName() + suffix).str(), type);
  entry->second = variant;
  variant.setPrivate();
  SymbolTable(original->getParentOp())
      .insert(variant, std::next(original->getIterator()));

  OpBuilder builder = OpBuilder::atBlockEnd(variant.addEntryBlock());
  func::ReturnOp::create(builder, original.getLoc(),
                         buildBody(builder, variant.getArguments()));
  if (failed(removeOwnLevels(variant)))
    return failure();
  return variant;
}

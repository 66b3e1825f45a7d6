// Sinks row updates out of a loop. The loop records their values and ids on
// tapes, and one update after it adds them all:
//
//   %g = scf.for iter_args(%sum = %zeros) {
//     yield tad.scatter_add %v into %sum[%i]
//   }
//
// becomes
//
//   %vs, %is = scf.for ... { yield tad.record %v, tad.record %i }
//   %g = tad.scatter_add %vs into %zeros[%is]

#include "Dialect/Analysis/Sizes/SizeTracer.h"
#include "Dialect/Utils/Tapes.h"
#include "Sinking.h"
#include "Sparsifier.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Dialect/Slice.h"
#include "tensorad/Dialect/TripCounts.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tad;

/// Whether `value` is sparse, or is carried by enclosing loops from an initial
/// value that is. For an `scf.while` that is assumed.
static bool startsSparse(Value value) {
  while ((value = matchRowSum(value).base)) {
    auto carried = dyn_cast<BlockArgument>(value);
    if (!carried)
      return false;
    Operation *parent = carried.getOwner()->getParentOp();
    if (isa<scf::WhileOp>(parent))
      return true;
    auto loop = dyn_cast<scf::ForOp>(parent);
    if (!loop)
      return false;
    value = loop.getTiedLoopInit(carried)->get();
  }
  return true;
}

namespace {
/// A table that a loop carries, and to which it only adds row updates.
struct Accumulator {
  OpOperand *yield;
  Value carried, init;
  /// Its positions among the operands and the results of the loop.
  unsigned initNumber, resultNumber;
  SmallVector<RowUpdate, 1> updates;
};

/// Gives a loop a tape for each value that is recorded.
class TapeRecorder {
public:
  TapeRecorder(RewriterBase &rewriter, Operation *loop);

  /// Keeps `value` of each iteration, in a tape whose entries are at first as
  /// large as `sizes`. Returns the number of the result that it will be.
  unsigned record(Value value, ArrayRef<OpFoldResult> sizes, bool mayGrow);

  /// The same for values whose sizes differ along `axis`: each goes after the
  /// last. The result after the tape is how much of it they take.
  unsigned concatenate(Value value, ArrayRef<OpFoldResult> sizes, int64_t axis);

  /// Rebuilds the loop with the added results, and sets the insertion point
  /// after it.
  Operation *finish() { return loop = appendResults(rewriter, loop, added); }

  /// After `finish`: the entries that the loop has written to the result
  /// `tape`, cut to `sizes`.
  Value read(unsigned tape, ArrayRef<OpFoldResult> sizes);

private:
  BlockArgument carry(Value init);

  RewriterBase &rewriter;
  Operation *loop, *yield;
  Location loc;
  SmallVector<Type> added;
  /// Null if the number of iterations is known only afterwards.
  OpFoldResult trips;
  /// A carried count of the iterations, and its position among the results.
  Value iteration;
  unsigned counter;
};
} // namespace

TapeRecorder::TapeRecorder(RewriterBase &rewriter, Operation *loop)
    : rewriter(rewriter), loop(loop),
      yield(loop->getRegions().back().front().getTerminator()),
      loc(loop->getLoc()), counter(loop->getNumResults()) {
  assert((isa<scf::ForOp, scf::WhileOp>(loop)) && "expected a loop of scf");
  rewriter.setInsertionPoint(loop);
  if (auto counted = dyn_cast<scf::ForOp>(loop))
    trips = getAsOpFoldResult(createTripCount(rewriter, counted));
  iteration = carry(arith::ConstantIndexOp::create(rewriter, loc, 0));
  rewriter.setInsertionPoint(yield);
  appendOperands(yield,
                 createSum(rewriter, loc, iteration,
                           arith::ConstantIndexOp::create(rewriter, loc, 1)));
}

BlockArgument TapeRecorder::carry(Value init) {
  appendOperands(loop, init);
  added.push_back(init.getType());
  if (auto repeated = dyn_cast<scf::WhileOp>(loop))
    appendOperands(repeated.getConditionOp(),
                   repeated.getBefore().addArgument(init.getType(), loc));
  return yield->getBlock()->addArgument(init.getType(), loc);
}

unsigned TapeRecorder::record(Value value, ArrayRef<OpFoldResult> sizes,
                              bool mayGrow) {
  rewriter.setInsertionPoint(loop);
  // Make room for at least one entry: upstream refuses even an empty slice of
  // an empty tensor.
  Value one = arith::ConstantIndexOp::create(rewriter, loc, 1);
  SmallVector<OpFoldResult> room = {one};
  if (trips)
    room[0] = getAsOpFoldResult(rewriter.createOrFold<arith::MaxSIOp>(
        loc, getValueOrCreateConstantIndexOp(rewriter, loc, trips), one));
  llvm::append_range(room, sizes);
  Value tape =
      carry(createTape(rewriter, loc, room, getElementTypeOrSelf(value)));
  rewriter.setInsertionPoint(yield);
  appendOperands(yield, RecordOp::create(rewriter, loc, value, tape, iteration,
                                         mayGrow || !trips)
                            .getResult());
  return counter + added.size() - 1;
}

unsigned TapeRecorder::concatenate(Value value, ArrayRef<OpFoldResult> sizes,
                                   int64_t axis) {
  rewriter.setInsertionPoint(loop);
  Type element = getElementTypeOrSelf(value);
  Value tape = carry(createTape(rewriter, loc, sizes, element));
  Value start = carry(arith::ConstantIndexOp::create(rewriter, loc, 0));
  rewriter.setInsertionPoint(yield);
  Slice run(rewriter, getSizes(rewriter, loc, value));
  run.offsets[axis] = start;
  Value end = createSum(rewriter, loc, start, cast<Value>(run.sizes[axis]));
  SmallVector<OpFoldResult> entry = run.sizes;
  entry.erase(entry.begin() + axis);
  tape =
      reserve(rewriter, loc, tape, end,
              RankedTensorType::get(decomposeMixedValues(entry).first, element),
              entry, axis);
  appendOperands(yield, {run.insert(rewriter, loc, value, tape), end});
  return counter + added.size() - 2;
}

Value TapeRecorder::read(unsigned tape, ArrayRef<OpFoldResult> sizes) {
  SmallVector<OpFoldResult> corner = {trips ? trips : loop->getResult(counter)};
  llvm::append_range(corner, sizes);
  SmallVector<OpFoldResult> zeros(corner.size(), rewriter.getIndexAttr(0));
  SmallVector<OpFoldResult> ones(corner.size(), rewriter.getIndexAttr(1));
  return tensor::ExtractSliceOp::create(rewriter, loc, loop->getResult(tape),
                                        zeros, corner, ones);
}

/// The dimensions of the values whose sizes neither they nor the table state.
static SmallVector<int64_t> getVaryingDims(const RowUpdate &update) {
  auto type = cast<RankedTensorType>(update.values.getType());
  return llvm::filter_to_vector(llvm::seq(type.getRank()), [&](int64_t dim) {
    return type.isDynamicDim(dim) &&
           !llvm::is_contained(update.coordinates, dim);
  });
}

/// Whether the size of `values` along `dim` may differ between trips of `loop`.
static bool isRagged(Value values, int64_t dim, Operation *loop) {
  SizeTracer tracer;
  SetVector<Value> sources;
  auto addSources = [&](const SymbolicExpr &size) {
    SymbolicExpr traced = tracer.trace(size);
    for (const SymbolicExpr::Term &term : traced.getTerms())
      for (Variable variable : term.variables)
        sources.insert(variable.value);
  };
  addSources(SymbolicExpr::getSize(values, dim));
  for (size_t next = 0; next < sources.size(); ++next) {
    Value source = sources[next];
    if (!loop->isAncestor(source.getParentBlock()->getParentOp()))
      continue;
    Operation *op = source.getDefiningOp();
    if (!op || op->getNumRegions() || !isMemoryEffectFree(op))
      return true;
    if (std::optional<SymbolicExpr> size = SymbolicExpr::matchSize(op))
      addSources(*size);
    else
      sources.insert_range(op->getOperands());
  }
  return false;
}

static SmallVector<int64_t> getRaggedDims(const RowUpdate &update,
                                          Operation *loop) {
  return llvm::filter_to_vector(getVaryingDims(update), [&](int64_t dim) {
    return isRagged(update.values, dim, loop);
  });
}

/// The dimension of the ids that is `dim` of the values.
static int64_t getDimOfIds(const RowUpdate &update, int64_t dim) {
  return llvm::find(update.indexDims, dim) - update.indexDims.begin();
}

/// `tensor` with `dims` as one dimension, which comes first.
static Value merge(OpBuilder &builder, Value tensor, ArrayRef<int64_t> dims) {
  Location loc = tensor.getLoc();
  SmallVector<OpFoldResult> sizes = getSizes(builder, loc, tensor);
  SmallVector<int64_t> order(dims);
  SmallVector<ReassociationIndices> groups = {
      llvm::to_vector<2>(llvm::seq<int64_t>(std::ssize(dims)))};
  for (int64_t dim : llvm::seq<int64_t>(std::ssize(sizes))) {
    if (llvm::is_contained(dims, dim))
      continue;
    groups.push_back({std::ssize(order)});
    order.push_back(dim);
  }
  if (!isIdentityPermutation(order)) {
    Value empty = createEmpty(builder, loc, applyPermutation(sizes, order),
                              getElementTypeOrSelf(tensor));
    tensor = linalg::TransposeOp::create(builder, loc, tensor, empty, order)
                 ->getResult(0);
  }
  return tensor::CollapseShapeOp::create(builder, loc, tensor, groups);
}

/// The same update, with `dims` of its values as their first dimension.
static RowUpdate merge(OpBuilder &builder, const RowUpdate &update,
                       ArrayRef<int64_t> dims) {
  auto renumber = [&](int64_t dim) -> int64_t {
    return dim == kIndexed
               ? dim
               : 1 + dim - llvm::count_if(dims, [&](int64_t merged) {
                   return merged < dim;
                 });
  };
  auto dimsOfIds = llvm::map_to_vector(
      dims, [&](int64_t dim) { return getDimOfIds(update, dim); });
  RowUpdate merged{
      merge(builder, update.values, dims),
      merge(builder,
            castIds(builder, update,
                    getSizes(builder, update.ids.getLoc(), update.values)),
            dimsOfIds),
      llvm::map_to_vector(update.coordinates, renumber),
      {0}};
  for (int64_t dim : update.indexDims)
    if (!llvm::is_contained(dims, dim))
      merged.indexDims.push_back(renumber(dim));
  return merged;
}

namespace {
/// The tapes of one update, and the sizes of their entries.
struct RecordedUpdate {
  RowUpdate update;
  SmallVector<OpFoldResult> sizes;
  unsigned values = 0, ids = 0;
  /// For each varying dimension, the tape of its sizes.
  SmallVector<unsigned> extents = {};
  /// Whether the iterations are concatenated along their one ragged dimension,
  /// and do not each have an entry.
  bool isConcatenated = false;
  int64_t raggedDim = 0;
};
} // namespace

static RecordedUpdate record(RewriterBase &rewriter, TapeRecorder &recorder,
                             Operation *loop, const Accumulator &accumulator,
                             RowUpdate update) {
  SmallVector<int64_t> ragged = getRaggedDims(update, loop);
  if (ragged.size() > 1) {
    rewriter.setInsertionPoint(
        loop->getRegions().back().front().getTerminator());
    update = merge(rewriter, update, ragged);
    ragged = {0};
  }
  rewriter.setInsertionPoint(loop);
  RecordedUpdate tapes{update,
                       getOuterSizes(rewriter, update, accumulator.init)};
  if (!ragged.empty()) {
    tapes.isConcatenated = true;
    tapes.raggedDim = ragged.front();
    tapes.values = recorder.concatenate(update.values, tapes.sizes, ragged[0]);
    tapes.ids = recorder.concatenate(castIds(rewriter, update, tapes.sizes),
                                     getIdSizes(update, tapes.sizes),
                                     getDimOfIds(update, ragged[0]));
    return tapes;
  }
  SmallVector<int64_t> varying = getVaryingDims(update);
  tapes.values = recorder.record(update.values, tapes.sizes, !varying.empty());
  tapes.ids =
      recorder.record(castIds(rewriter, update, tapes.sizes),
                      getIdSizes(update, tapes.sizes), !varying.empty());
  for (int64_t dim : varying) {
    Value extent =
        cast<Value>(getSizes(rewriter, loop->getLoc(), update.values)[dim]);
    tapes.extents.push_back(recorder.record(extent, {}, /*mayGrow=*/false));
  }
  return tapes;
}

static RowUpdate readConcatenated(OpBuilder &builder, Operation *loop,
                                  const RecordedUpdate &tapes) {
  Location loc = loop->getLoc();
  auto read = [&](unsigned number, int64_t axis) {
    Value tape = loop->getResult(number);
    Slice written(builder, tensor::getMixedSizes(builder, loc, tape));
    written.sizes[axis] = loop->getResult(number + 1);
    return written.extract(builder, loc, tape);
  };
  RowUpdate update = tapes.update;
  update.values = read(tapes.values, tapes.raggedDim);
  update.ids = read(tapes.ids, getDimOfIds(update, tapes.raggedDim));
  return update;
}

/// Reads the tapes as one update, with a leading dimension for the iterations.
/// An iteration that had fewer ids than the others is padded with ids of -1.
static RowUpdate readTapes(OpBuilder &builder, TapeRecorder &recorder,
                           Operation *loop, const RecordedUpdate &tapes) {
  Location loc = loop->getLoc();
  RowUpdate update = tapes.update;
  SmallVector<int64_t> varying = getVaryingDims(update);
  // Each tape is asked for its own sizes. Upstream takes a result of `scf.for`
  // that has one use to be as large as its initial value.
  auto read = [&](unsigned tape, ArrayRef<int64_t> dims) {
    SmallVector<OpFoldResult> sizes;
    for (auto [position, dim] : llvm::enumerate(dims))
      sizes.push_back(llvm::is_contained(varying, dim)
                          ? tensor::DimOp::create(builder, loc,
                                                  loop->getResult(tape),
                                                  int64_t(position) + 1)
                                .getResult()
                          : tapes.sizes[dim]);
    return recorder.read(tape, sizes);
  };
  update.values =
      read(tapes.values,
           llvm::to_vector(llvm::seq<int64_t>(std::ssize(tapes.sizes))));
  update.ids = read(tapes.ids, update.indexDims);

  for (auto [dim, tape] : llvm::zip(varying, tapes.extents)) {
    int64_t loopOfDim = getDimOfIds(update, dim) + 1;
    Indexed ids = indexInOrder(update.ids);
    update.ids = createGeneric(
        builder, loc,
        indexBy(recorder.read(tape, {}), ids.map.getNumDims(), {0}), ids,
        [&](OpBuilder &b, Location loc, ValueRange elements) {
          ArithBuilder arith(b, loc);
          Value isWritten = arith.slt(
              linalg::IndexOp::create(b, loc, loopOfDim), elements[0]);
          return arith.select(isWritten, elements[1],
                              arith::ConstantIndexOp::create(b, loc, -1));
        });
  }
  for (int64_t &dim :
       llvm::concat<int64_t>(update.coordinates, update.indexDims))
    dim += dim != kIndexed;
  update.indexDims.insert(update.indexDims.begin(), 0);
  return update;
}

/// The use of `value`, if it has just one that reads more than its shape.
static OpOperand *getOnlyReader(Value value) {
  auto readers = llvm::make_filter_range(value.getUses(), [](OpOperand &use) {
    return !isa<tensor::DimOp>(use.getOwner());
  });
  return llvm::hasSingleElement(readers) ? &*readers.begin() : nullptr;
}

static std::optional<Accumulator> matchAccumulator(Operation *loop,
                                                   OpOperand &yield) {
  unsigned position = yield.getOperandNumber();
  Block *body = yield.getOwner()->getBlock();
  RowSum sum = matchRowSum(yield.get(), [&](Operation *link) {
    return link->getBlock() == body && getOnlyReader(link->getResult(0));
  });
  auto carried = dyn_cast_if_present<BlockArgument>(sum.base);
  if (sum.updates.empty() || !carried || carried.getOwner() != body ||
      !getOnlyReader(carried) || carried.getType() != yield.get().getType())
    return std::nullopt;

  if (auto counted = dyn_cast<scf::ForOp>(loop)) {
    if (carried != counted.getRegionIterArg(position))
      return std::nullopt;
    return Accumulator{&yield,
                       carried,
                       counted.getInitArgs()[position],
                       counted.getNumControlOperands() + position,
                       position,
                       sum.updates};
  }
  auto repeated = cast<scf::WhileOp>(loop);
  if (getOnlyReader(repeated.getBeforeArguments()[position]) !=
      &repeated.getConditionOp().getArgsMutable()[carried.getArgNumber()])
    return std::nullopt;
  return Accumulator{&yield,
                     carried,
                     repeated.getInits()[position],
                     position,
                     carried.getArgNumber(),
                     sum.updates};
}

static bool isWorthRecording(Operation *loop, const Accumulator &accumulator,
                             bool isRequired) {
  // Padding can be masked only along a dimension that the ids have.
  bool canMask = llvm::all_of(accumulator.updates, [](const RowUpdate &update) {
    return llvm::all_of(getVaryingDims(update), [&](int64_t dim) {
      return llvm::is_contained(update.indexDims, dim);
    });
  });
  if (!canMask || !startsSparse(accumulator.init) ||
      !shouldSink(accumulator.updates,
                  loop->getResult(accumulator.resultNumber), isRequired))
    return false;
  std::optional<APInt> trips =
      cast<LoopLikeOpInterface>(loop).getStaticTripCount();
  return isRequired ||
         isSparseProfitable(
             SparseWork::SortOrTape, accumulator.updates, accumulator.init,
             trips ? int64_t(trips->getLimitedValue(INT64_MAX)) : 1);
}

bool tad::sinkFromLoop(RewriterBase &rewriter, Operation *loop,
                       bool isRequired) {
  Block &body = loop->getRegions().back().front();
  if (llvm::all_of(body.getTerminator()->getOperands(), [](Value yielded) {
        return matchRowSum(yielded).updates.empty();
      }))
    return false;
  // Ops that earlier rewrites left dead would count as readers of an
  // accumulator.
  eraseDeadOps(rewriter, body);
  SmallVector<Accumulator, 1> accumulators;
  for (OpOperand &yield : body.getTerminator()->getOpOperands())
    if (auto found = matchAccumulator(loop, yield);
        found && isWorthRecording(loop, *found, isRequired))
      accumulators.push_back(*found);
  if (accumulators.empty())
    return false;

  for (Accumulator &accumulator : accumulators)
    accumulator.yield->set(accumulator.carried);
  TapeRecorder recorder(rewriter, loop);
  SmallVector<SmallVector<RecordedUpdate, 1>, 1> recorded;
  for (const Accumulator &accumulator : accumulators)
    recorded.push_back(llvm::map_to_vector<1>(
        accumulator.updates, [&](const RowUpdate &update) {
          return record(rewriter, recorder, loop, accumulator, update);
        }));
  loop = recorder.finish();
  for (auto [accumulator, tapes] : llvm::zip(accumulators, recorded)) {
    SmallVector<RowUpdate, 1> updates =
        llvm::map_to_vector<1>(tapes, [&](const RecordedUpdate &update) {
          return update.isConcatenated
                     ? readConcatenated(rewriter, loop, update)
                     : readTapes(rewriter, recorder, loop, update);
        });
    replaceWithUpdates(rewriter, loop->getResult(accumulator.resultNumber),
                       accumulator.init, updates);
  }
  // The accumulators are dead. Start them from zeros, or this loop would still
  // read their bases, and keep an enclosing loop from sinking its own updates.
  for (const Accumulator &accumulator : accumulators) {
    OpBuilder before(loop);
    loop->setOperand(accumulator.initNumber,
                     createZerosLike(before, loop->getLoc(), accumulator.init));
  }
  return true;
}

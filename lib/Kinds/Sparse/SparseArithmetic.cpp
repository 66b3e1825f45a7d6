// Arithmetic on row-sparse values. An op qualifies if it computes a term that
// is zero in absent rows, or a base tensor plus such a term.
//
// A term that is linear in the sparse inputs is computed for each update as it
// is, repeated ids included:
//
//   %g = tad.scatter_add %v into %zeros[%ids]
//   %r = %table - %rate * %g
//
// becomes
//
//   %r = tad.scatter_add -(%rate[%ids] * %v) into %table[%ids]
//
// Any other term needs the rows of equal ids added up first:
//
//   %r = math.tanh %g
//
// becomes
//
//   %rows, %sums = tad.unpack_rows %g
//   %r = tad.scatter_add (math.tanh %sums) into %zeros[%rows]

#include "RowSpace.h"
#include "Sparsifier.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::isRowwise(const RowUpdate &update) {
  auto values = cast<RankedTensorType>(update.values.getType());
  return update.getAxis() == 0 ||
         values.getRank() > std::ssize(update.indexDims);
}

bool tad::isSparseProfitable(SparseWork work, ArrayRef<RowUpdate> updates,
                             Value table, int64_t repeats) {
  assert(!updates.empty() && "expected a value that has updates");
  // Up to this many rows, either form is cheap.
  constexpr double kFewRows = 64;
  // The cost of sorting or taping a row, in passes over it.
  constexpr double kSortOrTapeCost = 4;
  auto type = cast<RankedTensorType>(table.getType());
  int64_t rows = type.getDimSize(updates.front().getAxis());
  double count = 0;
  for (const RowUpdate &update : updates) {
    double ids = double(repeats);
    ArrayRef<int64_t> shape = cast<ShapedType>(update.ids.getType()).getShape();
    // A dimension of the ids that the table has too, as a batch does,
    // multiplies the dense work as well. It counts only when coalescing, which
    // gives every example the rows of all.
    for (auto [dim, size] : llvm::zip(update.indexDims, shape))
      if (ShapedType::isStatic(size) &&
          (work == SparseWork::SortOrTape ||
           !llvm::is_contained(update.coordinates, dim)))
        ids *= double(size);
    count += ids;
  }
  return count <= kFewRows || ShapedType::isDynamic(rows) ||
         count * (work == SparseWork::Map ? 1 : kSortOrTapeCost) <=
             double(rows);
}

/// An op, matched as `result = combiner(base, term)`, in which `term` is zero
/// in the rows that are absent from the sparse inputs.
struct Sparsifier::TermMatch {
  OpResult result;
  Payload payload;
  /// For each input, its updates if it is sparse along the loop `rowLoop`.
  SmallVector<SmallVector<RowUpdate, 1>> updates = {};
  BitVector isSparse = {};
  unsigned rowLoop = 0;
  /// A tensor, or null for zeros.
  Value base = nullptr;
  /// A scalar of the payload.
  Value term = nullptr;
  /// A sum, a difference or an extremum, or null if the result is just the
  /// term.
  Operation *combiner = nullptr;
  /// Whether the term is linear in the sparse inputs.
  bool isLinear = false;

  bool findSparseInputs(bool isRequired);
  bool findTerm();
  /// False for an input that is only the base.
  bool isInTerm(size_t input) const;
  bool canMapEachUpdate() const;
  bool canCoalesce() const;

  /// False if the op reduces over the rows.
  bool keepsRows() const { return payload.outputMap.isFunctionOfDim(rowLoop); }
  Value getFirstSparse() const {
    return payload.inputs[isSparse.find_first()].value;
  }
  /// The base, plus or minus `terms`.
  Value addToBase(OpBuilder &builder, MutableArrayRef<RowUpdate> terms) const;
};

bool Sparsifier::TermMatch::findSparseInputs(bool isRequired) {
  updates.resize(payload.inputs.size());
  isSparse.resize(payload.inputs.size());
  for (auto [i, input] : llvm::enumerate(payload.inputs)) {
    auto found = matchSparse(input.value);
    if (!found || found->empty() || !isFloatOrTensor(input.value.getType()) ||
        !input.map.isProjectedPermutation() ||
        !(isRequired || llvm::all_of(*found, isRowwise)))
      continue;
    unsigned loop = input.map.getDimPosition(found->front().getAxis());
    if (isSparse.any() && loop != rowLoop)
      continue;
    rowLoop = loop;
    isSparse.set(i);
    updates[i] = std::move(*found);
  }
  return isSparse.any();
}

bool Sparsifier::TermMatch::findTerm() {
  DenseMap<Value, SparseDependence> dependence =
      analyzeSparseDependence(payload, isSparse);
  auto takeTerm = [&](Value scalar) {
    term = scalar;
    isLinear = dependence[term].isLinear;
    return dependence[term].isDependent && dependence[term].vanishes();
  };
  auto findBase = [&](Value scalar) -> Value {
    if (payload.running)
      return scalar == payload.running && scalar.hasOneUse() ? payload.init
                                                             : Value();
    for (auto [element, input] : llvm::zip(payload.elements, payload.inputs))
      if (element == scalar && input.map == payload.outputMap)
        return input.value;
    return nullptr;
  };

  combiner = payload.body.empty() ? nullptr : payload.body.back();
  bool isSum = isa_and_nonnull<arith::AddFOp, arith::SubFOp>(combiner);
  bool isExtremum =
      isa_and_nonnull<arith::MaximumFOp, arith::MinimumFOp>(combiner);
  SmallVector<unsigned, 2> sides;
  if (isSum || (isExtremum && payload.running && !keepsRows()))
    sides = {0, 1};
  // Only the left side of a difference can be the base. Of a sum, try first the
  // side with more updates, since those of the base need not be rebuilt.
  if (isa_and_nonnull<arith::SubFOp>(combiner))
    sides.pop_back();
  else if (isSum && updates.size() == 2 &&
           updates[0].size() < updates[1].size())
    std::swap(sides[0], sides[1]);
  for (unsigned side : sides) {
    base = findBase(combiner->getOperand(side));
    if (base && takeTerm(combiner->getOperand(1 - side)))
      return true;
  }
  base = nullptr;
  combiner = nullptr;
  return !payload.running && takeTerm(payload.yielded);
}

bool Sparsifier::TermMatch::isInTerm(size_t input) const {
  Value element = payload.elements[input];
  return element == term || llvm::any_of(payload.body, [&](Operation *op) {
           return op != combiner &&
                  llvm::is_contained(op->getOperands(), element);
         });
}

bool Sparsifier::TermMatch::canMapEachUpdate() const {
  return isLinear && keepsRows() &&
         llvm::all_of(isSparse.set_bits(), [&](unsigned i) {
           const Indexed &input = payload.inputs[i];
           return input.map.isPermutation() &&
                  llvm::all_of(updates[i], [&](const RowUpdate &update) {
                    return update.hasWholeRowsOf(input.value);
                  });
         });
}

bool Sparsifier::TermMatch::canCoalesce() const {
  const Indexed &first = payload.inputs[isSparse.find_first()];
  SmallVector<AffineMap> maps = {payload.outputMap};
  for (const Indexed &input : payload.inputs)
    maps.push_back(input.map);
  return getUnusedDimsBitVector(maps).none() &&
         llvm::all_of(isSparse.set_bits(), [&](unsigned i) {
           return payload.inputs[i].map == first.map;
         });
}

Value Sparsifier::TermMatch::addToBase(OpBuilder &builder,
                                       MutableArrayRef<RowUpdate> terms) const {
  Location loc = result.getLoc();
  if (isa_and_nonnull<arith::SubFOp>(combiner))
    for (RowUpdate &update : terms)
      update.values = arith::NegFOp::create(builder, loc, update.values);
  Value start = base ? castTo(builder, loc, base, result.getType())
                     : createZerosLike(builder, loc, result);
  return createRowSum(builder, loc, start, terms);
}

/// The entries of `perLoop` that `map`, a projected permutation, selects.
static SmallVector<int64_t> select(AffineMap map, ArrayRef<int64_t> perLoop) {
  return applyPermutationMap(map, perLoop);
}

Value Sparsifier::mapEachUpdate(const TermMatch &match) {
  assert(match.canMapEachUpdate() && "the term needs coalesced rows");
  const Payload &payload = match.payload;
  Location loc = match.result.getLoc();
  // Updates of several inputs that go to the same places are mapped together.
  struct Group {
    RowUpdate layout;
    SmallVector<Indexed> inputs;
  };
  SmallVector<Group, 1> groups;
  for (unsigned i : match.isSparse.set_bits()) {
    for (RowUpdate update : match.updates[i]) {
      update.coordinates =
          select(inversePermutation(payload.inputs[i].map), update.coordinates);
      Group *group = llvm::find_if(groups, [&](const Group &other) {
        const RowUpdate &layout = other.layout;
        return !other.inputs[i].value && layout.ids == update.ids &&
               layout.values == update.values &&
               layout.coordinates == update.coordinates &&
               layout.indexDims == update.indexDims;
      });
      if (group == groups.end())
        group = &groups.emplace_back(
            Group{update, SmallVector<Indexed>(payload.inputs.size())});
      group->inputs[i] = indexInOrder(update.values);
    }
  }

  SmallVector<RowUpdate> terms;
  for (auto &[update, inputs] : groups) {
    RowSpace space{getSizes(rewriter, loc, update.values), update.ids,
                   update.indexDims, *this};
    AffineMap point = space.getAccessMap(update.coordinates);
    for (auto [i, input] : llvm::enumerate(payload.inputs))
      if (!match.isSparse[i] && match.isInTerm(i))
        inputs[i] =
            space.read(rewriter, loc, input.value, input.map.compose(point));
    if (!llvm::is_contained(payload.elements, match.term))
      update.values =
          space.evaluate(rewriter, loc, payload, match.term, inputs);
    update.coordinates = select(payload.outputMap, update.coordinates);
    terms.push_back(update);
  }
  return match.addToBase(rewriter, terms);
}

static Value createCombined(OpBuilder &builder, Operation *combiner, Value lhs,
                            Value rhs) {
  Operation *copy = builder.clone(*combiner);
  copy->setOperands({lhs, rhs});
  return copy->getResult(0);
}

/// Completes an `extremum` that was taken over the `stored` rows alone: if they
/// are fewer than `total`, the zeros of the absent rows take part too.
static Value combineWithAbsentRows(OpBuilder &builder, Operation *combiner,
                                   Value extremum, OpFoldResult stored,
                                   OpFoldResult total) {
  Location loc = combiner->getLoc();
  Value isAnyAbsent =
      ArithBuilder(builder, loc)
          .slt(getValueOrCreateConstantIndexOp(builder, loc, stored),
               getValueOrCreateConstantIndexOp(builder, loc, total));
  return createGeneric(
      builder, loc, {}, indexInOrder(extremum),
      [&](OpBuilder &b, Location loc, ValueRange element) {
        Value zero = createScalar(b, loc, element[0].getType(), 0);
        return arith::SelectOp::create(
            b, loc, isAnyAbsent, createCombined(b, combiner, element[0], zero),
            element[0]);
      });
}

/// The size of each loop of `payload`, from any tensor that spans it.
static SmallVector<OpFoldResult>
getLoopSizes(OpBuilder &builder, const Payload &payload, Value result) {
  SmallVector<OpFoldResult> sizes(payload.getNumLoops());
  auto take = [&](const Indexed &tensor) {
    for (auto [dim, index] : llvm::enumerate(tensor.map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && !dyn_cast_if_present<Attribute>(sizes[loop.getPosition()]))
        sizes[loop.getPosition()] =
            getSize(builder, result.getLoc(), tensor.value, int64_t(dim));
  };
  take({result, payload.outputMap});
  llvm::for_each(payload.inputs, take);
  return sizes;
}

Value Sparsifier::mapCoalescedRows(const TermMatch &match) {
  assert(match.canCoalesce() && "the sparse inputs must be indexed alike");
  const Payload &payload = match.payload;
  Location loc = match.result.getLoc();
  // The sum of the sparse inputs has a row wherever any of them has one.
  Value all = match.getFirstSparse();
  for (unsigned i : match.isSparse.set_bits())
    if (payload.inputs[i].value != match.getFirstSparse())
      all = createRowSum(rewriter, loc, all, match.updates[i]);
  CoalescedRows rows = coalesce(all);

  RowSpace space{getLoopSizes(rewriter, payload, match.result),
                 rows.ids,
                 {match.rowLoop},
                 *this};
  OpFoldResult total = std::exchange(space.sizes[match.rowLoop],
                                     getSizes(rewriter, loc, rows.ids).front());
  SmallVector<int64_t> loops =
      llvm::to_vector(llvm::seq<int64_t>(payload.getNumLoops()));
  loops[match.rowLoop] = kIndexed;
  SmallVector<Indexed> inputs(payload.inputs.size());
  for (auto [i, input] : llvm::enumerate(payload.inputs)) {
    if (match.isSparse[i] && input.value == all) {
      inputs[i] = {rows.values, input.map};
    } else if (match.isInTerm(i)) {
      inputs[i] = space.read(rewriter, loc, input.value,
                             input.map.compose(space.getAccessMap(loops)));
    }
  }

  auto reduce = [&](Value init, bool asSum) {
    return createGeneric(
        rewriter, loc, inputs, {init, payload.outputMap},
        [&](OpBuilder &b, Location loc, ValueRange elements) {
          Value term = payload.emit(b, match.term, elements.drop_back());
          return asSum
                     ? createSum(b, loc, elements.back(), term)
                     : createCombined(b, match.combiner, elements.back(), term);
        });
  };
  if (!match.keepsRows()) {
    assert(match.base && match.combiner && "only a reduction drops the rows");
    Value result = reduce(match.base, /*asSum=*/false);
    if (isa<arith::AddFOp, arith::SubFOp>(match.combiner))
      return result;
    return combineWithAbsentRows(rewriter, match.combiner, result,
                                 space.sizes[match.rowLoop], total);
  }

  RowUpdate update;
  if (payload.running) {
    Value zero =
        createScalar(rewriter, loc, getElementTypeOrSelf(match.result), 0);
    Value zeros = createFilled(
        rewriter, loc,
        applyPermutationMap<OpFoldResult>(payload.outputMap, space.sizes),
        zero);
    update = getCoalescedUpdate(rows.ids, reduce(zeros, /*asSum=*/true),
                                *payload.outputMap.getResultPosition(
                                    rewriter.getAffineDimExpr(match.rowLoop)));
  } else {
    update = {space.evaluate(rewriter, loc, payload, match.term, inputs),
              rows.ids, select(payload.outputMap, loops), space.indexDims};
  }
  return match.addToBase(rewriter, update);
}

bool Sparsifier::rewriteArithmetic(OpResult result, bool isRequired) {
  if (!isFloatOrTensor(result.getType()) || result.use_empty())
    return false;
  std::optional<Payload> payload = Payload::match(result);
  if (!payload)
    return false;
  TermMatch match{result, std::move(*payload)};
  if (!match.findSparseInputs(isRequired) || !match.findTerm())
    return false;
  for (size_t i = 0; i < match.updates.size(); ++i)
    if (!match.isInTerm(i))
      match.isSparse.reset(i);
  bool mustCoalesce = !match.canMapEachUpdate();
  if (mustCoalesce && !match.canCoalesce())
    return false;
  // A plain sum moves the updates and computes nothing.
  bool isFree = !mustCoalesce && match.payload.body.size() == 1 &&
                isa_and_nonnull<arith::AddFOp>(match.combiner);
  if (!isRequired && !isFree &&
      !isSparseProfitable(
          mustCoalesce ? SparseWork::SortOrTape : SparseWork::Map,
          match.updates[match.isSparse.find_first()], match.getFirstSparse()))
    return false;
  rewriter.setInsertionPoint(result.getOwner());
  rewriter.replaceAllUsesWith(result, mustCoalesce ? mapCoalescedRows(match)
                                                   : mapEachUpdate(match));
  return true;
}

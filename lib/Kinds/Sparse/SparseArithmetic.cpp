// Arithmetic on row-sparse values. A kernel qualifies if it computes a term
// that vanishes in absent rows, or a tensor plus such a term. A linear term is
// computed for each update as it stands; any other needs repeated ids merged.

#include "RowSpace.h"
#include "Sparsifier.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

using namespace mlir;
using namespace mlir::tad;

bool tad::isOfRows(const RowUpdate &update) {
  auto values = cast<RankedTensorType>(update.values.getType());
  return update.getAxis() == 0 ||
         values.getRank() > std::ssize(update.indexDims);
}

bool tad::pays(Work work, ArrayRef<RowUpdate> updates, Value table,
               int64_t repeats) {
  // So few rows cost nothing either way.
  constexpr double kFewRows = 64;
  constexpr double kCostOfCollecting = 4;
  auto type = cast<RankedTensorType>(table.getType());
  int64_t rows = type.getDimSize(updates.front().getAxis());
  double count = 0;
  for (const RowUpdate &update : updates) {
    double ids = double(repeats);
    ArrayRef<int64_t> shape = cast<ShapedType>(update.ids.getType()).getShape();
    // Merged rows are shared by all examples; until then each has its own.
    for (auto [dim, size] : llvm::zip(update.indexDims, shape))
      if (ShapedType::isStatic(size) &&
          (work == Work::Collect ||
           !llvm::is_contained(update.coordinates, dim)))
        ids *= double(size);
    count += ids;
  }
  return count <= kFewRows || ShapedType::isDynamic(rows) ||
         count * (work == Work::Map ? 1 : kCostOfCollecting) <= double(rows);
}

/// The result of `kernel` is `base`, combined with `term`.
struct Sparsifier::Plan {
  OpResult result;
  Kernel kernel;
  /// For each input, its updates if it is sparse along the loop `rowLoop`.
  SmallVector<SmallVector<RowUpdate, 1>> updates = {};
  BitVector isSparse = {};
  unsigned rowLoop = 0;
  /// The base is null for zeros, and the combiner if there is only the term.
  Value base = nullptr, term = nullptr;
  Operation *combiner = nullptr;
  bool isLinear = false;

  bool findSparseInputs(bool isRequired);
  bool findTerm();
  /// False for an input that is only the base.
  bool isInTerm(size_t input) const;
  bool canMapEachUpdate() const;
  bool canMerge() const;

  bool keepsRows() const { return kernel.outputMap.isFunctionOfDim(rowLoop); }
  Value getFirstSparse() const {
    return kernel.inputs[isSparse.find_first()].value;
  }
  /// The base, plus or minus `terms`.
  Value addToBase(OpBuilder &builder, MutableArrayRef<RowUpdate> terms) const;
};

bool Sparsifier::Plan::findSparseInputs(bool isRequired) {
  updates.resize(kernel.inputs.size());
  isSparse.resize(kernel.inputs.size());
  for (auto [i, input] : llvm::enumerate(kernel.inputs)) {
    auto found = matchSparse(input.value);
    if (!found || found->empty() || !isFloatOrTensor(input.value.getType()) ||
        !input.map.isProjectedPermutation() ||
        !(isRequired || llvm::all_of(*found, isOfRows)))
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

bool Sparsifier::Plan::findTerm() {
  DenseMap<Value, SparseDependence> dependence =
      analyzeSparseDependence(kernel, isSparse);
  auto takeTerm = [&](Value scalar) {
    term = scalar;
    isLinear = dependence[term].isLinear;
    return dependence[term].isDependent && dependence[term].vanishes();
  };
  auto findBase = [&](Value scalar) -> Value {
    if (kernel.running)
      return scalar == kernel.running && scalar.hasOneUse() ? kernel.init
                                                            : Value();
    for (auto [element, input] : llvm::zip(kernel.elements, kernel.inputs))
      if (element == scalar && input.map == kernel.outputMap)
        return input.value;
    return nullptr;
  };

  combiner = kernel.body.empty() ? nullptr : kernel.body.back();
  bool isSum = isa_and_nonnull<arith::AddFOp, arith::SubFOp>(combiner);
  bool isExtremum =
      isa_and_nonnull<arith::MaximumFOp, arith::MinimumFOp>(combiner);
  SmallVector<unsigned, 2> sides;
  if (isSum || (isExtremum && kernel.running && !keepsRows()))
    sides = {0, 1};
  // The updates of the base stay where they are, so it should have the most.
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
  return !kernel.running && takeTerm(kernel.yielded);
}

bool Sparsifier::Plan::isInTerm(size_t input) const {
  Value element = kernel.elements[input];
  return element == term || llvm::any_of(kernel.body, [&](Operation *op) {
           return op != combiner &&
                  llvm::is_contained(op->getOperands(), element);
         });
}

bool Sparsifier::Plan::canMapEachUpdate() const {
  return isLinear && keepsRows() &&
         llvm::all_of(isSparse.set_bits(), [&](unsigned i) {
           const Indexed &input = kernel.inputs[i];
           return input.map.isPermutation() &&
                  llvm::all_of(updates[i], [&](const RowUpdate &update) {
                    return update.hasWholeRowsOf(input.value);
                  });
         });
}

bool Sparsifier::Plan::canMerge() const {
  const Indexed &first = kernel.inputs[isSparse.find_first()];
  SmallVector<AffineMap> maps = {kernel.outputMap};
  for (const Indexed &input : kernel.inputs)
    maps.push_back(input.map);
  return getUnusedDimsBitVector(maps).none() &&
         llvm::all_of(isSparse.set_bits(), [&](unsigned i) {
           return kernel.inputs[i].map == first.map;
         });
}

Value Sparsifier::Plan::addToBase(OpBuilder &builder,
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

Value Sparsifier::mapEachUpdate(const Plan &plan) {
  const Kernel &kernel = plan.kernel;
  Location loc = plan.result.getLoc();
  // Updates of several inputs that go to the same places are mapped together.
  struct Group {
    RowUpdate layout;
    SmallVector<Indexed> inputs;
  };
  SmallVector<Group, 1> groups;
  for (unsigned i : plan.isSparse.set_bits()) {
    for (RowUpdate update : plan.updates[i]) {
      update.coordinates =
          select(inversePermutation(kernel.inputs[i].map), update.coordinates);
      Group *group = llvm::find_if(groups, [&](const Group &other) {
        const RowUpdate &layout = other.layout;
        return !other.inputs[i].value && layout.ids == update.ids &&
               layout.values == update.values &&
               layout.coordinates == update.coordinates &&
               layout.indexDims == update.indexDims;
      });
      if (group == groups.end())
        group = &groups.emplace_back(
            Group{update, SmallVector<Indexed>(kernel.inputs.size())});
      group->inputs[i] = indexInOrder(update.values);
    }
  }

  SmallVector<RowUpdate> terms;
  for (auto &[update, inputs] : groups) {
    RowSpace space{getSizes(rewriter, loc, update.values), update.ids,
                   update.indexDims, *this};
    AffineMap point = space.getAddress(update.coordinates);
    for (auto [i, input] : llvm::enumerate(kernel.inputs))
      if (!plan.isSparse[i] && plan.isInTerm(i))
        inputs[i] =
            space.read(rewriter, loc, input.value, input.map.compose(point));
    if (!llvm::is_contained(kernel.elements, plan.term))
      update.values = space.evaluate(rewriter, loc, kernel, plan.term, inputs);
    update.coordinates = select(kernel.outputMap, update.coordinates);
    terms.push_back(update);
  }
  return plan.addToBase(rewriter, terms);
}

static Value createCombined(OpBuilder &builder, Operation *combiner, Value lhs,
                            Value rhs) {
  Operation *copy = builder.clone(*combiner);
  copy->setOperands({lhs, rhs});
  return copy->getResult(0);
}

/// Lets an extremum over `stored` rows of `total` see the zeros of the others.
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

/// The size of each loop of `kernel`, from any tensor that spans it.
static SmallVector<OpFoldResult>
getLoopSizes(OpBuilder &builder, const Kernel &kernel, Value result) {
  SmallVector<OpFoldResult> sizes(kernel.getNumLoops());
  auto take = [&](const Indexed &tensor) {
    for (auto [dim, index] : llvm::enumerate(tensor.map.getResults()))
      if (auto loop = dyn_cast<AffineDimExpr>(index);
          loop && !dyn_cast_if_present<Attribute>(sizes[loop.getPosition()]))
        sizes[loop.getPosition()] =
            getSize(builder, result.getLoc(), tensor.value, int64_t(dim));
  };
  take({result, kernel.outputMap});
  llvm::for_each(kernel.inputs, take);
  return sizes;
}

Value Sparsifier::mapMergedRows(const Plan &plan) {
  const Kernel &kernel = plan.kernel;
  Location loc = plan.result.getLoc();
  Value all = plan.getFirstSparse();
  for (unsigned i : plan.isSparse.set_bits())
    if (kernel.inputs[i].value != plan.getFirstSparse())
      all = createRowSum(rewriter, loc, all, plan.updates[i]);
  MergedRows rows = merge(all);

  RowSpace space{getLoopSizes(rewriter, kernel, plan.result),
                 rows.ids,
                 {plan.rowLoop},
                 *this};
  OpFoldResult total = std::exchange(space.sizes[plan.rowLoop],
                                     getSizes(rewriter, loc, rows.ids).front());
  SmallVector<int64_t> loops =
      llvm::to_vector(llvm::seq<int64_t>(kernel.getNumLoops()));
  loops[plan.rowLoop] = kIndexed;
  SmallVector<Indexed> inputs(kernel.inputs.size());
  for (auto [i, input] : llvm::enumerate(kernel.inputs)) {
    if (plan.isSparse[i] && input.value == all) {
      inputs[i] = {rows.values, input.map};
    } else if (plan.isInTerm(i)) {
      inputs[i] = space.read(rewriter, loc, input.value,
                             input.map.compose(space.getAddress(loops)));
    }
  }

  auto reduce = [&](Value init, bool asSum) {
    return createGeneric(
        rewriter, loc, inputs, {init, kernel.outputMap},
        [&](OpBuilder &b, Location loc, ValueRange elements) {
          Value term = kernel.emit(b, plan.term, elements.drop_back());
          return asSum
                     ? createSum(b, loc, elements.back(), term)
                     : createCombined(b, plan.combiner, elements.back(), term);
        });
  };
  if (!plan.keepsRows()) {
    Value result = reduce(plan.base, /*asSum=*/false);
    if (isa<arith::AddFOp, arith::SubFOp>(plan.combiner))
      return result;
    return combineWithAbsentRows(rewriter, plan.combiner, result,
                                 space.sizes[plan.rowLoop], total);
  }

  RowUpdate update;
  if (kernel.running) {
    Value zero =
        createScalar(rewriter, loc, getElementTypeOrSelf(plan.result), 0);
    Value zeros = createFilled(
        rewriter, loc,
        applyPermutationMap<OpFoldResult>(kernel.outputMap, space.sizes), zero);
    update = getMergedUpdate(rows.ids, reduce(zeros, /*asSum=*/true),
                             *kernel.outputMap.getResultPosition(
                                 rewriter.getAffineDimExpr(plan.rowLoop)));
  } else {
    update = {space.evaluate(rewriter, loc, kernel, plan.term, inputs),
              rows.ids, select(kernel.outputMap, loops), space.indexDims};
  }
  return plan.addToBase(rewriter, update);
}

bool Sparsifier::rewriteKernel(OpResult result, bool isRequired) {
  if (!isFloatOrTensor(result.getType()) || result.use_empty())
    return false;
  std::optional<Kernel> kernel = Kernel::match(result);
  if (!kernel)
    return false;
  Plan plan{result, std::move(*kernel)};
  if (!plan.findSparseInputs(isRequired) || !plan.findTerm())
    return false;
  for (size_t i = 0; i < plan.updates.size(); ++i)
    if (!plan.isInTerm(i))
      plan.isSparse.reset(i);
  bool mustMerge = !plan.canMapEachUpdate();
  if (mustMerge && !plan.canMerge())
    return false;
  // A plain sum moves the updates and computes nothing.
  bool isFree = !mustMerge && plan.kernel.body.size() == 1 &&
                isa_and_nonnull<arith::AddFOp>(plan.combiner);
  if (!isRequired && !isFree &&
      !pays(mustMerge ? Work::Collect : Work::Map,
            plan.updates[plan.isSparse.find_first()], plan.getFirstSparse()))
    return false;
  rewriter.setInsertionPoint(result.getOwner());
  rewriter.replaceAllUsesWith(result, mustMerge ? mapMergedRows(plan)
                                                : mapEachUpdate(plan));
  return true;
}

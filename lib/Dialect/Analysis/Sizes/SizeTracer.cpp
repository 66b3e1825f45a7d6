#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Ops.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tad;

/// A tensor and one of its dimensions; an index and `kIsIndex`; or a null value
/// and a constant.
using Size = std::pair<Value, int64_t>;
static constexpr int64_t kIsIndex = -1;

static Size sizeOf(Value tensor, int64_t dim) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (type && !type.isDynamicDim(dim))
    return {Value(), type.getDimSize(dim)};
  return {tensor, dim};
}

static Size sizeOf(OpFoldResult index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return {Value(), *constant};
  return {cast<Value>(index), kIsIndex};
}

namespace {
/// Follows sizes to earlier ones that equal them.
class SizeTracer {
public:
  Size findOrigin(Size size) {
    for (SmallVector<Size> equal; !(equal = findEqual(size)).empty();)
      size = equal.front();
    return size;
  }

  /// Whether `origin` is among the earlier sizes that equal `size`.
  bool leadsTo(Size size, Size origin) {
    SmallVector<Size> pending = {size};
    DenseSet<Size> seen;
    while (!pending.empty()) {
      Size next = pending.pop_back_val();
      if (next == origin)
        return true;
      if (seen.insert(next).second)
        llvm::append_range(pending, llvm::reverse(findEqual(next)));
    }
    return false;
  }

private:
  SmallVector<Size> findEqual(Size size);
  SmallVector<Size> findEqualAnew(Size size);
  SmallVector<Size> findEqualInOperands(OpResult result, int64_t dim);
  SmallVector<Size> findEqualInLoop(scf::ForOp loop, unsigned position,
                                    int64_t dim);
  SmallVector<Size> findEqualInLoop(scf::WhileOp loop, Value value,
                                    int64_t dim);
  SmallVector<Size> findEqualIfKept(Value init, Value argument, Value yielded,
                                    int64_t dim);
  SmallVector<Size> findEqualInBranches(OpResult result, int64_t dim);

  /// Sizes of carried values: true while assumed to be kept by their loop,
  /// false once that has failed.
  DenseMap<Size, bool> isKept;
  /// The answers for values of loops and branches, without which nests of them
  /// would take exponential time. A failed assumption drops those after it.
  llvm::MapVector<Size, SmallVector<Size>> known;
};
} // namespace

SmallVector<Size> SizeTracer::findEqual(Size size) {
  if (!size.first)
    return {};
  Operation *op = size.first.getDefiningOp();
  if (op && !isa<RegionBranchOpInterface>(op))
    return findEqualAnew(size);
  if (!known.contains(size)) {
    SmallVector<Size> equal = findEqualAnew(size);
    known[size] = std::move(equal);
  }
  return known.lookup(size);
}

SmallVector<Size> SizeTracer::findEqualAnew(Size size) {
  auto [value, dim] = size;
  if (dim == kIsIndex) {
    auto query = value.getDefiningOp<tensor::DimOp>();
    if (query && query.getConstantIndex() &&
        isa<RankedTensorType>(query.getSource().getType()) &&
        uint64_t(*query.getConstantIndex()) <
            uint64_t(query.getSource().getType().getRank()))
      return {sizeOf(query.getSource(), *query.getConstantIndex())};
    return {};
  }
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return {};
  for (Operation *user : value.getUsers())
    if (auto note = dyn_cast<ShapeNoteOp>(user))
      return {sizeOf(note.getSizes()[type.getDynamicDimIndex(dim)])};

  if (auto result = dyn_cast<OpResult>(value))
    return findEqualInOperands(result, dim);
  auto argument = cast<BlockArgument>(value);
  if (auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp()))
    return findEqualInLoop(loop, argument.getArgNumber() - 1, dim);
  if (auto loop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp()))
    return findEqualInLoop(loop, argument, dim);
  return {};
}

static SmallVector<Size> findEqualInLinalg(linalg::LinalgOp op, OpResult result,
                                           int64_t dim) {
  OpOperand *init = op.getDpsInitOperand(result.getResultNumber());
  SmallVector<Size> equal = {sizeOf(init->get(), dim)};
  AffineExpr index = op.getMatchingIndexingMap(init).getResult(dim);
  if (auto loop = dyn_cast<AffineDimExpr>(index)) {
    SmallVector<std::pair<Value, unsigned>> others;
    op.mapIterationSpaceDimToAllOperandDims(loop.getPosition(), others);
    for (auto [operand, operandDim] : others)
      equal.push_back(sizeOf(operand, operandDim));
  }
  return equal;
}

SmallVector<Size> SizeTracer::findEqualInOperands(OpResult result,
                                                  int64_t dim) {
  using Sizes = SmallVector<Size>;
  auto type = cast<RankedTensorType>(result.getType());
  auto dynamic = [&](ValueRange sizes) -> Sizes {
    return {sizeOf(sizes[type.getDynamicDimIndex(dim)])};
  };
  auto same = [&](ValueRange operands) {
    Sizes equal;
    for (Value operand : operands)
      if (isa<RankedTensorType>(operand.getType()))
        equal.push_back(sizeOf(operand, dim));
    return equal;
  };
  return TypeSwitch<Operation *, Sizes>(result.getOwner())
      .Case<tensor::EmptyOp, tensor::SplatOp>(
          [&](auto op) { return dynamic(op.getDynamicSizes()); })
      .Case([&](tensor::GenerateOp op) { return dynamic(op.getOperands()); })
      .Case<tad::GatherOp, SparseRowsOp>(
          [&](auto op) { return dynamic(op.getSizes()); })
      .Case([&](EmbeddingOp op) -> Sizes {
        int64_t rank = op.getIds().getType().getRank();
        return {dim < rank
                    ? sizeOf(op.getIds(), dim)
                    : sizeOf(op.getTable(), op.getAxis() + 1 + dim - rank)};
      })
      .Case([&](UnpackRowsOp op) -> Sizes {
        if (result == op.getRows())
          return {};
        return {dim == op.getAxis() ? sizeOf(op.getRows(), 0)
                                    : sizeOf(op.getSource(), dim)};
      })
      .Case([&](tensor::CastOp op) { return same(op.getSource()); })
      .Case([&](tensor::ExpandShapeOp op) -> Sizes {
        return {sizeOf(op.getMixedOutputShape()[dim])};
      })
      .Case([&](tensor::CollapseShapeOp op) {
        ReassociationIndices group = op.getReassociationIndices()[dim];
        return group.size() == 1 ? Sizes{sizeOf(op.getSrc(), group[0])}
                                 : Sizes();
      })
      .Case([&](tensor::ExtractSliceOp op) -> Sizes {
        int kept = -1;
        llvm::SmallBitVector dims = op.getDroppedDims().flip();
        for (int64_t i = 0; i <= dim; ++i)
          kept = i == 0 ? dims.find_first() : dims.find_next(kept);
        return {sizeOf(op.getMixedSizes()[kept])};
      })
      .Case([&](tensor::ConcatOp op) {
        return int64_t(op.getDim()) == dim ? Sizes() : same(op.getInputs());
      })
      .Case([&](RecordOp op) {
        return op.getGrow() ? Sizes() : same(op.getTape());
      })
      .Case([&](scf::ForOp op) {
        return findEqualInLoop(op, result.getResultNumber(), dim);
      })
      .Case([&](scf::WhileOp op) { return findEqualInLoop(op, result, dim); })
      .Case<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp, CheckpointOp>(
          [&](auto) { return findEqualInBranches(result, dim); })
      .Case([&](linalg::LinalgOp op) {
        return findEqualInLinalg(op, result, dim);
      })
      .Case([&](DestinationStyleOpInterface op) {
        return same(op.getTiedOpOperand(result)->get());
      })
      .Default([&](Operation *op) {
        bool keepsShape = op->hasTrait<OpTrait::Elementwise>() ||
                          op->hasTrait<OpTrait::SameOperandsAndResultType>();
        return keepsShape ? same(op->getOperands()) : Sizes();
      });
}

SmallVector<Size> SizeTracer::findEqualInLoop(scf::ForOp loop,
                                              unsigned position, int64_t dim) {
  // A loop that is being built has no yield to judge it by.
  if (!loop.getBody()->mightHaveTerminator() ||
      position >= loop.getYieldedValues().size())
    return {};
  return findEqualIfKept(loop.getInitArgs()[position],
                         loop.getRegionIterArg(position),
                         loop.getYieldedValues()[position], dim);
}

SmallVector<Size> SizeTracer::findEqualInLoop(scf::WhileOp loop, Value value,
                                              int64_t dim) {
  auto hasTerminator = [](Region &region) {
    return !region.empty() && region.front().mightHaveTerminator();
  };
  if (!llvm::all_of(loop->getRegions(), hasTerminator))
    return {};
  auto argument = dyn_cast<BlockArgument>(value);
  if (!argument || argument.getOwner() == loop.getAfterBody()) {
    unsigned passed = argument ? argument.getArgNumber()
                               : cast<OpResult>(value).getResultNumber();
    ValueRange forwarded = loop.getConditionOp().getArgs();
    argument = passed < forwarded.size()
                   ? dyn_cast<BlockArgument>(forwarded[passed])
                   : nullptr;
  }
  if (!argument || argument.getOwner() != loop.getBeforeBody() ||
      argument.getArgNumber() >= loop.getYieldOp().getNumOperands())
    return {};
  unsigned position = argument.getArgNumber();
  return findEqualIfKept(loop.getInits()[position], argument,
                         loop.getYieldOp().getOperand(position), dim);
}

SmallVector<Size> SizeTracer::findEqualIfKept(Value init, Value argument,
                                              Value yielded, int64_t dim) {
  Size initial = sizeOf(init, dim), carried = {argument, dim};
  auto [entry, isNew] = isKept.try_emplace(carried, true);
  bool kept = entry->second;
  if (isNew) {
    size_t numCertain = known.size();
    kept = leadsTo(sizeOf(yielded, dim), findOrigin(initial));
    // Success may rest on assumptions that are still open, so it is not kept.
    if (kept)
      isKept.erase(carried);
    else
      isKept[carried] = false;
    while (!kept && known.size() > numCertain)
      known.pop_back();
  }
  return kept ? SmallVector<Size>{initial} : SmallVector<Size>();
}

SmallVector<Size> SizeTracer::findEqualInBranches(OpResult result,
                                                  int64_t dim) {
  Operation *op = result.getOwner();
  SmallVector<Size> yielded;
  for (Region &region : op->getRegions()) {
    if (!region.hasOneBlock() || !region.front().mightHaveTerminator())
      return {};
    yielded.push_back(sizeOf(
        region.front().back().getOperand(result.getResultNumber()), dim));
  }
  Size origin = findOrigin(yielded.front());
  // A block that is being built has no op yet.
  Operation *holder =
      origin.first ? origin.first.getParentBlock()->getParentOp() : nullptr;
  if (holder && op->isAncestor(holder))
    return {};
  for (Size other : llvm::drop_begin(yielded))
    if (!leadsTo(other, origin))
      return {};
  return {origin};
}

/// Whether the size is arithmetic on the sizes of the op's operands.
static bool isComputed(Value tensor) {
  return isa_and_nonnull<tensor::ConcatOp, tensor::PadOp,
                         tensor::CollapseShapeOp, tensor::ReshapeOp>(
      tensor.getDefiningOp());
}

static OpFoldResult computeSize(OpBuilder &builder, Location loc, Value tensor,
                                int64_t dim) {
  if (auto reshape = tensor.getDefiningOp<tensor::ReshapeOp>()) {
    Value position = builder.createOrFold<arith::ConstantIndexOp>(loc, dim);
    return getValueOrCreateCastToIndexLike(
        builder, loc, builder.getIndexType(),
        builder.createOrFold<tensor::ExtractOp>(loc, reshape.getShape(),
                                                position));
  }
  SmallVector<OpFoldResult> terms;
  auto collapse = tensor.getDefiningOp<tensor::CollapseShapeOp>();
  if (collapse) {
    ReassociationIndices group = collapse.getReassociationIndices()[dim];
    for (int64_t merged : group)
      terms.push_back(getSize(builder, loc, collapse.getSrc(), merged));
  } else if (auto pad = tensor.getDefiningOp<tensor::PadOp>()) {
    terms = {getSize(builder, loc, pad.getSource(), dim),
             pad.getMixedLowPad()[dim], pad.getMixedHighPad()[dim]};
  } else {
    for (Value input : tensor.getDefiningOp<tensor::ConcatOp>().getInputs())
      terms.push_back(getSize(builder, loc, input, dim));
  }
  AffineExpr total = builder.getAffineSymbolExpr(0);
  for (unsigned i = 1; i < terms.size(); ++i) {
    AffineExpr term = builder.getAffineSymbolExpr(i);
    total = collapse ? total * term : total + term;
  }
  return affine::makeComposedFoldedAffineApply(builder, loc, total, terms);
}

OpFoldResult tad::getSize(OpBuilder &builder, Location loc, Value tensor,
                          int64_t dim) {
  auto [value, position] = SizeTracer().findOrigin(sizeOf(tensor, dim));
  if (!value)
    return builder.getIndexAttr(position);
  if (position == kIsIndex)
    return value;
  if (isComputed(value))
    return computeSize(builder, loc, value, position);
  return tensor::DimOp::create(builder, loc, value, position).getResult();
}

SmallVector<OpFoldResult> tad::getSizes(OpBuilder &builder, Location loc,
                                        Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  SmallVector<OpFoldResult> sizes;
  for (int64_t dim = 0; type && dim < type.getRank(); ++dim) {
    OpFoldResult size = getSize(builder, loc, value, dim);
    if (type.isDynamicDim(dim))
      size = getValueOrCreateConstantIndexOp(builder, loc, size);
    sizes.push_back(size);
  }
  return sizes;
}

SmallVector<Value> tad::getDynamicSizes(OpBuilder &builder, Location loc,
                                        Value value) {
  return decomposeMixedValues(getSizes(builder, loc, value)).second;
}

bool tad::isSizeTraceable(Value tensor, int64_t dim) {
  return isComputed(tensor) ||
         SizeTracer().findOrigin(sizeOf(tensor, dim)) != Size(tensor, dim);
}

bool tad::haveSameSize(Value a, int64_t dimOfA, Value b, int64_t dimOfB) {
  SizeTracer tracer;
  Size first = sizeOf(a, dimOfA), second = sizeOf(b, dimOfB);
  return tracer.leadsTo(first, tracer.findOrigin(second)) ||
         tracer.leadsTo(second, tracer.findOrigin(first));
}

bool tad::hasDynamicShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

bool tad::hasNoElements(Value tensor) {
  return llvm::is_contained(cast<ShapedType>(tensor.getType()).getShape(), 0);
}

bool tad::mayRepeatElements(OffsetSizeAndStrideOpInterface slice) {
  return llvm::any_of(
      llvm::zip_equal(slice.getMixedSizes(), slice.getMixedStrides()),
      [](auto dim) {
        auto [size, stride] = dim;
        return !isOneInteger(size) &&
               getConstantIntValue(stride).value_or(0) == 0;
      });
}

// Writes a product whose indices are plain loops as a named op: the most
// specific that fits, and else `linalg.contract`.
//
//   linalg.generic ins(%a at (k, i), %b at (k, j)) outs(%c at (i, j))
// ->
//   linalg.matmul indexing_maps = [(k, m), (k, n), (m, n)] ins(%a, %b) outs(%c)

#include "Product.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Slice.h"
#include "tensorad/Dialect/Windows.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// A named op, with the indices of its operands as in an einsum.
struct Form {
  NamedOpBuilder create;
  std::array<StringRef, 3> indices;
  /// The loops of the op, in order, if it needs maps for these indices.
  StringRef loops = "";
};
} // namespace

static constexpr Form kForms[] = {
    {createNamed<linalg::DotOp>, {"k", "k", ""}},
    {createNamed<linalg::MatvecOp>, {"mk", "k", "m"}},
    {createNamed<linalg::VecmatOp>, {"k", "kn", "n"}},
    {createNamed<linalg::BatchMatvecOp>, {"bmk", "bk", "bm"}},
    {createNamed<linalg::BatchVecmatOp>, {"bk", "bkn", "bn"}},
    {createNamed<linalg::MatmulOp>, {"mk", "kn", "mn"}},
    {createNamed<linalg::MatmulOp>, {"km", "kn", "mn"}, "mnk"},
    {createNamed<linalg::MatmulOp>, {"mk", "nk", "mn"}, "mnk"},
    {createNamed<linalg::MatmulOp>, {"km", "nk", "mn"}, "mnk"},
    {createNamed<linalg::BatchMatmulOp>, {"bmk", "bkn", "bmn"}},
    {createNamed<linalg::BatchMatmulOp>, {"bkm", "bkn", "bmn"}, "bmnk"},
    {createNamed<linalg::BatchMatmulOp>, {"bmk", "bnk", "bmn"}, "bmnk"},
    {createNamed<linalg::BatchMatmulOp>, {"bkm", "bnk", "bmn"}, "bmnk"},
};

/// Whether `maps` are those of `form`, with one letter for each loop.
static bool fits(const Form &form, ArrayRef<AffineMap> maps) {
  std::string letters(maps.front().getNumDims(), ' ');
  for (auto [indices, map] : llvm::zip_equal(form.indices, maps)) {
    if (indices.size() != map.getNumResults())
      return false;
    for (auto [dim, letter] : llvm::enumerate(indices)) {
      char &known = letters[map.getDimPosition(dim)];
      if (known == ' ' && !llvm::is_contained(letters, letter))
        known = letter;
      if (known != letter)
        return false;
    }
  }
  return true;
}

static Value create(ImplicitLocOpBuilder &b, const Form &form,
                    ValueRange inputs, Value init) {
  Operation *named = form.create(b, inputs, init, {});
  auto getMap = [&](StringRef indices) {
    auto loops = llvm::map_to_vector(indices, [&](char letter) {
      return unsigned(form.loops.find(letter));
    });
    return AffineMap::getMultiDimMapWithTargets(form.loops.size(), loops,
                                                b.getContext());
  };
  if (!form.loops.empty())
    named->setAttr("indexing_maps", b.getAffineMapArrayAttr(llvm::map_to_vector(
                                        form.indices, getMap)));
  return named->getResult(0);
}

/// Whether `linalg.contract` takes `maps`: each loop indexes two or three
/// operands, and some loop is summed over.
static bool isContraction(ArrayRef<AffineMap> maps) {
  auto isShared = [&](unsigned loop) {
    return llvm::count_if(maps, [&](AffineMap map) {
             return map.isFunctionOfDim(loop);
           }) >= 2;
  };
  return llvm::all_of(maps,
                      [](AffineMap m) { return m.isProjectedPermutation(); }) &&
         llvm::all_of(llvm::seq(maps.back().getNumDims()), isShared) &&
         !maps.back().isPermutation();
}

static Value createContraction(ImplicitLocOpBuilder &b, const Product &product,
                               Indexed result) {
  Value lhs = materialize(b, product, product.lhs);
  Value rhs = materialize(b, product, product.rhs);
  SmallVector<AffineMap> maps = {product.lhs.map, product.rhs.map, result.map};
  for (const Form &form : kForms) {
    if (fits(form, maps))
      return create(b, form, {lhs, rhs}, result.value);
    if (fits(form, {maps[1], maps[0], maps[2]}))
      return create(b, form, {rhs, lhs}, result.value);
  }
  return linalg::ContractOp::create(b, TypeRange(result.value.getType()),
                                    ValueRange{lhs, rhs}, result.value,
                                    b.getAffineMapArrayAttr(maps))
      ->getResult(0);
}

namespace {
/// Windows that follow each other without a gap or an overlap, or that have one
/// element. The input gradient of a convolution over patches writes through
/// them. They are two dimensions of a view of the result:
///
///   out[4 * i + k], with k < 4   is   expand_shape(out)[i, k]
///   out[2 * i + k], with k < 1   is   expand_shape(out[::2])[i, k]
struct Tiles {
  unsigned dim;
  Slide position, offset;
};
} // namespace

static std::optional<Tiles> matchTiles(AffineMap map, unsigned dim,
                                       ArrayRef<int64_t> loopSizes) {
  auto slides = matchSlides(map.getResult(dim));
  if (!slides)
    return std::nullopt;
  auto [first, second] = *slides;
  for (Tiles tiles : {Tiles{dim, first, second}, Tiles{dim, second, first}}) {
    int64_t size = loopSizes[tiles.offset.loop];
    if (size == 1 || (tiles.offset.step == 1 && tiles.position.step == size))
      return tiles;
  }
  return std::nullopt;
}

/// Adds `product` to the view of its result that `map` indexes.
static Value addToTiles(ImplicitLocOpBuilder &b, const Product &product,
                        ArrayRef<Tiles> allTiles, AffineMap map,
                        ArrayRef<ReassociationIndices> groups) {
  Location loc = b.getLoc();
  Value whole = product.result.value;
  SmallVector<OpFoldResult> loopSizes = getLoopSizes(b, product.op);
  SmallVector<int64_t> staticSizes =
      linalg::GenericOp(product.op).getStaticLoopRanges();
  SmallVector<OpFoldResult> wholeSizes = getSizes(b, loc, whole);
  Slice written(b, wholeSizes);
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, group] : llvm::enumerate(groups))
    sizes.append(group.size(), wholeSizes[dim]);
  for (Tiles tiles : allTiles) {
    int64_t size = staticSizes[tiles.offset.loop];
    OpFoldResult count = loopSizes[tiles.position.loop];
    sizes[groups[tiles.dim][0]] = count;
    sizes[groups[tiles.dim][1]] = b.getIndexAttr(size);
    written.sizes[tiles.dim] = affine::makeComposedFoldedAffineApply(
        b, loc, b.getAffineSymbolExpr(0) * size, {count});
    if (size == 1)
      written.strides[tiles.dim] = b.getIndexAttr(tiles.position.step);
  }
  bool isWhole = written.sizes == wholeSizes &&
                 llvm::all_of(written.strides, isOneInteger);
  Value part = isWhole ? whole : written.extract(b, loc, whole);
  auto type = cast<RankedTensorType>(part.getType());
  Value view = tensor::ExpandShapeOp::create(
      b, type.clone(decomposeMixedValues(sizes).first), part, groups, sizes);
  Value sum = tensor::CollapseShapeOp::create(
      b, type, createContraction(b, product, {view, map}), groups);
  return isWhole ? sum : written.insert(b, loc, sum, whole);
}

/// Other windows in the result get a dimension for each of their loops, and are
/// added up afterwards:
///
///   out[20 * i + k] += dy[i, f] * w[k, f]
/// ->
///   windows[i, k] += dy[i, f] * w[k, f];  out[20 * i + k] += windows[i, k]
///
/// Returns null if they overlap so much that this takes too much memory.
static Value addThroughWindows(ImplicitLocOpBuilder &b,
                               const Product &product) {
  linalg::GenericOp op = product.op;
  Indexed result = product.result;
  SetVector<unsigned> loops;
  for (AffineExpr index : result.map.getResults())
    index.walk([&](AffineExpr part) {
      if (auto loop = dyn_cast<AffineDimExpr>(part))
        loops.insert(loop.getPosition());
    });
  auto map = AffineMap::getMultiDimMapWithTargets(
      op.getNumLoops(), loops.getArrayRef(), b.getContext());
  constexpr double kMostOverlap = 16;
  if (!isContraction({product.lhs.map, product.rhs.map, map}) ||
      estimateElements(
          applyPermutationMap<int64_t>(map, op.getStaticLoopRanges())) >
          kMostOverlap * estimateElements(result.value))
    return {};
  SmallVector<OpFoldResult> sizes =
      applyPermutationMap<OpFoldResult>(map, getLoopSizes(b, op));
  Value zeros = createFilled(
      b, b.getLoc(), sizes,
      createZeros(b, b.getLoc(), getElementTypeOrSelf(result.value), {}));
  return createGeneric(
      b, b.getLoc(), indexInOrder(createContraction(b, product, {zeros, map})),
      {result.value,
       result.map.compose(inverseAndBroadcastProjectedPermutation(map))},
      [](OpBuilder &b, Location loc, ValueRange terms) {
        return createSum(b, loc, terms[1], terms[0]);
      });
}

Value tad::createNamedContraction(ImplicitLocOpBuilder &b,
                                  const Product &product) {
  AffineMap map = product.result.map;
  SmallVector<int64_t> loopSizes =
      linalg::GenericOp(product.op).getStaticLoopRanges();
  SmallVector<Tiles> allTiles;
  SmallVector<AffineExpr> indices;
  SmallVector<ReassociationIndices> groups;
  for (auto [dim, index] : llvm::enumerate(map.getResults())) {
    auto next = int64_t(indices.size());
    if (std::optional<Tiles> tiles = matchTiles(map, dim, loopSizes)) {
      allTiles.push_back(*tiles);
      indices.append({b.getAffineDimExpr(tiles->position.loop),
                      b.getAffineDimExpr(tiles->offset.loop)});
      groups.push_back({next, next + 1});
    } else {
      indices.push_back(index);
      groups.push_back({next});
    }
  }
  map = AffineMap::get(map.getNumDims(), 0, indices, b.getContext());
  if (!isContraction({product.lhs.map, product.rhs.map, map}))
    return addThroughWindows(b, product);
  if (allTiles.empty())
    return createContraction(b, product, product.result);
  return llvm::is_contained(loopSizes, 0)
             ? Value()
             : addToTiles(b, product, allTiles, map, groups);
}

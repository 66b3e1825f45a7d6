// The transpose of an op that reads through windows, as a pooling does, writes
// through them. Tiling needs each index of a result to be a loop, so this
// solves each index for one of its loops:
//
//   for i, k:  out[2 * i + k] += f(i, k)
// ->
//   for j, m:  k = j % 2 + 2 * m,  i = (j - k) / 2
//              out[j] += (i, k) is an iteration ? f(i, k) : 0

#include "Devices.h"
#include "Dialect/Analysis/Sizes/IndexingMaps.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Windows.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tad;

namespace {
/// An index of the result that is more than a loop of its own.
struct Equation {
  unsigned dim;
  /// The coefficient of each loop, and then the constant term.
  SmallVector<int64_t> form;
  /// The loop that it is solved for. Without one, it is only a condition.
  std::optional<unsigned> unknown = std::nullopt;
  /// The offset in a window with a stride. Only each stride-th can reach a
  /// given element.
  std::optional<unsigned> offset = std::nullopt;
};

class WriteInverter {
public:
  explicit WriteInverter(linalg::GenericOp op)
      : op(op), map(op.getIndexingMapsArray().back()),
        rank(map.getNumResults()), newLoops(op.getNumLoops()) {}

  /// Says whether the op needs the rewrite, and allows it.
  bool analyze();
  Value build(OpBuilder &builder);

private:
  void chooseUnknown(Equation &equation);
  SmallVector<Value> solve(ImplicitLocOpBuilder &b);
  Value createCondition(ImplicitLocOpBuilder &b, ValueRange point);
  Value copyBody(OpBuilder &b, ValueRange point, Value running);

  linalg::GenericOp op;
  AffineMap map;
  unsigned rank;
  SmallVector<Equation> equations;
  SmallVector<OpFoldResult> loopSizes;
  /// The loop of the new op that stands for each of the old, if one does.
  SmallVector<std::optional<unsigned>> newLoops;
};
} // namespace

/// Solves for the longest loop that no other index has, since the rest remain.
void WriteInverter::chooseUnknown(Equation &equation) {
  SmallVector<int64_t> sizes = op.getStaticLoopRanges();
  auto getLength = [&](unsigned loop) {
    return std::pair(ShapedType::isDynamic(sizes[loop]) ? INT64_MAX
                                                        : sizes[loop],
                     equation.form[loop]);
  };
  AffineMap others = map.dropResult(equation.dim);
  auto isFree = [&](unsigned loop) {
    return equation.form[loop] != 0 && !others.isFunctionOfDim(loop);
  };
  if (auto slides = matchSlides(map.getResult(equation.dim))) {
    auto [position, offset] = *slides;
    if (position.step == 1)
      std::swap(position, offset);
    if (position.step > 1 && offset.step == 1 && isFree(position.loop) &&
        isFree(offset.loop) &&
        getLength(offset.loop).first / position.step <=
            getLength(position.loop).first) {
      equation.unknown = position.loop;
      equation.offset = offset.loop;
      return;
    }
  }
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    if (isFree(loop) &&
        (!equation.unknown || getLength(loop) > getLength(*equation.unknown)))
      equation.unknown = loop;
}

bool WriteInverter::analyze() {
  ArrayRef<int64_t> shape = op.getShape(op.getDpsInitOperand(0));
  bool isIrregular = false;
  for (auto [dim, index] : llvm::enumerate(map.getResults())) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (loop && !newLoops[loop.getPosition()]) {
      newLoops[loop.getPosition()] = dim;
      continue;
    }
    auto form = getLinearForm(index, op.getNumLoops());
    if (!form)
      return false;
    chooseUnknown(equations.emplace_back(Equation{unsigned(dim), *form}));
    // Compilers drop a dimension of size 1 by themselves.
    isIrregular |= shape[dim] != 1;
  }
  size_t numKnown =
      llvm::count_if(newLoops, [](auto loop) { return loop.has_value(); }) +
      llvm::count_if(equations, [](auto &e) { return e.unknown.has_value(); });
  bool holdsLinalgOp =
      op.getBody()
          ->walk([](linalg::LinalgOp) { return WalkResult::interrupt(); })
          .wasInterrupted();
  // Only in a sum may several iterations reach one element in any order.
  return isIrregular && !holdsLinalgOp && isMemoryEffectFree(op) &&
         (numKnown == op.getNumLoops() || matchSum(op));
}

/// The iteration of the old op that may reach the current element.
SmallVector<Value> WriteInverter::solve(ImplicitLocOpBuilder &b) {
  ArithBuilder arith(b, b.getLoc());
  auto constant = [&](int64_t value) -> Value {
    return arith::ConstantIndexOp::create(b, value);
  };
  auto point = llvm::map_to_vector(newLoops, [&](auto loop) -> Value {
    return loop ? linalg::IndexOp::create(b, *loop).getResult() : constant(0);
  });
  for (const Equation &equation : equations) {
    if (!equation.unknown)
      continue;
    Value rest = linalg::IndexOp::create(b, equation.dim);
    Value step = constant(equation.form[*equation.unknown]);
    if (equation.offset) {
      Value &offset = point[*equation.offset];
      offset = b.createOrFold<arith::AddIOp>(
          arith::RemUIOp::create(b, rest, step),
          b.createOrFold<arith::MulIOp>(offset, step));
    }
    rest = b.createOrFold<arith::SubIOp>(rest, constant(equation.form.back()));
    for (auto [loop, index] : llvm::enumerate(point))
      if (loop != *equation.unknown && equation.form[loop] != 0)
        rest = arith.sub(rest, b.createOrFold<arith::MulIOp>(
                                   index, constant(equation.form[loop])));
    point[*equation.unknown] = b.createOrFold<arith::DivSIOp>(rest, step);
  }
  return point;
}

/// Whether `point` is an iteration of the old op, and reaches the current
/// element.
Value WriteInverter::createCondition(ImplicitLocOpBuilder &b,
                                     ValueRange point) {
  Value condition = arith::ConstantIntOp::create(b, 1, 1);
  auto require = [&](arith::CmpIPredicate predicate, Value lhs, Value rhs) {
    condition = b.createOrFold<arith::AndIOp>(
        arith::CmpIOp::create(b, predicate, lhs, rhs), condition);
  };
  for (const Equation &equation : equations) {
    for (std::optional<unsigned> loop : {equation.unknown, equation.offset})
      if (loop)
        require(
            arith::CmpIPredicate::ult, point[*loop],
            getValueOrCreateConstantIndexOp(b, b.getLoc(), loopSizes[*loop]));
    // A division may have left a remainder.
    if (!equation.unknown ||
        (!equation.offset && equation.form[*equation.unknown] != 1))
      require(arith::CmpIPredicate::eq,
              linalg::IndexOp::create(b, equation.dim),
              affine::expandAffineExpr(b, b.getLoc(),
                                       map.getResult(equation.dim), point, {}));
  }
  return condition;
}

/// What the old body yields at `point`.
Value WriteInverter::copyBody(OpBuilder &b, ValueRange point, Value running) {
  IRMapping copies;
  copies.map(op.getRegionOutputArgs().front(), running);
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (!op.payloadUsesValueFromOperand(input))
      continue;
    Value element = input->get();
    if (!op.isScalar(input)) {
      auto indices = llvm::map_to_vector(
          op.getMatchingIndexingMap(input).getResults(), [&](AffineExpr index) {
            return affine::expandAffineExpr(b, op.getLoc(), index, point, {});
          });
      element = tensor::ExtractOp::create(b, op.getLoc(), element, indices);
    }
    copies.map(op.getMatchingBlockArgument(input), element);
  }
  for (Operation &scalar : op.getBody()->without_terminator())
    b.clone(scalar, copies);
  b.getBlock()->walk([&](linalg::IndexOp index) {
    index.replaceAllUsesWith(point[index.getDim()]);
  });
  return copies.lookupOrDefault(op.getBody()->back().getOperand(0));
}

Value WriteInverter::build(OpBuilder &builder) {
  Location loc = op.getLoc();
  loopSizes = getLoopSizes(builder, op);
  SmallVector<OpFoldResult> counts = loopSizes;
  for (const Equation &equation : equations) {
    if (!equation.unknown)
      continue;
    counts[*equation.unknown] = builder.getIndexAttr(1);
    if (equation.offset)
      counts[*equation.offset] = affine::makeComposedFoldedAffineApply(
          builder, loc,
          builder.getAffineSymbolExpr(0).ceilDiv(
              equation.form[*equation.unknown]),
          {loopSizes[*equation.offset]});
  }
  SmallVector<OpFoldResult> reduced;
  for (auto [loop, count] : llvm::zip_equal(newLoops, counts)) {
    if (loop || isOneInteger(count))
      continue;
    loop = rank + reduced.size();
    reduced.push_back(count);
  }

  Value init = op.getDpsInits().front();
  Type element = getElementTypeOrSelf(init);
  auto loops = llvm::to_vector(llvm::seq<int64_t>(rank + reduced.size()));
  SmallVector<Indexed> inputs;
  if (!reduced.empty())
    inputs.push_back(indexBy(createEmpty(builder, loc, reduced, element),
                             loops.size(), ArrayRef(loops).drop_front(rank)));
  return createGeneric(
      builder, loc, inputs,
      indexBy(init, loops.size(), ArrayRef(loops).take_front(rank)),
      [&](OpBuilder &inner, Location, ValueRange elements) -> Value {
        ImplicitLocOpBuilder b(loc, inner);
        SmallVector<Value> point = solve(b);
        // A reduction ends in its addition, where a compiler looks for it.
        Value start = reduced.empty() ? elements.back()
                                      : createScalar(b, loc, element, -0.0);
        auto branch = scf::IfOp::create(
            b, createCondition(b, point),
            [&](OpBuilder &b, Location loc) {
              scf::YieldOp::create(b, loc, copyBody(b, point, start));
            },
            [&](OpBuilder &b, Location loc) {
              scf::YieldOp::create(b, loc, start);
            });
        return reduced.empty()
                   ? branch.getResult(0)
                   : createSum(b, loc, elements.back(), branch.getResult(0));
      });
}

void tad::invertWrites(RewriterBase &rewriter, linalg::GenericOp op) {
  if (!op.hasPureTensorSemantics() || op.getNumDpsInits() != 1)
    return;
  if (WriteInverter inverter(op); inverter.analyze())
    rewriter.replaceOp(op, inverter.build(rewriter));
}

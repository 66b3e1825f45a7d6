// `--tad-cpu-prepare`: reduces tensor code to the few ops that fusion and the
// bufferizer know, which are generics, slices, splats and control flow.

#include "GenericBuilder.h"
#include "Generics.h"
#include "Lowering/CPU/Fallback/Legalize.h"
#include "Lowering/CPU/Fallback/Support.h"
#include "Lowering/ToLinalg/Indexing.h"
#include "Steps.h"
#include "VersionContractions.h"
#include "tensorad/Dialect/Builders.h"
#include "tensorad/Dialect/Decompose.h"
#include "tensorad/Dialect/Shapes.h"
#include "tensorad/Dialect/Simplify.h"
#include "tensorad/Dialect/Windows.h"
#include "tensorad/Lowering/CPU/Passes.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tad {
#define GEN_PASS_DEF_CPUPREPAREPASS
#include "tensorad/Lowering/CPU/Passes.h.inc"
} // namespace mlir::tad

namespace mlir::tad::cpu {

/// Makes `ui8` and `si8` plain `i8`, and so on. `arith` computes only on
/// signless integers, so no value changes: the casts between the two kinds
/// become identities.
static void dropSigns(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](IntegerType type) -> Type {
    return IntegerType::get(type.getContext(), type.getWidth());
  });
  replacer.addReplacement([&](DenseIntElementsAttr elements) -> Attribute {
    return elements.bitcast(replacer.replace(elements.getElementType()));
  });
  module.walk([&](Operation *op) {
    bool statesType =
        isa<func::FuncOp, arith::ConstantOp, memref::GlobalOp>(op);
    replacer.replaceElementsIn(op, /*replaceAttrs=*/statesType,
                               /*replaceLocs=*/false, /*replaceTypes=*/true);
  });
}

/// Makes `op` a generic without unit dimensions, or `scf.for` loops if its body
/// cannot be vectorized. First the body loses the ops that would stand in the
/// way for no reason: `affine.apply`, and `tensor.dim` of an outer tensor.
static void prepare(RewriterBase &rewriter, linalg::LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return;
  Region &body = op->getRegion(0);
  body.walk([&](Operation *inner) {
    if (auto apply = dyn_cast<affine::AffineApplyOp>(inner)) {
      rewriter.setInsertionPoint(apply);
      if (auto expanded = affine::expandAffineMap(
              rewriter, apply.getLoc(), apply.getMap(), apply.getOperands()))
        rewriter.replaceOp(apply, *expanded);
    } else if (isa<tensor::DimOp>(inner) &&
               llvm::none_of(inner->getOperands(), [&](Value operand) {
                 return body.isAncestor(operand.getParentRegion());
               })) {
      rewriter.moveOpBefore(inner, op);
    }
  });
  rewriter.setInsertionPoint(op);
  if (hasKernelForm(op))
    rebuild(rewriter, op);
  else
    decomposeIntoLoops(rewriter, op);
}

static Value insertAt(OpBuilder &b, Location loc, Value source, Value dest,
                      ArrayRef<OpFoldResult> offsets) {
  if (hasNoElements(source))
    return dest;
  SmallVector<OpFoldResult> sizes = getSizes(b, loc, source);
  SmallVector<OpFoldResult> strides(offsets.size(), b.getIndexAttr(1));
  return tensor::InsertSliceOp::create(b, loc, squeeze(b, loc, source), dest,
                                       offsets, sizes, strides);
}

static OpFoldResult add(OpBuilder &b, Location loc, OpFoldResult lhs,
                        OpFoldResult rhs) {
  ImplicitLocOpBuilder located(loc, b);
  return fold<arith::AddIOp>(located, lhs, rhs);
}

/// A concatenation becomes an insertion of each input into a `tensor.empty`.
static void prepare(RewriterBase &rewriter, tensor::ConcatOp op) {
  Location loc = op.getLoc();
  uint64_t dim = op.getDim();
  SmallVector<OpFoldResult> sizes = getSizes(rewriter, loc, op.getInputs()[0]);
  SmallVector<OpFoldResult> starts{rewriter.getIndexAttr(0)};
  for (Value input : op.getInputs())
    starts.push_back(
        add(rewriter, loc, starts.back(),
            getSize(rewriter, loc, input, static_cast<int64_t>(dim))));
  sizes[dim] = starts.back();
  Value result =
      createEmpty(rewriter, loc, sizes, op.getType().getElementType());
  SmallVector<OpFoldResult> offsets(sizes.size(), rewriter.getIndexAttr(0));
  for (auto [input, start] : llvm::zip(op.getInputs(), starts)) {
    offsets[dim] = start;
    result = insertAt(rewriter, loc, input, result, offsets);
  }
  rewriter.replaceOp(op, castTo(rewriter, loc, result, op.getType()));
}

/// A pad with one value becomes an insertion into a splat.
static void prepare(RewriterBase &rewriter, tensor::PadOp op) {
  Value padding = op.getConstantPaddingValue();
  if (!padding || op.getRegion().isAncestor(padding.getParentRegion())) {
    (void)decompose(rewriter, op);
    return;
  }
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> sizes = getSizes(rewriter, loc, op.getSource());
  for (auto [size, low, high] :
       llvm::zip_equal(sizes, op.getMixedLowPad(), op.getMixedHighPad()))
    size = add(rewriter, loc, size, add(rewriter, loc, low, high));
  Value filled = tensor::SplatOp::create(rewriter, loc, padding, sizes);
  Value result =
      insertAt(rewriter, loc, op.getSource(), filled, op.getMixedLowPad());
  rewriter.replaceOp(op, castTo(rewriter, loc, result, op.getType()));
}

/// A scatter becomes loops over its indices, in which a generic adds the whole
/// window of values for one index.
static void prepare(RewriterBase &rewriter, ScatterAddOp op) {
  auto isInWindow = [&](int64_t dim) {
    return !llvm::is_contained(op.getIndexDims(), dim);
  };
  lowerByWindows(
      rewriter, op,
      llvm::filter_to_vector(llvm::seq(op.getValues().getType().getRank()),
                             isInWindow));
}

static void prepare(RewriterBase &rewriter, tensor::GenerateOp op) {
  (void)decompose(rewriter, op);
}

/// A select between whole tensors becomes an `scf.if`, which the bufferizer can
/// lower without copying either of them.
static void prepare(RewriterBase &rewriter, arith::SelectOp op) {
  if (!isa<TensorType>(op.getType()) ||
      isa<TensorType>(op.getCondition().getType()))
    return;
  auto yield = [](Value value) {
    return [=](OpBuilder &b, Location loc) {
      scf::YieldOp::create(b, loc, value);
    };
  };
  rewriter.replaceOpWithNewOp<scf::IfOp>(op, op.getCondition(),
                                         yield(op.getTrueValue()),
                                         yield(op.getFalseValue()));
}

/// Drops the unit dimensions of the source. Generics have none, so the
/// insertion then takes its producer's result directly, and that can be
/// computed in place.
static void prepare(RewriterBase &rewriter, tensor::InsertSliceOp op) {
  op.getSourceMutable().set(squeeze(rewriter, op.getLoc(), op.getSource()));
}

static void prepare(RewriterBase &rewriter, tensor::ExtractOp op) {
  if (Value scalar = getUniformScalar(rewriter, op.getTensor()))
    rewriter.replaceOp(op, scalar);
}

namespace {
struct Prepare : impl::CpuPreparePassBase<Prepare> {
  using Base::Base;

  template <typename... Ops>
  void prepareAll() {
    IRRewriter rewriter(&getContext());
    getOperation().walk([&](Operation *op) {
      rewriter.setInsertionPoint(op);
      TypeSwitch<Operation *>(op).Case<Ops...>(
          [&](auto known) { prepare(rewriter, known); });
    });
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    IRRewriter rewriter(&getContext());
    if (hasUnsupportedTypes(module))
      return;
    dropSigns(module);
    decomposeTensorLoops(module);
    simplify(module);
    prepareAll<ScatterAddOp>();
    module.walk([&](linalg::LinalgOp op) {
      rewriter.setInsertionPoint(op);
      shortenWindow(rewriter, op);
    });
    module.walk(
        [&](linalg::GenericOp op) { versionContraction(rewriter, op); });
    prepareAll<tensor::PadOp, tensor::GenerateOp, arith::SelectOp>();
    prepareAll<linalg::LinalgOp, tensor::ConcatOp, tensor::InsertSliceOp,
               tensor::ExtractOp>();
    hoistInvariants(module, Explainer(explain));
    cleanUp(module);
  }
};
} // namespace

} // namespace mlir::tad::cpu

// Symbolic expressions, and the sizes of ops that only their interface
// describes.

#include "Dialect/Analysis/Sizes/IndexingMaps.h"
#include "Dialect/Analysis/Sizes/Prover.h"
#include "tensorad/Dialect/Shapes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace mlir::tad;

namespace {
/// Makes an op of a host out of `builtin.unrealized_conversion_cast`. Its
/// attribute `size` says how it reifies the size of its one-dimensional result.
struct HostModel : ReifyRankedShapedTypeOpInterface::ExternalModel<
                       HostModel, UnrealizedConversionCastOp> {
  LogicalResult reifyResultShapes(Operation *op, OpBuilder &builder,
                                  ReifiedRankedShapedTypeDims &shapes) const {
    ImplicitLocOpBuilder b(op->getLoc(), builder);
    Value size = tensor::DimOp::create(b, op->getOperand(0), 0);
    shapes.resize(1);
    if (auto map = op->getAttrOfType<AffineMapAttr>("size")) {
      shapes[0] = {
          affine::AffineApplyOp::create(b, map.getValue(), size).getResult()};
      return success();
    }
    StringRef kind = op->getAttrOfType<StringAttr>("size");
    if (kind == "same")
      shapes[0] = {size};
    if (kind == "null")
      shapes[0] = {OpFoldResult()};
    if (kind == "own")
      shapes[0] = {tensor::DimOp::create(b, op->getResult(0), 0).getResult()};
    if (kind == "call")
      shapes[0] = {
          func::CallOp::create(b, "next", b.getIndexType()).getResult(0)};
    if (kind == "narrow") {
      Value narrow = arith::IndexCastOp::create(b, b.getI8Type(), size);
      shapes[0] = {
          arith::IndexCastOp::create(b, b.getIndexType(), narrow).getResult()};
    }
    return success(kind != "failure");
  }
};

class Sizes : public testing::Test {
protected:
  Sizes() {
    context.loadDialect<affine::AffineDialect, arith::ArithDialect,
                        func::FuncDialect, tensor::TensorDialect>();
    UnrealizedConversionCastOp::attachInterface<HostModel>(context);
    context.getDiagEngine().registerHandler(
        [](Diagnostic &diagnostic) { ADD_FAILURE() << diagnostic.str(); });
  }

  /// Makes a function in which `result` is the host's op, with the attribute
  /// `size`, applied `count` times to `argument`.
  void build(StringRef size, int count = 1) {
    module = parseSourceString<ModuleOp>(
        ("func.func private @next() -> index\n"
         "func.func @f(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
         "  %y = builtin.unrealized_conversion_cast %x : tensor<?xf32> to "
         "tensor<?xf32> {size = " +
         size + "}\n  return %y : tensor<?xf32>\n}")
            .str(),
        &context);
    Block &body = module->lookupSymbol<func::FuncOp>("f").front();
    argument = body.getArgument(0);
    result = body.front().getResult(0);
    end = body.getTerminator();
    for (OpBuilder b(end); --count > 0;) {
      Operation *next = b.clone(body.front());
      next->setOperand(0, result);
      result = next->getResult(0);
    }
  }

  std::string print() {
    std::string text;
    llvm::raw_string_ostream(text) << *module;
    return text;
  }

  Value buildSize() {
    OpBuilder b(end);
    auto size = cast<Value>(getSize(b, end->getLoc(), result, 0));
    EXPECT_TRUE(succeeded(verify(*module)));
    return size;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  OwningOpRef<ModuleOp> module;
  Value argument, result;
  Operation *end = nullptr;
  SymbolicExpr i = Variable{nullptr, 0}, j = Variable{nullptr, 1};
};
} // namespace

TEST_F(Sizes, EqualPolynomialsCompareAndHashEqual) {
  SymbolicExpr factored = (i + j + 1) * (j - i),
               expanded = j * j - i * i - i + j;
  EXPECT_TRUE(factored == expanded);
  EXPECT_EQ(SymbolicExpr::Hash()(factored), SymbolicExpr::Hash()(expanded));
  EXPECT_TRUE(i * j == j * i);
  EXPECT_FALSE(i * j == i * i);
  EXPECT_FALSE(i * 2 + j == i + j * 2);
  EXPECT_TRUE((factored - expanded).isConstant());
  EXPECT_FALSE(factored.isLinear());
  EXPECT_TRUE((i + j - j).getVariable() == i.getVariable());
  EXPECT_FALSE((i + 1).getVariable());
}

TEST_F(Sizes, SubstitutionMultipliesOut) {
  SymbolicExpr shifted = (i * j).substitute(
      [](Variable variable) { return SymbolicExpr(variable) + 1; });
  EXPECT_TRUE(shifted == i * j + i + j + 1);
}

TEST_F(Sizes, CoefficientsAreExactUntilWrapped) {
  SymbolicExpr large = (i + 1) * INT64_MIN * 2 + j * INT64_MAX + j;
  EXPECT_EQ(large.getTerms().size(), 2U);
  EXPECT_TRUE(large.getConstantTerm() < INT64_MIN);
  EXPECT_TRUE(large.wrap() == j * INT64_MIN);
}

TEST_F(Sizes, ReadsAffineExpressions) {
  AffineExpr d0, d1, s0;
  bindDims(&context, d0, d1);
  bindSymbols(&context, s0);
  auto evaluate = [&](AffineExpr expr) {
    return SymbolicExpr::evaluate(
        expr, [&](AffineExpr leaf) { return leaf == s0 ? j + 1 : i; });
  };
  EXPECT_TRUE(evaluate(d0 * s0 + 3) == i * j + i + 3);
  EXPECT_EQ(getLinearForm((d1 - d0 * 2) * 3 + 5, 3),
            (SmallVector<int64_t>{-6, 3, 0, 5}));
  EXPECT_FALSE(getLinearForm(d0 + d1.floorDiv(2), 2));
  EXPECT_FALSE(getLinearForm(d0 % 2, 1));

  AffineExpr power = s0;
  for (int count = 0; count < 40; ++count)
    power = power * s0;
  EXPECT_FALSE(evaluate(power));
}

TEST_F(Sizes, AnalysisOfAReifiedSizeLeavesNoIR) {
  build("\"same\"");
  std::string before = print();
  EXPECT_TRUE(haveSameSize(result, 0, argument, 0));
  EXPECT_TRUE(isSizeTraceable(result, 0));
  EXPECT_EQ(print(), before);
  EXPECT_EQ(buildSize().getDefiningOp<tensor::DimOp>().getSource(), argument);
}

TEST_F(Sizes, ProverReadsAReifiedSize) {
  build("affine_map<(n) -> (2 * n + 1)>");
  OpBuilder b(end);
  Value longer = tensor::DimOp::create(b, end->getLoc(), result, 0);
  Value shorter = tensor::DimOp::create(b, end->getLoc(), argument, 0);
  std::string before = print();
  SizeTracer tracer;
  Prover prover(tracer);
  SymbolicExpr gap = prover.linearize(longer) - prover.linearize(shorter);
  EXPECT_TRUE(prover.isNonNegative(gap - 1, end));
  EXPECT_FALSE(prover.isNonNegative(gap - 2, end));
  EXPECT_FALSE(haveSameSize(result, 0, argument, 0));
  EXPECT_EQ(print(), before);
}

TEST_F(Sizes, ProverDoubtsAReifiedSizeThatMayWrap) {
  build("affine_map<(n) -> (1024 * n)>");
  OpBuilder b(end);
  Value longer = tensor::DimOp::create(b, end->getLoc(), result, 0);
  Value shorter = tensor::DimOp::create(b, end->getLoc(), argument, 0);
  SizeTracer tracer;
  Prover prover(tracer);
  EXPECT_FALSE(prover.isNonNegative(
      prover.linearize(longer) - prover.linearize(shorter), end));
}

TEST_F(Sizes, ASizeThatIsNotLinearIsComputedAgain) {
  for (const char *size : {"affine_map<(n) -> (n floordiv 2)>",
                           "affine_map<()[n] -> (n * n)>", "\"narrow\""}) {
    SCOPED_TRACE(size);
    build(size, 2);
    std::string before = print();
    EXPECT_TRUE(isSizeTraceable(result, 0));
    EXPECT_FALSE(haveSameSize(result, 0, argument, 0));
    EXPECT_EQ(print(), before);
    EXPECT_FALSE(buildSize().getDefiningOp<tensor::DimOp>());
    module->walk(
        [&](tensor::DimOp query) { EXPECT_EQ(query.getSource(), argument); });
  }
}

TEST_F(Sizes, ADivisionIsHiddenFromAffineComposition) {
  build("affine_map<(n) -> (n floordiv 2)>");
  buildSize();
  EXPECT_TRUE(end->getBlock()->getOps<affine::AffineApplyOp>().empty());
  EXPECT_FALSE(end->getBlock()->getOps<arith::DivSIOp>().empty());
}

TEST_F(Sizes, AnUnusableAnswerLeavesTheDim) {
  for (const char *size :
       {"\"failure\"", "\"empty\"", "\"null\"", "\"own\"", "\"call\""}) {
    SCOPED_TRACE(size);
    build(size);
    std::string before = print();
    EXPECT_FALSE(isSizeTraceable(result, 0));
    EXPECT_EQ(print(), before);
    EXPECT_EQ(buildSize().getDefiningOp<tensor::DimOp>().getSource(), result);
  }
}

TEST_F(Sizes, LongChainsNeedNoDeepStack) {
  constexpr int kLength = 20'000;
  build("affine_map<(n) -> (n + 1)>", kLength);
  EXPECT_TRUE(SizeTracer().trace(SymbolicExpr::getSize(result, 0)) ==
              SymbolicExpr::getSize(argument, 0) + kLength);
  build("affine_map<(n) -> (n ceildiv 2)>", kLength);
  EXPECT_FALSE(buildSize().getDefiningOp<tensor::DimOp>());
}

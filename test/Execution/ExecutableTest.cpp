#include "tensorad/Execution/Executable.h"
#include "tensorad/Execution/ArrayText.h"
#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Runtime/Runtime.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

#include <thread>

using namespace mlir;
using namespace mlir::tad;

static constexpr StringRef programs = R"(
  !vector = tensor<?xf64>
  func.func @add(%a: !vector, %b: !vector) -> !vector {
    %square = arith.mulf %a, %a : !vector
    %sum = arith.addf %square, %b : !vector
    return %sum : !vector
  }
  func.func @poke(%a: !vector, %b: !vector {tad.donated}) -> (!vector, !vector) {
    %c0 = arith.constant 0 : index
    %nine = arith.constant 9.0 : f64
    %seven = arith.constant 7.0 : f64
    %d = tensor.insert %seven into %b[%c0] : !vector
    %first = tensor.extract %a[%c0] : !vector
    %sum = arith.addf %first, %nine : f64
    %c = tensor.insert %sum into %a[%c0] : !vector
    return %c, %d : !vector, !vector
  }
  func.func @repeat(%a: !vector) -> (!vector, !vector, !vector, tensor<2xf64>) {
    %b = arith.negf %a : !vector
    %k = arith.constant dense<[1.0, 2.0]> : tensor<2xf64>
    return %a, %b, %b, %k : !vector, !vector, !vector, tensor<2xf64>
  }
  func.func @iterate(%a: !vector, %n: index) -> !vector {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %r = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a) -> !vector {
      %y = func.call @add(%a, %x) : (!vector, !vector) -> !vector
      scf.yield %y : !vector
    }
    return %r : !vector
  }
  func.func @fail(%a: !vector, %ids: tensor<?xi64>, %holds: i1, %n: index)
      -> (!vector, !vector) {
    %b = math.exp %a : !vector
    %rows = tad.embedding %b[%ids] : !vector, tensor<?xi64> -> !vector
    cf.assert %holds, "it does not hold"
    %one = arith.constant 1.0 : f64
    %ones = tensor.splat %one[%n] : !vector
    return %rows, %ones : !vector, !vector
  }
  func.func @unrelated(%a: tensor<*xf64>) -> tensor<*xf64> {
    %b = builtin.unrealized_conversion_cast %a : tensor<*xf64> to tensor<*xf64>
    return %b : tensor<*xf64>
  })";

static Array parse(StringRef text) {
  return llvm::cantFail(parseLiteral(text, DType::F64));
}

static SmallVector<Array> call(const Executable &executable,
                               ArrayRef<Array> arguments) {
  SmallVector<Array> results;
  EXPECT_EQ(toString(executable.call(arguments, results)), "");
  return results;
}

namespace {
/// The parameter says whether to take the reference path.
struct Call : testing::TestWithParam<bool> {
  /// The context is gone by the time that the function is called.
  static Executable compile(StringRef name) {
    DialectRegistry registry;
    registerAllDialects(registry);
    registerAllExtensions(registry);
    registerTensorAD(registry);
    MLIRContext context(registry);
    auto module = parseSourceString<ModuleOp>(programs, &context);
    CompileOptions options;
    options.backEnd.reference = GetParam();
    return llvm::ExitOnError()(
        Executable::compile(module->lookupSymbol<func::FuncOp>(name), options));
  }

  void TearDown() override { EXPECT_EQ(tensorad_pool_usage().used, 0U); }
};
} // namespace

INSTANTIATE_TEST_SUITE_P(BothPaths, Call, testing::Bool());

TEST_P(Call, ReadsBorrowedMemoryAndOutlivesTheCode) {
  std::vector<double> data = {1, 2, 3};
  Array borrowed = Array::borrow({DType::F64, {3}}, data.data());
  SmallVector<Array> results = call(compile("add"), {borrowed, borrowed});
  EXPECT_EQ(formatArray(results[0]), "[ 2.  6. 12.]");
}

TEST_P(Call, WritesOnlyToDonatedArguments) {
  Executable poke = compile("poke");
  Array kept = parse("[1, 2]");
  SmallVector<Array> results = call(poke, {kept, parse("[3, 4]")});
  EXPECT_EQ(formatArray(results[0]), "[10.  2.]");
  EXPECT_EQ(formatArray(results[1]), "[7. 4.]");

  results = call(poke, {kept, kept});
  EXPECT_EQ(formatArray(results[0]), "[10.  2.]");
  EXPECT_EQ(formatArray(kept), "[1. 2.]");
}

TEST_P(Call, GivesEachResultItsOwnMemory) {
  Executable repeat = compile("repeat");
  Array argument = parse("[1, 2]");
  SmallVector<Array> results = call(repeat, argument);
  EXPECT_NE(results[0].getData(), argument.getData());
  EXPECT_NE(results[1].getData(), results[2].getData());
  EXPECT_EQ(formatArray(results[2]), "[-1. -2.]");
  results[3].set(0, 5);
  EXPECT_EQ(formatArray(call(repeat, argument)[3]), "[1. 2.]");
}

TEST_P(Call, TakesItsOwnResultsAsArguments) {
  SmallVector<Array> state = {parse("[2]"), parse("[1]")};
  EXPECT_EQ(toString(compile("add").call(state, state)), "");
  EXPECT_EQ(formatArray(state[0]), "[5.]");
}

TEST_P(Call, ReportsErrorsAndGoesOn) {
  Executable add = compile("add");
  SmallVector<Array> results;
  auto error = [&](ArrayRef<Array> arguments) {
    return toString(add.call(arguments, results));
  };
  EXPECT_EQ(error(parse("[1]")),
            "@add(?xf64, ?xf64) takes 2 inputs, but got 1");
  EXPECT_EQ(error({parse("[1]"), parse("1xf32=1")}),
            "argument 1 of @add needs ?xf64, but got 1xf32");
  EXPECT_TRUE(StringRef(error({parse("[1]"), parse("[1, 2]")}))
                  .contains("error: shapes disagree"));
  EXPECT_EQ(error({parse("[]"), parse("[]")}), "");
}

TEST_P(Call, FreesWhatItHeldOnEachKindOfError) {
  Executable fail = compile("fail");
  auto says = [&](StringRef id, StringRef holds, StringRef count,
                  StringRef message) {
    SmallVector<Array> results;
    return StringRef(toString(fail.call({parse("5000xf64=1"), parse(id),
                                         parse(holds), parse(count)},
                                        results)))
        .contains(message);
  };
  EXPECT_TRUE(says("1xi64=5000", "i1=1", "index=1", "is out of range"));
  EXPECT_TRUE(says("1xi64=0", "i1=0", "index=1", "it does not hold"));
  EXPECT_TRUE(says("1xi64=0", "i1=1", "index=1e15", "out of memory"));
}

TEST_P(Call, HoldsMemoryFlatInALongLoop) {
  Executable iterate = compile("iterate");
  tensorad_pool_trim();
  SmallVector<Array> results =
      call(iterate, {parse("1000xf64=1"), parse("index=5000")});
  EXPECT_EQ(results[0].get(999), 5001);
  EXPECT_LT(tensorad_pool_usage().cached, 100000U);
}

TEST_P(Call, RunsOnSeveralThreadsAtOnce) {
  Executable add = compile("add");
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t)
    threads.emplace_back([&, t] {
      Array x = parse("5000xf64=" + std::to_string(t));
      SmallVector<Array> unused;
      for (int i = 0; i < 200; ++i) {
        EXPECT_EQ(call(add, {x, x})[0].get(4999), (t * t) + t);
        EXPECT_TRUE(errorToBool(add.call({x, parse("[1]")}, unused)));
      }
    });
  for (std::thread &thread : threads)
    thread.join();
}

#include "tensorad/Dialect/Utils/ErasureListener.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;

namespace {
/// A side table with an entry for each op and value under a root.
struct Table : tad::ErasureListener {
  explicit Table(Operation *root) {
    root->walk([&](Operation *op) {
      ops.insert(op);
      values.insert_range(op->getResults());
    });
    root->walk(
        [&](Block *block) { values.insert_range(block->getArguments()); });
  }

  void forgetValue(Value value) override { values.erase(value); }
  void forgetOp(Operation *op) override { ops.erase(op); }

  DenseSet<Operation *> ops;
  DenseSet<Value> values;
};
} // namespace

TEST(ErasureListener, KeepsExactlyTheEntriesOfWhatIsLeft) {
  MLIRContext context;
  context
      .loadDialect<arith::ArithDialect, func::FuncDialect, scf::SCFDialect>();
  constexpr StringLiteral source = R"mlir(
    func.func @f(%x: f64, %n: index) -> f64 {
      %y = scf.for %i = %n to %n step %n iter_args(%carried = %x) -> f64 {
        %next = arith.negf %carried : f64
        scf.yield %next : f64
      }
      %z = arith.negf %y : f64
      return %z : f64
    })mlir";
  auto module = parseSourceString<ModuleOp>(source, &context);
  ASSERT_TRUE(module);
  auto function = module->lookupSymbol<func::FuncOp>("f");
  Table table(function);
  ASSERT_EQ(table.values.size(), 7U);

  IRRewriter(&context, &table)
      .replaceOp(&function.front().front(), function.getArgument(0));
  Table left(function);
  EXPECT_EQ(left.values.size(), 3U);
  EXPECT_TRUE(table.values == left.values);
  EXPECT_TRUE(table.ops == left.ops);
}

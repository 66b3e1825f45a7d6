// Prints a module with the first and second derivatives of a function.

#include "tensorad/Pipelines/Differentiate.h"
#include "tensorad/Pipelines/Pipelines.h"

#include "mlir/Parser/Parser.h"

using namespace mlir;

static const char program[] = R"(
  func.func @f(%x: f64) -> f64 {
    %sin = math.sin %x : f64
    %y = arith.mulf %x, %sin : f64
    return %y : f64
  })";

int main() {
  MLIRContext context;
  tad::registerTensorAD(context);
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(program, &context);
  auto f = module->lookupSymbol<func::FuncOp>("f");

  FailureOr<func::FuncOp> slope = tad::differentiate(f);
  if (failed(slope) ||
      failed(tad::differentiate(*slope, {.name = "curvature"})) ||
      failed(tad::lowerToLinalg(*module)))
    return 1;
  module->print(llvm::outs());
}

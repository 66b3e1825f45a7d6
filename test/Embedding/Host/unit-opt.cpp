// A host compiler with function ops of its own.

#include "tensorad/Pipelines/Differentiate.h"
#include "tensorad/Pipelines/Pipelines.h"
#include "tensorad/Rules/RuleSet.h"

#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

#include "UnitDialect.h.inc"
#define GET_OP_CLASSES
#include "UnitOps.h.inc"

using namespace mlir;
using namespace unit;

#include "UnitDialect.cpp.inc"
#define GET_OP_CLASSES
#include "UnitOps.cpp.inc"

void UnitDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "UnitOps.cpp.inc"
      >();
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &result) {
  auto buildType = [](Builder &builder, ArrayRef<Type> arguments,
                      ArrayRef<Type> results, auto, std::string &) {
    return builder.getFunctionType(arguments, results);
  };
  result.addAttribute("target", parser.getBuilder().getStringAttr("cpu"));
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false,
      getFunctionTypeAttrName(result.name), buildType,
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void FuncOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

namespace {
/// Calls `differentiate` on each function that has the attribute `derive`.
struct DeriveMarked : PassWrapper<DeriveMarked, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DeriveMarked)

  StringRef getArgument() const final { return "derive-marked"; }
  void getDependentDialects(DialectRegistry &registry) const final {
    tad::registerTensorAD(registry);
  }

  void runOnOperation() final {
    SmallVector<FuncOp> marked;
    getOperation().walk([&](FuncOp function) {
      if (function->hasAttr("derive"))
        marked.push_back(function);
    });
    for (FuncOp function : marked)
      if (FailureOr<FunctionOpInterface> derivative =
              tad::differentiate(function);
          failed(derivative) || !isa<FuncOp>(**derivative))
        signalPassFailure();
  }
};
} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<UnitDialect, memref::MemRefDialect,
                  ml_program::MLProgramDialect>();
  registry.addExtension(+[](MLIRContext *context, UnitDialect *) {
    tad::RuleSet(context).add<FrozenCallOp, tad::jvpZero>();
  });
  tad::registerTensorAD(registry);

  PassRegistration<DeriveMarked>();
  tad::registerTensorADPasses();
  return asMainReturnCode(MlirOptMain(argc, argv, "unit-opt\n", registry));
}

// What an op states so that levels can pass through it.

#ifndef TENSORAD_DIALECT_RULEINTERFACES_TD
#define TENSORAD_DIALECT_RULEINTERFACES_TD

include "mlir/IR/OpBase.td"

class Tad_Rule<string name> : OpInterface<name> {
  let cppNamespace = "::mlir::tad";
}

def Tad_JvpRule : Tad_Rule<"JvpRule"> {
  let description = "An op's one derivative rule.";
  let methods = [
    InterfaceMethod<"Computes the results' tangents from the operands'.",
      "::llvm::LogicalResult", "jvp", (ins "::mlir::tad::JvpEngine &":$engine)>
  ];
}

def Tad_TransposeRule : Tad_Rule<"TransposeRule"> {
  let description = "The transpose of an op that tangents pass through.";
  let methods = [
    InterfaceMethod<"Adds the results' cotangents to the linear operands'.",
      "::llvm::LogicalResult", "transpose",
      (ins "::mlir::tad::TransposeEngine &":$engine)>
  ];
}

def Tad_SplitRule : Tad_Rule<"SplitRule"> {
  let description = "For an op whose regions mix primals and tangents.";
  let methods = [
    InterfaceMethod<"Separates the op into a primal and a linear op.",
      "::llvm::LogicalResult", "split", (ins "::mlir::tad::SplitEngine &":$engine)>
  ];
}

def Tad_BatchRule : Tad_Rule<"BatchRule"> {
  let description = "An op, done for a whole batch at once.";
  let methods = [
    InterfaceMethod<[{
      Computes the results for every example. Fails, without a diagnostic, if
      a shape depends on the example; the level then runs as a loop.
    }], "::llvm::LogicalResult", "batch", (ins "::mlir::tad::BatchEngine &":$engine)>
  ];
}

def Tad_ExpandRule : Tad_Rule<"ExpandRule"> {
  let description = "For an op that is best transformed as several simpler ones.";
  let methods = [
    InterfaceMethod<[{
      Rewrites the op, if that is needed, before a level passes through it.
      Returns whether it did.
    }], "::mlir::FailureOr<bool>", "expand",
      (ins "::mlir::tad::ExpandEngine &":$engine)>
  ];
}

#endif // TENSORAD_DIALECT_RULEINTERFACES_TD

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

def Tad_CostRule : Tad_Rule<"CostRule"> {
  let description = [{
    What reverse mode weighs when it chooses between storing the results of an
    op and recomputing them. An op without this rule is cheap, unless it is a
    loop or holds or calls a costly op.
  }];
  let methods = [
    InterfaceMethod<"Whether the op costs much more than writing its results.",
      "bool", "isCostly", (ins), "", "return false;">,
    InterfaceMethod<"The tensor of which the op reads only a part, or null.",
      "::mlir::Value", "getPartlyReadTensor", (ins), "", "return {};">
  ];
}

def Tad_ContentsRule : Tad_Rule<"ContentsRule"> {
  let description = [{
    What is known of the elements that an op gives, without running it.
  }];
  let methods = [
    InterfaceMethod<"Whether the elements of the results are undefined.",
      "bool", "isUndefined", (ins), "", "return false;">,
    InterfaceMethod<[{
      Whether each element of the result is overwritten before it is read. The
      result can then stand for its own tangent, in place of zeros.
    }], "bool", "isWrittenBeforeRead", (ins), "", "return false;">,
    InterfaceMethod<[{
      The value of whose elements `value` holds only copies, or null. `value` is
      a result of the op, or an argument of one of its blocks.
    }], "::mlir::Value", "getCopiedValue", (ins "::mlir::Value":$value), "",
      "return {};">
  ];
}

#endif // TENSORAD_DIALECT_RULEINTERFACES_TD

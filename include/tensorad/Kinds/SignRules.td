#ifndef TENSORAD_KINDS_SIGNRULES_TD
#define TENSORAD_KINDS_SIGNRULES_TD

include "mlir/IR/Interfaces.td"

def SignOpInterface : OpInterface<"SignOpInterface"> {
  let cppNamespace = "::mlir::tad";
  let description = [{
    How an op with one result treats the signs of its operands. Negations move
    through the ops that have this interface.
  }];
  let methods = [
    InterfaceMethod<"The identities that let a negation pass or end here.",
      "::mlir::tad::SignRules", "getSignRules">,
    InterfaceMethod<"If the op is itself a negation, what it negates.",
      "::mlir::OpOperand *", "getNegatedOperand", (ins), "", "return nullptr;">
  ];
}

#endif // TENSORAD_KINDS_SIGNRULES_TD

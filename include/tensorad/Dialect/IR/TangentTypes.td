// What a type states so that its values can have derivatives.

#ifndef TENSORAD_DIALECT_IR_TANGENTTYPES_TD
#define TENSORAD_DIALECT_IR_TANGENTTYPES_TD

include "mlir/IR/Interfaces.td"

def Tad_TangentTypeInterface : TypeInterface<"TangentTypeInterface"> {
  let cppNamespace = "::mlir::tad";
  let description = [{
    A type whose values form a vector space over the reals. The tangent and the
    cotangent of a value have the type of that value. The type must have value
    semantics: it is never taken to refer to memory.

    The ops that these methods build become part of a derivative. They need
    rules of their own only where that is differentiated again, or where a JVP
    rule applies them to tangents that reverse mode then transposes.
  }];
  let methods = [
    InterfaceMethod<[{
      Whether values of this type have tangents. A container has them only if
      its elements do. If not, no other method is called.
    }], "bool", "hasTangents", (ins), "", "return true;">,
    InterfaceMethod<[{
      Builds the zero of this type. `sizes` has an entry for each dimension of a
      ranked tensor, and is empty for every other type.
    }], "::mlir::Value", "createZero",
      (ins "::mlir::OpBuilder &":$builder, "::mlir::Location":$loc,
           "::llvm::ArrayRef<::mlir::OpFoldResult>":$sizes)>,
    InterfaceMethod<"Builds the sum of two values of this type.",
      "::mlir::Value", "createAdd",
      (ins "::mlir::OpBuilder &":$builder, "::mlir::Location":$loc,
           "::mlir::Value":$lhs, "::mlir::Value":$rhs)>,
    InterfaceMethod<[{
      Builds `value` times `factor`, a scalar of any float type. As in
      `tad.chain_mul`, a zero should win over an infinity or a NaN.
    }], "::mlir::Value", "createScale",
      (ins "::mlir::OpBuilder &":$builder, "::mlir::Location":$loc,
           "::mlir::Value":$value, "::mlir::Value":$factor)>,
    InterfaceMethod<[{
      Builds the complex conjugate of `value`. A real value is its own.
    }], "::mlir::Value", "createConjugate",
      (ins "::mlir::OpBuilder &":$builder, "::mlir::Location":$loc,
           "::mlir::Value":$value), "", "return value;">
  ];
}

#endif // TENSORAD_DIALECT_IR_TANGENTTYPES_TD

#ifndef TENSORAD_DIALECT_PASSOPTIONS_TD
#define TENSORAD_DIALECT_PASSOPTIONS_TD

include "mlir/Pass/PassBase.td"

def Tad_StrongZerosOption : Option<"strongZeros", "strong-zeros",
    "::mlir::tad::StrongZeros", "::mlir::tad::StrongZeros::On",
    "What the chain rule makes of zero times an infinity or a NaN",
    "::mlir::tad::strongZerosValues()">;

#endif // TENSORAD_DIALECT_PASSOPTIONS_TD

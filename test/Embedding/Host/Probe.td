// Ops that reach the corners of the tangent type interface.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Probe_Dialect : Dialect {
  let name = "probe";
  let cppNamespace = "::probe";
  let useDefaultTypePrinterParser = 1;
}

def Probe_Box : TypeDef<Probe_Dialect, "Box"> {
  let summary = "one number, in a type that is given no tangents";
  let mnemonic = "box";
}

class Probe_Op<string mnemonic, dag takes, dag gives, list<Trait> traits = []>
    : Op<Probe_Dialect, mnemonic, traits # [Pure]> {
  let arguments = takes;
  let results = gives;
  let assemblyFormat = "operands attr-dict";
}

def Probe_BoxOp : Probe_Op<"box", (ins F64:$number), (outs Probe_Box:$result)>;
def Probe_UnboxOp : Probe_Op<"unbox", (ins Probe_Box:$box), (outs F64:$result)>;

// The real part of `weight`, times `x`.
def Probe_WeighOp : Probe_Op<"weigh", (ins F64:$x, Complex<F64>:$weight), (outs F64:$result)>;

// These take any type with tangents, and are lowered through its interface.
def Probe_AddOp : Probe_Op<"add", (ins AnyType:$lhs, AnyType:$rhs), (outs AnyType:$result),
                       [SameOperandsAndResultType]> {
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}
def Probe_ScaleOp : Probe_Op<"scale", (ins AnyType:$value, AnyFloat:$factor),
                         (outs AnyType:$result), [AllTypesMatch<["value", "result"]>]> {
  let assemblyFormat = "$value `,` $factor attr-dict `:` type($value) `,` type($factor)";
}
def Probe_ConjOp : Probe_Op<"conj", (ins AnyType:$value), (outs AnyType:$result),
                        [SameOperandsAndResultType]> {
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

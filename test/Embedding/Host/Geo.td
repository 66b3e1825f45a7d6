// A dialect of points in the plane, which knows nothing of derivatives.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Geo_Dialect : Dialect {
  let name = "geo";
  let cppNamespace = "::geo";
  let useDefaultTypePrinterParser = 1;
}

def Geo_Point : TypeDef<Geo_Dialect, "Point"> {
  let summary = "two coordinates";
  let mnemonic = "point";
}

def Geo_Box : TypeDef<Geo_Dialect, "Box"> {
  let summary = "one number, in a type that is given no tangents";
  let mnemonic = "box";
}

class Geo_Op<string mnemonic, dag takes, dag gives, list<Trait> traits = []>
    : Op<Geo_Dialect, mnemonic, traits # [Pure]> {
  let arguments = takes;
  let results = gives;
  let assemblyFormat = "operands attr-dict";
}

def Geo_PointOp : Geo_Op<"point", (ins F64:$x, F64:$y), (outs Geo_Point:$result)>;
def Geo_SplitOp : Geo_Op<"split", (ins Geo_Point:$point), (outs F64:$x, F64:$y)>;
def Geo_DotOp : Geo_Op<"dot", (ins Geo_Point:$lhs, Geo_Point:$rhs), (outs F64:$result)>;
def Geo_OriginOp : Geo_Op<"origin", (ins), (outs Geo_Point:$result)> {
  let assemblyFormat = "attr-dict";
}

def Geo_BoxOp : Geo_Op<"box", (ins F64:$number), (outs Geo_Box:$result)>;
def Geo_UnboxOp : Geo_Op<"unbox", (ins Geo_Box:$box), (outs F64:$result)>;

// The real part of `weight`, times `x`.
def Geo_WeighOp : Geo_Op<"weigh", (ins F64:$x, Complex<F64>:$weight), (outs F64:$result)>;

// These take any type with tangents, and are lowered through its interface.
def Geo_AddOp : Geo_Op<"add", (ins AnyType:$lhs, AnyType:$rhs), (outs AnyType:$result),
                       [SameOperandsAndResultType]> {
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
}
def Geo_ScaleOp : Geo_Op<"scale", (ins AnyType:$value, AnyFloat:$factor),
                         (outs AnyType:$result), [AllTypesMatch<["value", "result"]>]> {
  let assemblyFormat = "$value `,` $factor attr-dict `:` type($value) `,` type($factor)";
}
def Geo_ConjOp : Geo_Op<"conj", (ins AnyType:$value), (outs AnyType:$result),
                        [SameOperandsAndResultType]> {
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

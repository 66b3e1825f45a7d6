// A dialect for sound, which knows nothing of derivatives.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Signal_Dialect : Dialect {
  let name = "signal";
  let cppNamespace = "::sig";
  let useDefaultTypePrinterParser = 1;
}

// Ops on floats.

class Signal_Op<string mnemonic, list<Trait> traits = []>
    : Op<Signal_Dialect, mnemonic, traits # [Pure, SameOperandsAndResultType]>;

def Signal_SoftplusOp : Signal_Op<"softplus", ElementwiseMappable.traits> {
  let summary = "log(1 + exp(x)), for each element";
  let arguments = (ins FloatLike:$input);
  let results = (outs FloatLike:$result);
  let assemblyFormat = "$input attr-dict `:` type($result)";
}

def Signal_DelayOp : Signal_Op<"delay"> {
  let summary = "Moves each sample later by `steps`, with zeros in the gap";
  let arguments = (ins 1DTensorOf<[AnyFloat]>:$input, SI32Attr:$steps);
  let results = (outs 1DTensorOf<[AnyFloat]>:$result);
  let assemblyFormat = "$input `by` $steps attr-dict `:` type($result)";
}

// A type of its own, and ops on it.

def Stereo : TypeDef<Signal_Dialect, "Stereo"> {
  let summary = "a left and a right sample";
  let mnemonic = "stereo";
}

class Stereo_Op<string mnemonic, dag takes, dag gives> : Op<Signal_Dialect, mnemonic, [Pure]> {
  let arguments = takes;
  let results = gives;
  let assemblyFormat = "operands attr-dict";
}

def Signal_JoinOp : Stereo_Op<"join", (ins F64:$left, F64:$right), (outs Stereo:$result)>;
def Signal_SplitOp : Stereo_Op<"split", (ins Stereo:$input), (outs F64:$left, F64:$right)>;
def Signal_MixOp : Stereo_Op<"mix", (ins Stereo:$lhs, Stereo:$rhs), (outs Stereo:$result)>;
def Signal_GainOp : Stereo_Op<"gain", (ins Stereo:$input, F64:$factor), (outs Stereo:$result)>;
def Signal_DotOp : Stereo_Op<"dot", (ins Stereo:$lhs, Stereo:$rhs), (outs F64:$result)>;
def Signal_SilenceOp : Stereo_Op<"silence", (ins), (outs Stereo:$result)> {
  let assemblyFormat = "attr-dict";
}
